package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.DeinitException;
import io.arc4j.Strong;
import io.arc4j.internal.Headroom;
import java.lang.foreign.MemorySegment;

/**
 * Makes C code an owner. An exported pointer has a count in a header just before it, which C
 * updates with {@code arc4j_retain} and {@code arc4j_release} from {@code arc4j.h}, at the root of
 * this library's jar. Only the last release calls into Java.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "export"}
 *
 * <p>All of C's counts of a pointer hold one strong count between them. They are bare counts: one
 * release too many takes another holder's, and a pointer whose last count has gone may be reused
 * for a later export. The methods here never touch memory that is not exported. Any thread may call
 * them.
 */
public final class NativeRef {
  private NativeRef() {}

  /**
   * Makes an opaque pointer to any value, for a callback's {@code void *} argument.
   *
   * @param handle an owner of the value, which stays the caller's
   * @return a new pointer, with one count for C
   */
  public static MemorySegment export(Strong<?> handle) {
    MemorySegment lastRelease = prepare();
    requireNonNull(handle, "handle");
    try (Strong<Export> export = Export.opaque(handle)) {
      return Exports.add(export, lastRelease);
    }
  }

  /**
   * Gives C a count of a block through the address of its data, for a function that takes a buffer
   * and a destructor. A block may be exported any number of times.
   *
   * @param block an owner of a whole block from {@code allocate}, which stays the caller's
   * @return the address, with one more count for C. It has no size: Java's way in is a {@link View}
   * @throws IllegalArgumentException for a slice, a mapping, adopted memory, or a pooled block that
   *     is aligned to more than 64. Those have no header.
   */
  public static MemorySegment exportData(Strong<Block> block) {
    MemorySegment lastRelease = prepare();
    try (Strong<Block> target = requireNonNull(block, "block").get().own(block)) {
      Block of = target.get();
      if (!of.hasHeader() && !Allocator.isEmpty(of.extent)) {
        throw new IllegalArgumentException(
            "exportData() needs a whole block from allocate(), and in a pool one that is aligned to"
                + " at most 64. Others have no room for a header. Use export() for an opaque"
                + " pointer.");
      }
      try (Strong<Export> export =
          of.hasHeader() ? Export.at(of.address(), target) : Export.opaque(target)) {
        return Exports.add(export, lastRelease);
      }
    }
  }

  /**
   * Becomes an owner of what a pointer was exported for. C's count stays as it is.
   *
   * @param pointer an exported pointer
   * @param type a type of the value
   * @param <T> that type
   * @return a new handle
   * @throws IllegalArgumentException if the pointer is not exported
   * @throws ClassCastException if the value has another type
   */
  @SuppressWarnings("unchecked") // The cast has checked it.
  public static <T> Strong<T> load(MemorySegment pointer, Class<T> type) {
    requireNonNull(type, "type");
    try (Strong<?> loaded = Exports.load(addressOf(pointer))) {
      var _ = type.cast(loaded.get());
      return (Strong<T>) loaded.move();
    }
  }

  /**
   * Adds a count for C.
   *
   * @param pointer an exported pointer
   * @throws IllegalArgumentException if the pointer is not exported
   */
  public static void retain(MemorySegment pointer) {
    Exports.adjust(addressOf(pointer), 1);
  }

  /**
   * Gives up one of C's counts. If that was the value's last owner, runs its deinit.
   *
   * @param pointer an exported pointer
   * @throws IllegalArgumentException if the pointer is not exported
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  public static void release(MemorySegment pointer) {
    Exports.adjust(addressOf(pointer), -1);
  }

  /**
   * Returns {@link #retain} as a C function, on the same terms as {@link #releaseFunction}.
   *
   * @return a {@code void (*)(void *)}
   */
  public static MemorySegment retainFunction() {
    return Upcalls.get().retain;
  }

  /**
   * Returns {@link #release} as a C function, which is valid on any thread until the JVM exits. It
   * ignores a null pointer. No exception escapes it: failures go to the {@link System.Logger} named
   * {@code io.arc4j}. It must not be reached from a downcall that was linked as {@code critical}.
   *
   * <p>Do not call it, or make the last {@code arc4j_release}, from a C {@code atexit} handler or a
   * static destructor. The JVM has gone by then, and the call aborts the process. Release from a
   * Java shutdown hook instead, or leave the count to the end of the process.
   *
   * @return a {@code void (*)(void *)}
   */
  public static MemorySegment releaseFunction() {
    return Upcalls.get().release;
  }

  /** Returns the function for a last release, once there is room not to stop half way. */
  private static MemorySegment prepare() {
    Upcalls upcalls = Upcalls.get();
    Headroom.require();
    return upcalls.lastRelease;
  }

  private static long addressOf(MemorySegment pointer) {
    Headroom.require();
    return requireNonNull(pointer, "pointer").address();
  }
}
