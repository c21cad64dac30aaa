package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Suppression;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.Collections;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The C allocator, and the one place that finds out whether native access is allowed. */
@SuppressWarnings("restricted")
final class Libc {
  static final MemoryLayout SIZE_T =
      requireNonNull(Linker.nativeLinker().canonicalLayouts().get("size_t"));
  static final long MAX_SIZE = -1L >>> (Long.SIZE + 1 - SIZE_T.byteSize() * Byte.SIZE);

  private static final int RTLD_LAZY = 1; // On Linux, macOS and the BSDs.

  // The least that any malloc gives.
  private static final long MALLOC_ALIGNMENT = 8;

  // Up to here, glibc's malloc takes from a cache of the thread's own, which calloc passes by.
  // Above it calloc wins, as it knows when pages are fresh and need no clearing.
  private static final long MAX_CACHED_SIZE = 1024;

  /** A record, so that the JIT takes its fields for constants. */
  private record Functions(
      MethodHandle malloc, MethodHandle calloc, MethodHandle free, MemorySegment memory) {}

  // Null where access is denied. An initialiser that threw would explain itself only once.
  private static final @Nullable Functions FUNCTIONS = tryLink();

  private Libc() {}

  static void checkAccess() {
    var _ = functions();
  }

  /** Returns the whole address space. Whoever touches it must hold a count of those bytes. */
  static MemorySegment memory() {
    return functions().memory();
  }

  /** Returns a segment over bytes that the caller will keep alive until it has closed the arena. */
  static MemorySegment lend(long address, long bytes, Arena arena) {
    return MemorySegment.ofAddress(address).reinterpret(bytes, arena, /* cleanup= */ null);
  }

  /**
   * Returns the start of zeroed memory, with room for a header and then, from the next aligned
   * address, for the bytes. aligned_alloc is not portable, and would leave no room for a header.
   */
  static long allocate(long header, long bytes, long alignment) {
    long start = tryAllocate(header + bytes + Math.max(0, alignment - MALLOC_ALIGNMENT));
    if (start == 0) {
      throw new OutOfMemoryError(
          "malloc failed (bytes=" + bytes + ", alignment=" + alignment + ").");
    }
    return start;
  }

  /** Returns 0 on failure. A negative size is a sum that overflowed. */
  static long tryAllocate(long bytes) {
    Functions libc = functions();
    long address = 0;
    try {
      if (Long.compareUnsigned(bytes, MAX_SIZE) > 0) {
        return 0;
      } else if (bytes > MAX_CACHED_SIZE) {
        return (long) libc.calloc().invokeExact(1L, bytes);
      }
      address = (long) libc.malloc().invokeExact(bytes);
      if (address != 0) {
        zero(address, bytes);
      }
      return address;
    } catch (Throwable e) {
      if (address != 0) {
        free(address);
      }
      throw Suppression.rethrow(e);
    }
  }

  static void zero(long address, long bytes) {
    memory().asSlice(address, bytes).fill((byte) 0);
  }

  static void free(long address) {
    try {
      functions().free().invokeExact(address);
    } catch (Throwable e) {
      throw Suppression.rethrow(e);
    }
  }

  /** Checks the arguments of any allocation. */
  static void checkRequest(long bytes, long alignment) {
    if (bytes < 0) {
      throw new IllegalArgumentException("The size must not be negative (bytes=" + bytes + ").");
    } else if (alignment <= 0 || Long.bitCount(alignment) != 1) {
      throw new IllegalArgumentException(
          "The alignment must be a power of two (alignment=" + alignment + ").");
    }
  }

  private static Functions functions() {
    if (FUNCTIONS == null) {
      Module module = Libc.class.getModule();
      throw new IllegalCallerException(
          "arc4j is denied native access, which off-heap memory needs. Add --enable-native-access="
              + (module.isNamed() ? module.getName() : "ALL-UNNAMED")
              + " to the java command.");
    }
    return FUNCTIONS;
  }

  private static @Nullable Functions tryLink() {
    try {
      return new Functions(
          // A pointer goes as an integer of its width, which every ABI of the JDK's passes alike.
          // Then no call allocates a segment, which could fail after malloc or before free.
          link("malloc", FunctionDescriptor.of(SIZE_T, SIZE_T)),
          link("calloc", FunctionDescriptor.of(SIZE_T, SIZE_T, SIZE_T)),
          link("free", FunctionDescriptor.ofVoid(SIZE_T)),
          MemorySegment.NULL.reinterpret(Long.MAX_VALUE));
    } catch (IllegalCallerException denied) {
      return null;
    }
  }

  /** Not as `critical`: these functions can block. Whatever size_t is, the handle takes longs. */
  static MethodHandle link(String name, FunctionDescriptor descriptor) {
    Linker linker = Linker.nativeLinker();
    MethodHandle function = linker.downcallHandle(find(name), descriptor);
    MethodType widened =
        MethodType.methodType(
            descriptor.returnLayout().isPresent() ? long.class : void.class,
            Collections.<Class<?>>nCopies(descriptor.argumentLayouts().size(), long.class));
    return MethodHandles.explicitCastArguments(function, widened);
  }

  /**
   * Finds a function as the process's own C code would, so that an allocator from LD_PRELOAD wins.
   * The default lookup asks the C library alone. Windows has neither dlsym nor preloading.
   */
  private static MemorySegment find(String name) {
    Linker linker = Linker.nativeLinker();
    SymbolLookup libc = linker.defaultLookup();
    Optional<MemorySegment> dlsym = libc.find("dlsym");
    if (dlsym.isEmpty()) {
      return libc.find(name).orElseThrow();
    }
    try (Arena arena = Arena.ofConfined()) {
      var process =
          (MemorySegment)
              linker
                  .downcallHandle(
                      libc.find("dlopen").orElseThrow(),
                      FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT))
                  .invokeExact(MemorySegment.NULL, RTLD_LAZY);
      return (MemorySegment)
          linker
              .downcallHandle(dlsym.orElseThrow(), FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS))
              .invokeExact(process, arena.allocateFrom(name));
    } catch (Throwable e) {
      throw Suppression.rethrow(e);
    }
  }
}
