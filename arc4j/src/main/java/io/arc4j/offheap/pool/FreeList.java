package io.arc4j.offheap.pool;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Chunks, sorted into bins by size. Adding and removing take constant time, and no heap. */
final class FreeList {
  private static final Scale BINS = new Scale(/* bits= */ 4);

  // Larger chunks share the last bin.
  private static final long MAX_BINNED = 1L << 40;

  private final @Nullable Chunk[] firsts = new Chunk[binOf(MAX_BINNED) + 1];
  private final BitSet occupied = new BitSet(firsts.length);
  private long bytes;
  private long size;

  long bytes() {
    return bytes;
  }

  long size() {
    return size;
  }

  /**
   * Returns about the smallest chunk that has room, which leaves the large ones to grow.
   *
   * @param tries how many to look at in each bin whose chunks may be too small
   */
  @Nullable Chunk find(long span, long alignment, int tries) {
    for (int bin = occupied.nextSetBit(binOf(span)); bin >= 0; bin = occupied.nextSetBit(bin + 1)) {
      Chunk chunk = firsts[bin];
      for (int tried = 0; chunk != null && tried < tries; tried++, chunk = chunk.next) {
        if (chunk.fits(span, alignment)) {
          return chunk;
        }
      }
    }
    return null;
  }

  /** Returns about the largest chunk, or null if there is none. */
  @Nullable Chunk largest() {
    return occupied.isEmpty() ? null : firsts[occupied.length() - 1];
  }

  /** Returns about the smallest chunk, or null if there is none. */
  @Nullable Chunk smallest() {
    return occupied.isEmpty() ? null : firsts[occupied.nextSetBit(0)];
  }

  void add(Chunk chunk) {
    int bin = binOf(chunk.span());
    Chunk first = firsts[bin];
    if (first == null) {
      occupied.set(bin);
    } else {
      first.previous = chunk;
    }
    firsts[bin] = chunk;
    chunk.next = first;
    chunk.list = this;
    bytes += chunk.span();
    size++;
  }

  void remove(Chunk chunk) {
    if (chunk.previous == null) {
      int bin = binOf(chunk.span());
      firsts[bin] = chunk.next;
      occupied.set(bin, chunk.next != null);
    } else {
      chunk.previous.next = chunk.next;
    }
    if (chunk.next != null) {
      chunk.next.previous = chunk.previous;
    }
    chunk.previous = null;
    chunk.next = null;
    chunk.list = null;
    bytes -= chunk.span();
    size--;
  }

  private static int binOf(long span) {
    return BINS.stepOf(Math.min(span, MAX_BINNED) / Shape.QUANTUM);
  }
}
