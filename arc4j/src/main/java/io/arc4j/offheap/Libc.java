package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.util.Objects.requireNonNull;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The C allocator, and the one place that finds out whether native access is allowed. */
@SuppressWarnings("restricted")
final class Libc {
  private static final MemoryLayout SIZE_T =
      requireNonNull(Linker.nativeLinker().canonicalLayouts().get("size_t"));
  private static final long MAX_SIZE = -1L >>> (Long.SIZE + 1 - SIZE_T.byteSize() * Byte.SIZE);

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
  private static long tryAllocate(long bytes) {
    Functions libc = functions();
    try {
      if (Long.compareUnsigned(bytes, MAX_SIZE) > 0) {
        return 0;
      } else if (bytes > MAX_CACHED_SIZE) {
        return ((MemorySegment) libc.calloc().invokeExact(1L, bytes)).address();
      }
      long address = ((MemorySegment) libc.malloc().invokeExact(bytes)).address();
      if (address != 0) {
        libc.memory().asSlice(address, bytes).fill((byte) 0);
      }
      return address;
    } catch (Throwable e) {
      throw unchecked(e);
    }
  }

  static void free(long address) {
    try {
      functions().free().invokeExact(address);
    } catch (Throwable e) {
      throw unchecked(e);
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

  static long alignUp(long address, long alignment) {
    return (address + alignment - 1) & -alignment;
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
          link("malloc", FunctionDescriptor.of(ADDRESS, SIZE_T)),
          link("calloc", FunctionDescriptor.of(ADDRESS, SIZE_T, SIZE_T)),
          // The pointer goes as an integer of its width, which every ABI of the JDK's passes alike.
          // A teardown calls free from too deep for the JIT to spare it a segment's allocation.
          link("free", FunctionDescriptor.ofVoid(SIZE_T)),
          MemorySegment.NULL.reinterpret(Long.MAX_VALUE));
    } catch (IllegalCallerException denied) {
      return null;
    }
  }

  /** Not as `critical`: these functions can block. Whatever size_t is, the handle takes longs. */
  private static MethodHandle link(String name, FunctionDescriptor descriptor) {
    Linker linker = Linker.nativeLinker();
    MethodHandle function =
        linker.downcallHandle(linker.defaultLookup().find(name).orElseThrow(), descriptor);
    List<Class<?>> widened =
        function.type().parameterList().stream()
            .<Class<?>>map(type -> type.isPrimitive() ? long.class : type)
            .toList();
    return MethodHandles.explicitCastArguments(
        function, MethodType.methodType(function.type().returnType(), widened));
  }

  private static RuntimeException unchecked(Throwable fromDowncall) {
    if (fromDowncall instanceof Error error) {
      throw error;
    }
    return (RuntimeException) fromDowncall;
  }
}
