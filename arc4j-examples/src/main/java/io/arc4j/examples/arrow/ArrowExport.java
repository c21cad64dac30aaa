package io.arc4j.examples.arrow;

import static java.lang.foreign.FunctionDescriptor.ofVoid;
import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.examples.CFunction;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.Pointer;
import io.arc4j.offheap.View;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Hands a block to any consumer of Arrow's C data interface, as an array of 64-bit integers. */
public final class ArrowExport {
  /** struct ArrowArray */
  public static final MemoryLayout ARRAY =
      MemoryLayout.structLayout(
          JAVA_LONG.withName("length"),
          JAVA_LONG.withName("null_count"),
          JAVA_LONG.withName("offset"),
          JAVA_LONG.withName("n_buffers"),
          JAVA_LONG.withName("n_children"),
          ADDRESS.withName("buffers"),
          ADDRESS.withName("children"),
          ADDRESS.withName("dictionary"),
          ADDRESS.withName("release"),
          ADDRESS.withName("private_data"));

  // void (*release)(struct ArrowArray *)
  @SuppressWarnings("restricted")
  static final FunctionDescriptor RELEASE = ofVoid(ADDRESS.withTargetLayout(ARRAY));

  private ArrowExport() {}

  /**
   * Fills in a consumer's struct, which is then an owner of the values until its release is called.
   *
   * @throws IllegalArgumentException if the block is read-only. Arrow's Java buffers can all be
   *     written to, and such a write would end the process.
   */
  public static void exportLongs(Strong<Block> values, OffHeap budget, MemorySegment array) {
    try (Strong<?> parts =
        Strong.build(scope -> describe(values, budget, array.asSlice(0, ARRAY), scope))) {
      array.set(ADDRESS, offsetOf("private_data"), NativeRef.export(parts));
    }
  }

  /** Puts in the scope all that the struct points at. */
  private static Object describe(
      Strong<Block> values, OffHeap budget, MemorySegment array, Scope scope) {
    MemorySegment data = scope.own(View.unchecked(values)).segment();
    if (data.isReadOnly()) {
      throw new IllegalArgumentException(
          "Arrow may write to the block, which is read-only. Export a copy.");
    }
    Strong<Block> pointers = scope.own(budget.allocate(2 * ADDRESS.byteSize()));
    MemorySegment buffers = scope.own(View.unchecked(pointers)).segment();
    buffers.setAtIndex(ADDRESS, 1, data); // The first is for validity bits, and there are no nulls.
    Strong<Pointer> release =
        scope.own(
            Pointer.toFunction(
                CFunction.target(RELEASE, arguments -> release((MemorySegment) arguments[0])),
                RELEASE));

    array.fill((byte) 0);
    array.set(JAVA_LONG, offsetOf("length"), data.byteSize() / Long.BYTES);
    array.set(JAVA_LONG, offsetOf("n_buffers"), 2);
    array.set(ADDRESS, offsetOf("buffers"), buffers);
    Pointer.run(release, code -> array.set(ADDRESS, offsetOf("release"), code));
    return "an ArrowArray";
  }

  /** C passes the struct, and not its private_data. So releaseFunction() could not stand here. */
  private static @Nullable Void release(MemorySegment array) {
    array.set(ADDRESS, offsetOf("release"), NULL);
    NativeRef.release(array.get(ADDRESS, offsetOf("private_data")));
    return null;
  }

  static long offsetOf(String member) {
    return ARRAY.byteOffset(groupElement(member));
  }
}
