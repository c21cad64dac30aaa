package io.arc4j.offheap.pool;

import java.util.stream.IntStream;

/**
 * What a request needs of a pool. Requests of up to 64 KiB are rounded up to one of a few shapes,
 * by less than a quarter, so that a cache can give one's chunk to another.
 *
 * @param span the size of the chunk, with its header and rounding
 * @param header the least room between the chunk's start and the block's address
 * @param alignment the alignment of that address
 * @param index its place among the shapes that are cached, or -1
 * @param cached how many free chunks a cache may hold
 */
public record Shape(long span, int header, long alignment, int index, int cached) {
  /** Every chunk's start and span are multiples of this. */
  static final int QUANTUM = 16;

  /**
   * A block that is aligned to more has no header. One would push each block on to the next aligned
   * address, and so could take half of the pool.
   */
  public static final int MAX_ALIGNMENT_WITH_HEADER = 64;

  private static final int CACHE_LINE = MAX_ALIGNMENT_WITH_HEADER;
  private static final int MAX_NARROW_BYTES = 1024;
  private static final int MAX_CACHED_BYTES = 64 << 10;
  private static final int MAX_CACHED_ALIGNMENT = 4096;
  private static final int BYTES_IN_A_STACK = 1 << 20;
  private static final int CHUNKS_IN_A_STACK = 64;

  // More than any system can map, and too little to overflow a sum.
  private static final long MAX_BYTES = 1L << 61;

  private static final Scale SIZES = new Scale(/* bits= */ 2);
  private static final int STEPS = stepOf(MAX_CACHED_BYTES) + 1;

  // Where each family starts among the cached shapes. A wide block starts on a cache line. A bare
  // one has no header, and is as aligned as its size is.
  private static final int NARROW = 0;
  private static final int WIDE = STEPS;
  private static final int BARE = 2 * STEPS;

  static final int CACHED_SHAPES = 3 * STEPS;

  private static final Shape[] CACHED =
      IntStream.range(0, CACHED_SHAPES).mapToObj(Shape::cachedAt).toArray(Shape[]::new);

  public static Shape of(long bytes, long alignment) {
    if (bytes > MAX_CACHED_BYTES || alignment > CACHE_LINE) {
      return unusual(Math.clamp(bytes, 1, MAX_BYTES), alignment);
    }
    int family = bytes <= MAX_NARROW_BYTES && alignment <= QUANTUM ? NARROW : WIDE;
    return CACHED[family + stepOf(bytes)];
  }

  boolean isCached() {
    return index >= 0;
  }

  /** Returns the alignment of the chunk's start. A span with a header has room to align in. */
  long startAlignment() {
    return header == 0 ? alignment : QUANTUM;
  }

  long addressIn(long start) {
    return Extent.alignUp(start + header, alignment);
  }

  private static Shape unusual(long bytes, long alignment) {
    if (alignment <= CACHE_LINE) {
      long span = CACHE_LINE + Extent.alignUp(bytes, QUANTUM);
      return new Shape(span, Extent.HEADER_BYTES, CACHE_LINE, /* index= */ -1, /* cached= */ 0);
    }
    long span = Extent.alignUp(bytes, Math.min(alignment, MAX_CACHED_ALIGNMENT));
    return span <= MAX_CACHED_BYTES && alignment <= MAX_CACHED_ALIGNMENT
        ? CACHED[BARE + stepOf(span)]
        : new Shape(span, /* header= */ 0, alignment, /* index= */ -1, /* cached= */ 0);
  }

  private static Shape cachedAt(int index) {
    long bytes = SIZES.sizeOf(index % STEPS + 1) * QUANTUM;
    int cached = (int) Math.min(BYTES_IN_A_STACK / bytes, CHUNKS_IN_A_STACK);
    if (index >= BARE) {
      long alignment = Math.min(Long.lowestOneBit(bytes), MAX_CACHED_ALIGNMENT);
      return new Shape(bytes, /* header= */ 0, alignment, index, cached);
    }
    int alignment = index >= WIDE ? CACHE_LINE : QUANTUM;
    return new Shape(alignment + bytes, Extent.HEADER_BYTES, alignment, index, cached);
  }

  private static int stepOf(long bytes) {
    return SIZES.stepOf(Math.max(0, bytes - 1) / QUANTUM);
  }
}
