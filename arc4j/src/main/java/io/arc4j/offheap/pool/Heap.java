package io.arc4j.offheap.pool;

import org.jspecify.annotations.Nullable;

/**
 * Hands out chunks of any size within a limit, and decides when to ask the system for memory and
 * when to give some back. A chunk that returns joins its free neighbours, and so can serve any
 * size.
 *
 * <p>The pool's lock guards it. A method that throws leaves it whole.
 */
final class Heap {
  /** The free bytes that it may keep however few are in use. */
  static final long MAX_IDLE_BYTES = 32 << 20;

  private static final int QUICK_TRIES = 4;
  private static final int FEW_HOLES = 16;

  private final Chunks chunks;
  private final Regions regions;
  private long limit;
  private long charged;
  private long takenCount;

  Heap(SystemMemory system, long limit) {
    this.chunks = new Chunks(system);
    this.regions = new Regions(system, chunks);
    this.limit = limit;
  }

  /** Returns all that may be resident, and all that is charged. */
  long reserved() {
    return regions.resident() + charged;
  }

  /** Tells whether a request would fit an empty heap with this limit. It needs no lock. */
  boolean couldFit(Shape shape, long limit) {
    return shape.alignment() <= limit && regions.growthFor(shape) <= limit;
  }

  /** Tells whether enough bytes are free for a request, but not side by side. */
  boolean isFragmentedFor(Shape shape) {
    return shape.span() <= Math.min(chunks.freeBytes() + room(), limit - inUse())
        && chunks.freeBytes() > 0
        && regions.growthFor(shape) > room()
        && findFree(shape, QUICK_TRIES) == null;
  }

  /** Tells whether much of the memory lies free between scattered chunks. */
  boolean isSparse() {
    return chunks.freeCount() > FEW_HOLES && chunks.freeBytes() > inUse() / 4;
  }

  /** This is so only after the limit has been lowered. */
  boolean isOverLimit() {
    return room() < 0;
  }

  /** Takes a chunk of the memory that it holds already, if a quick search finds one. */
  @Nullable Chunk takeFree(Shape shape) {
    return cutFrom(findFree(shape, QUICK_TRIES), shape);
  }

  /** Takes a chunk, and grows for it if the limit has room. */
  @Nullable Chunk take(Shape shape) {
    Chunk chunk = takeFree(shape);
    if (chunk == null && couldFit(shape, limit) && regions.growthFor(shape) <= room()) {
      return cutFrom(regions.grow(shape, room()), shape);
    }
    return chunk;
  }

  /** Takes a chunk from a heap that is full. It may give free pages back, to grow elsewhere. */
  @Nullable Chunk takeAsLastResort(Shape shape) {
    if (shape.span() > limit - inUse()) {
      return null;
    }
    Chunk free = findFree(shape, Integer.MAX_VALUE);
    if (free != null) {
      return cutFrom(free, shape);
    } else if (isWorthPageFaults(shape)) {
      makeRoom(regions.growthFor(shape));
    }
    return take(shape);
  }

  void give(Chunk chunk) {
    chunks.addFree(chunk);
    takenCount--;
  }

  /** Counts memory from elsewhere against the limit. Returns false if there is no room. */
  boolean tryCharge(long bytes) {
    makeRoom(bytes);
    boolean hasRoom = bytes <= room();
    charged += hasRoom ? bytes : 0;
    return hasRoom;
  }

  void refund(long bytes) {
    charged -= bytes;
  }

  void setLimit(long bytes) {
    limit = bytes;
  }

  /** Gives back what is over the limit, and free pages that outnumber those in use. */
  void shed() {
    long most = Math.max(MAX_IDLE_BYTES, inUse());
    if (chunks.releasableBytes() > most) {
      shrinkTo(most - most / 8); // A little more, or each free would call the system.
    }
    if (isOverLimit()) {
      regions.release(-room());
    }
  }

  /** Gives free pages back until no more than so many bytes of them are left. */
  void shrinkTo(long bytes) {
    regions.release(chunks.releasableBytes() - bytes);
  }

  /**
   * A cache keeps its pool full. If the pool traded old pages for new whenever a block did not fit
   * the hole that the last one left, most puts would fault in all their pages. Refusing makes the
   * cache evict one more entry instead. That is no use if much is free already, or if the request
   * is far larger than the holes that evictions leave.
   */
  private boolean isWorthPageFaults(Shape shape) {
    long usualSpan = inUse() / Math.max(1, takenCount);
    return chunks.freeBytes() >= limit / 8
        || shape.span() >= limit / 64
        || shape.span() / 16 >= usualSpan;
  }

  /** It gives nothing back for a request that would not fit even so. */
  private void makeRoom(long bytes) {
    if (bytes > room() && bytes <= room() + chunks.releasableBytes()) {
      regions.releaseLeastUseful(bytes - room());
    }
  }

  private @Nullable Chunk findFree(Shape shape, int tries) {
    return shape.span() > limit - inUse() || shape.alignment() > limit
        ? null
        : chunks.findFree(shape.span(), shape.startAlignment(), tries);
  }

  private @Nullable Chunk cutFrom(@Nullable Chunk free, Shape shape) {
    if (free == null) {
      return null;
    }
    long start = Extent.alignUp(free.start, shape.startAlignment());
    Chunk chunk = chunks.cut(free, start, start + shape.span());
    chunk.assign(shape);
    takenCount++;
    return chunk;
  }

  private long inUse() {
    return reserved() - chunks.freeBytes();
  }

  private long room() {
    return limit - reserved();
  }
}
