package io.arc4j.offheap.pool;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Cuts chunks apart and joins them again, and lists those that are not taken.
 *
 * <p>A <i>free</i> chunk may be resident, and counts against the limit. A <i>gap</i> is whole pages
 * that were never used or have been given back, and counts for nothing. Two free chunks never
 * touch, and nor do two gaps.
 */
@SuppressWarnings("ReferenceEquality")
final class Chunks {
  private final long pageBytes;
  private final boolean releasesParts;

  // A free chunk is spare if the system would take some of it back, and otherwise a scrap.
  private final FreeList spare = new FreeList();
  private final FreeList scraps = new FreeList();
  private final FreeList gaps = new FreeList();
  private long releasableBytes;

  Chunks(SystemMemory system) {
    this.pageBytes = system.pageBytes();
    this.releasesParts = system.releasesParts();
  }

  long freeBytes() {
    return spare.bytes() + scraps.bytes();
  }

  long freeCount() {
    return spare.size() + scraps.size();
  }

  /** Returns how many of the free bytes the system would take back. */
  long releasableBytes() {
    return releasableBytes;
  }

  @Nullable Chunk findFree(long span, long alignment, int tries) {
    Chunk scrap = scraps.find(span, alignment, tries);
    return scrap == null ? spare.find(span, alignment, tries) : scrap;
  }

  @Nullable Chunk findGap(long span, long alignment) {
    return gaps.find(span, alignment, Integer.MAX_VALUE);
  }

  @Nullable Chunk largestSpare() {
    return spare.largest();
  }

  @Nullable Chunk smallestSpare() {
    return spare.smallest();
  }

  /**
   * Takes a range out of a listed chunk, and leaves the rest of it listed. It changes nothing if
   * the heap is full.
   */
  Chunk cut(Chunk chunk, long start, long end) {
    Chunk front = start == chunk.start ? null : new Chunk(chunk.start, start, chunk.zeroFrom);
    Chunk back = end == chunk.end ? null : new Chunk(end, chunk.end, chunk.zeroFrom);
    boolean isGap = chunk.list == gaps;
    remove(chunk);
    chunk.start = start;
    chunk.end = end;
    if (front != null) {
      link(chunk.below, front);
      link(front, chunk);
      list(front, isGap);
    }
    if (back != null) {
      link(back, chunk.above);
      link(chunk, back);
      list(back, isGap);
    }
    return chunk;
  }

  /** Lists a chunk as free. Returns it, joined with its free neighbours. */
  Chunk addFree(Chunk chunk) {
    return add(chunk, /* isGap= */ false);
  }

  /** Lists a chunk as a gap. Returns it, joined with the gaps beside it. */
  Chunk addGap(Chunk chunk) {
    chunk.zeroFrom = Chunk.ALL_ZERO;
    return add(chunk, /* isGap= */ true);
  }

  void remove(Chunk chunk) {
    releasableBytes -= chunk.list == spare ? releasableIn(chunk) : 0;
    requireNonNull(chunk.list).remove(chunk);
  }

  private Chunk add(Chunk chunk, boolean isGap) {
    Chunk above = chunk.above;
    if (above != null && isListedAs(above, isGap)) {
      remove(above);
      join(chunk, above);
    }
    Chunk below = chunk.below;
    Chunk joined = chunk;
    if (below != null && isListedAs(below, isGap)) {
      remove(below);
      join(below, chunk);
      joined = below;
    }
    list(joined, isGap);
    return joined;
  }

  private boolean isListedAs(Chunk chunk, boolean isGap) {
    return chunk.list != null && (chunk.list == gaps) == isGap;
  }

  private void list(Chunk chunk, boolean isGap) {
    if (isGap) {
      gaps.add(chunk);
    } else {
      long releasable = releasableIn(chunk);
      releasableBytes += releasable;
      (releasable == 0 ? scraps : spare).add(chunk);
    }
  }

  private long releasableIn(Chunk chunk) {
    if (!releasesParts) {
      return chunk.isWholeRegion() ? chunk.span() : 0;
    }
    return Math.max(0, (chunk.end & -pageBytes) - Extent.alignUp(chunk.start, pageBytes));
  }

  private static void join(Chunk lower, Chunk upper) {
    boolean isUpperZero = upper.zeroFrom <= upper.start;
    lower.zeroFrom = isUpperZero ? Math.min(lower.zeroFrom, upper.start) : upper.zeroFrom;
    lower.end = upper.end;
    link(lower, upper.above);
    upper.below = null;
    upper.above = null;
  }

  private static void link(@Nullable Chunk below, @Nullable Chunk above) {
    if (below != null) {
      below.above = above;
    }
    if (above != null) {
      above.below = below;
    }
  }
}
