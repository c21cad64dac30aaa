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
 * The two sources of a pool's memory. Where there is mmap the pool goes past malloc, which would
 * keep much of what the pool gave back, and so break the promise of its limit.
 */
final class Pages {
  private Pages() {}

  static SystemMemory ofThisSystem() {
    String system = System.getProperty("os.name");
    if (system.equals("Linux")) {
      return new Mapped(/* anonymous= */ 0x20);
    }
    return system.startsWith("Mac") || system.endsWith("BSD")
        ? new Mapped(/* anonymous= */ 0x1000)
        : new Calloced();
  }

  /** For Windows, whose heap passes large requests on to the kernel. */
  static final class Calloced implements SystemMemory {
    @Override
    public int pageBytes() {
      return 4096;
    }

    @Override
    public long map(long bytes) {
      return Libc.tryAllocate(bytes);
    }

    @Override
    public boolean unmapsParts() {
      return false;
    }

    @Override
    public boolean unmap(long address, long bytes) {
      Libc.free(address);
      return true;
    }
  }

  /** The argument is the system's MAP_ANON. The other constants are the same on all three. */
  private record Mapped(long anonymous) implements SystemMemory {
    private static final long READ_AND_WRITE = 3;
    private static final long PRIVATE = 2;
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
      try {
        long address =
            bytes > Libc.MAX_SIZE
                ? FAILED
                : (long) MMAP.invokeExact(0L, bytes, READ_AND_WRITE, PRIVATE | anonymous, -1L, 0L);
        return address == FAILED ? 0 : address;
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }

    @Override
    public boolean unmapsParts() {
      return true;
    }

    @Override
    public boolean unmap(long address, long bytes) {
      try {
        return (long) MUNMAP.invokeExact(address, bytes) == 0;
      } catch (Throwable e) {
        throw Suppression.rethrow(e);
      }
    }
  }
}
