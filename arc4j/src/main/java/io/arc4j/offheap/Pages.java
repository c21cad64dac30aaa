package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Suppression;
import io.arc4j.offheap.pool.SystemMemory;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.invoke.MethodHandle;

/**
 * The sources of a pool's memory. Where there is mmap the pool goes past malloc, which would keep
 * much of what the pool gave back, and so break the promise of its limit.
 */
final class Pages {
  private Pages() {}

  static SystemMemory ofThisSystem() {
    String system = System.getProperty("os.name");
    if (system.equals("Linux")) {
      return new Linux();
    }
    return system.startsWith("Mac") || system.endsWith("BSD")
        ? new Mapped(/* anonymous= */ 0x1000)
        : new Calloced();
  }

  /** For Windows, whose heap passes large requests on to the kernel. */
  static final class Calloced implements SystemMemory {
    @Override
    public int pageBytes() {
      return 16; // The alignment of a large calloc on a 64-bit system.
    }

    @Override
    public long map(long bytes) {
      return Libc.tryAllocate(bytes);
    }

    @Override
    public boolean unmap(long address, long bytes) {
      Libc.free(address);
      return true;
    }

    @Override
    public boolean releasesParts() {
      return false;
    }

    @Override
    public boolean release(long address, long bytes) {
      return false;
    }
  }

  /** For macOS and the BSDs. Of the constants, only MAP_ANON is different on Linux. */
  static class Mapped implements SystemMemory {
    private static final long READ_AND_WRITE = 3;
    private static final long PRIVATE = 2;
    private static final long FIXED = 0x10;
    private static final long FAILED = -1;
    private static final MemoryLayout OFF_T =
        requireNonNull(Linker.nativeLinker().canonicalLayouts().get("long"));
    private static final MethodHandle PAGE_SIZE =
        Libc.link("getpagesize", FunctionDescriptor.of(JAVA_INT));
    private static final MethodHandle MMAP =
        Libc.link(
            "mmap",
            FunctionDescriptor.of(
                Libc.SIZE_T, Libc.SIZE_T, Libc.SIZE_T, JAVA_INT, JAVA_INT, JAVA_INT, OFF_T));
    private static final MethodHandle MUNMAP =
        Libc.link("munmap", FunctionDescriptor.of(JAVA_INT, Libc.SIZE_T, Libc.SIZE_T));

    private final long anonymous;

    Mapped(long anonymous) {
      this.anonymous = anonymous;
    }

    @Override
    public int pageBytes() {
      try {
        return (int) (long) PAGE_SIZE.invokeExact();
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }

    @Override
    public long map(long bytes) {
      long address = bytes > Libc.MAX_SIZE ? FAILED : mmap(0, bytes, /* flags= */ 0);
      return address == FAILED ? 0 : address;
    }

    @Override
    public boolean unmap(long address, long bytes) {
      try {
        return (long) MUNMAP.invokeExact(address, bytes) == 0;
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }

    @Override
    public boolean releasesParts() {
      return true;
    }

    /** On these systems madvise may leave pages resident, with their contents. New ones are not. */
    @Override
    public boolean release(long address, long bytes) {
      return mmap(address, bytes, FIXED) != FAILED;
    }

    private long mmap(long address, long bytes, long flags) {
      try {
        return (long)
            MMAP.invokeExact(address, bytes, READ_AND_WRITE, PRIVATE | anonymous | flags, -1L, 0L);
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }
  }

  static final class Linux extends Mapped {
    static final long ANONYMOUS = 0x20;
    private static final long DONT_NEED = 4;
    private static final long NO_HUGE_PAGES = 15;
    private static final MethodHandle MADVISE =
        Libc.link("madvise", FunctionDescriptor.of(JAVA_INT, Libc.SIZE_T, Libc.SIZE_T, JAVA_INT));

    Linux() {
      super(ANONYMOUS);
    }

    @Override
    public long map(long bytes) {
      long address = super.map(bytes);
      if (address != 0) {
        // A huge page would make the gaps around a block resident. A kernel without them refuses.
        var _ = advise(address, bytes, NO_HUGE_PAGES);
      }
      return address;
    }

    @Override
    public boolean release(long address, long bytes) {
      return advise(address, bytes, DONT_NEED);
    }

    private static boolean advise(long address, long bytes, long advice) {
      try {
        return (long) MADVISE.invokeExact(address, bytes, advice) == 0;
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }
  }
}
