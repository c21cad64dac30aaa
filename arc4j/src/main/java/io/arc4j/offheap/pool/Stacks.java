package io.arc4j.offheap.pool;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A stack of free chunks for each shape. The heap counts them as taken. This class has no lock. */
class Stacks {
  // The ints before and after the counts, which keep other objects off their cache lines.
  private static final int PADDING = 16;

  private static final @Nullable Chunk[] UNUSED = {};

  private final int scale;
  private final int[] counts = new int[PADDING + Shape.CACHED_SHAPES + PADDING];

  // Entries above a stack's top are stale, and are not cleared.
  private final @Nullable Chunk[][] stacks = new Chunk[Shape.CACHED_SHAPES][];

  // The shapes whose stacks are in use, so that emptying them all takes no long search.
  private final int[] inUse = new int[Shape.CACHED_SHAPES];
  private int inUseCount;

  /** Makes stacks that each hold so many times what their shape lets a cache hold. */
  Stacks(int scale) {
    this.scale = scale;
    Arrays.fill(stacks, UNUSED);
  }

  /** Makes a shape's stack, if this is its first use. Until then it has no room. */
  final void prepare(Shape shape) {
    if (stacks[shape.index()].length == 0) {
      stacks[shape.index()] = new Chunk[scale * shape.cached()];
      inUse[inUseCount++] = shape.index();
    }
  }

  final int size(Shape shape) {
    return counts[PADDING + shape.index()];
  }

  final int room(Shape shape) {
    return stacks[shape.index()].length - size(shape);
  }

  final @Nullable Chunk pop(Shape shape) {
    int index = shape.index();
    return counts[PADDING + index] == 0 ? null : stacks[index][--counts[PADDING + index]];
  }

  /** Returns false if the stack has no room. */
  @SuppressWarnings("ReferenceEquality")
  final boolean push(Chunk chunk, Shape shape) {
    @Nullable Chunk[] stack = stacks[shape.index()];
    int top = counts[PADDING + shape.index()];
    if (top == stack.length) {
      return false;
    } else if (stack[top] != chunk) { // It often is there still, and a store costs a GC barrier.
      stack[top] = chunk;
    }
    counts[PADDING + shape.index()] = top + 1;
    return true;
  }

  /** Moves up to so many chunks, and returns how many. It touches none of their objects. */
  final int moveTo(Stacks other, Shape shape, int most) {
    int index = shape.index();
    int count = Math.min(most, Math.min(size(shape), other.room(shape)));
    System.arraycopy(
        stacks[index], size(shape) - count, other.stacks[index], other.size(shape), count);
    counts[PADDING + index] -= count;
    other.counts[PADDING + index] += count;
    return count;
  }

  /** Gives the heap all but so many of a shape's chunks. */
  final void drain(Shape shape, int keep, Heap heap) {
    drain(shape.index(), keep, heap);
  }

  final void drainAll(Heap heap) {
    for (int i = 0; i < inUseCount; i++) {
      drain(inUse[i], /* keep= */ 0, heap);
    }
  }

  private void drain(int index, int keep, Heap heap) {
    while (counts[PADDING + index] > keep) {
      heap.give(requireNonNull(stacks[index][--counts[PADDING + index]]));
    }
  }
}
