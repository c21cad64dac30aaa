package io.arc4j.offheap.pool;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A range of a pool's addresses, which is all in one use or all free. The records of what is free
 * are these objects, so the memory itself never holds anything but what its users wrote.
 *
 * <p>The pool's lock guards the links. While a chunk is taken, the rest belongs to its holder.
 */
public final class Chunk extends Extent {
  static final long ALL_ZERO = 0;
  static final long NONE_ZERO = Long.MAX_VALUE;

  long start;
  long end;

  /** The bytes from this address to the end are as the system gave them. */
  long zeroFrom;

  // The chunks that touch this one, within the same region.
  @Nullable Chunk below;
  @Nullable Chunk above;

  // The list that it is in, and its neighbours there. A taken or cached chunk is in none.
  @Nullable FreeList list;
  @Nullable Chunk previous;
  @Nullable Chunk next;

  private @Nullable Shape shape;
  private int reuses;

  Chunk(long start, long end, long zeroFrom) {
    super(start);
    this.start = start;
    this.end = end;
    this.zeroFrom = zeroFrom;
  }

  @Override
  public boolean hasHeader() {
    return shape().header() != 0;
  }

  @Override
  public long footprint(long bytes) {
    return span();
  }

  @Override
  public long dirtyBytes(long bytes) {
    return Math.max(0, Math.min(zeroFrom - address, bytes));
  }

  long span() {
    return end - start;
  }

  Shape shape() {
    return requireNonNull(shape);
  }

  boolean isWholeRegion() {
    return below == null && above == null;
  }

  boolean fits(long span, long alignment) {
    return span <= end - alignUp(start, alignment);
  }

  /** Prepares a chunk that has just been cut for a request. */
  void assign(Shape shape) {
    this.shape = shape;
    this.address = shape.addressIn(start);
    this.reuses = 0;
  }

  void markUsed() {
    if (zeroFrom != NONE_ZERO) { // A write would take the cache line from the other cores.
      zeroFrom = NONE_ZERO;
    }
  }

  int countReuse() {
    return ++reuses;
  }
}
