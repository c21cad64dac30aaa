package io.arc4j.offheap.pool;

import io.arc4j.internal.Headroom;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Hands out native memory and takes it back, and never grows past a limit. */
public final class Pool {
  /*
   * Every chunk is cut from one Heap. A small one goes to a Cache when it is freed, and usually
   * serves its next request from there.
   *
   * A thread's id chooses its cache. So no thread owns any memory, none can strand it by ending, and
   * a million virtual threads need no state. A chunk goes to the cache of whichever thread frees it.
   *
   * This object's monitor guards the heap and the depot, and is taken before a cache's lock. Free
   * chunks move between those and a cache only under both. So a thread that holds the monitor and
   * drains each cache finds every chunk that was free when it began, and only then may it refuse a
   * request.
   *
   * Work under the monitor tests for stack first, as it must not stop half way.
   */
  private static final int MAX_CACHES = 64;

  // A cache hands out the same addresses for ever, so blocks that a spike had scattered would stay
  // scattered. While the heap is sparse, a chunk goes back to it now and then, and the next is cut
  // from a small hole. The large holes then grow together.
  private static final int REUSES_WHILE_SPARSE = 16;
  private static final int ANY_REUSES = Integer.MAX_VALUE;
  private static final int NO_REUSES = 0;

  /** A holder class, so that only a program that uses a pool has the thread. */
  private static final class Cleaning {
    static final Cleaner CLEANER = Cleaner.create();
  }

  private final Cache[] caches;
  private final Heap heap;
  private final Depot depot;
  private final WeakReference<Object> owner;

  // What publish() copies from the heap, for those who do not take the monitor.
  private volatile long reserved;
  private volatile int maxReuses = ANY_REUSES;

  // Set while any memory is mapped. It keeps this class loaded, so a trim to nothing cancels it.
  private Cleaner.@Nullable Cleanable cleaning;

  /** Makes a pool that trims itself once {@code owner} is unreachable. */
  public Pool(SystemMemory system, long limit, Object owner) {
    int processors = Runtime.getRuntime().availableProcessors();
    this.caches = new Cache[Math.min(MAX_CACHES, Integer.highestOneBit(4 * processors))];
    Arrays.setAll(caches, _ -> new Cache());
    this.heap = new Heap(system, limit);
    this.depot = new Depot(heap);
    this.owner = new WeakReference<>(owner);
  }

  /** Returns all that it holds from the system, and all that it has been charged. */
  public long reserved() {
    return reserved;
  }

  /** Tells whether a request would fit under a limit, if nothing else were taken. */
  public boolean couldFit(Shape shape, long limit) {
    return heap.couldFit(shape, limit);
  }

  /** Tells whether enough bytes are free for a request, but not side by side. */
  public synchronized boolean isFragmentedFor(Shape shape) {
    return heap.isFragmentedFor(shape);
  }

  /**
   * Takes a chunk.
   *
   * @return null if the limit leaves no room, even with every cache taken back
   * @throws OutOfMemoryError if the system has no room
   */
  public @Nullable Chunk take(Shape shape) {
    Chunk chunk = shape.isCached() && maxReuses != NO_REUSES ? cache().tryTake(shape) : null;
    return chunk == null ? takeUncached(shape) : chunk;
  }

  /** Takes a chunk back. This needs no heap. */
  public void give(Chunk chunk) {
    chunk.markUsed();
    Shape shape = chunk.shape();
    int most = maxReuses;
    boolean mayCache = shape.isCached() && (most == ANY_REUSES || chunk.countReuse() <= most);
    if (!mayCache || !cache().tryGive(chunk, shape)) {
      giveUncached(chunk, mayCache);
    } else if (maxReuses == NO_REUSES) {
      // We cache a chunk and then read that; setLimit() writes it and then drains. So one of us
      // sheds.
      drainAndShed();
    }
  }

  /** Counts memory from elsewhere against the limit. Returns false if there is no room. */
  public synchronized boolean tryCharge(long bytes) {
    Headroom.require();
    try {
      if (heap.tryCharge(bytes)) {
        return true;
      }
      drainCaches();
      return heap.tryCharge(bytes);
    } finally {
      publish();
    }
  }

  public synchronized void refund(long bytes) {
    heap.refund(bytes);
    publish();
  }

  /** Changes the limit. What is over it goes back to the system now, or as it is freed. */
  public synchronized void setLimit(long bytes) {
    Headroom.require();
    heap.setLimit(bytes);
    publish();
    drainAndShed();
  }

  /** Tells whether it holds more than it may keep with nothing taken. */
  public boolean isLarge() {
    return reserved > Heap.MAX_IDLE_BYTES;
  }

  /** For a caller that has just given back the last chunk. A cached chunk holds its pages. */
  public synchronized void becameIdle() {
    try {
      shrinkTo(Heap.MAX_IDLE_BYTES);
    } catch (OutOfMemoryError noRoom) {
      // The caller is a close, which has done what it must.
    }
  }

  /** Gives back every page that holds no part of a taken chunk. */
  public synchronized void trim() {
    shrinkTo(0);
    Cleaner.Cleanable needless = cleaning;
    if (needless != null && reserved == 0) {
      cleaning = null;
      needless.clean(); // It trims once more, which does nothing.
    }
  }

  private Cache cache() {
    return caches[(int) Thread.currentThread().threadId() & (caches.length - 1)];
  }

  private synchronized @Nullable Chunk takeUncached(Shape shape) {
    Headroom.require();
    arrangeCleaning();
    try {
      Chunk chunk = shape.isCached() && !heap.isOverLimit() ? refillAndTake(shape) : null;
      chunk = chunk == null ? heap.take(shape) : chunk;
      if (chunk == null) {
        drainCaches();
        return heap.takeAsLastResort(shape);
      }
      return chunk;
    } finally {
      publish();
    }
  }

  private @Nullable Chunk refillAndTake(Shape shape) {
    Cache cache = cache();
    cache.lock();
    try {
      depot.refill(cache, shape);
      return cache.pop(shape);
    } finally {
      cache.unlock();
    }
  }

  private synchronized void giveUncached(Chunk chunk, boolean mayCache) {
    Headroom.require();
    // The limit may have been lowered, and the caches drained, since the caller looked.
    if (!mayCache || heap.isOverLimit() || !spillAndGive(chunk)) {
      heap.give(chunk);
    }
    shed();
  }

  private boolean spillAndGive(Chunk chunk) {
    Cache cache = cache();
    cache.lock();
    try {
      depot.spill(cache, chunk.shape());
      return cache.push(chunk, chunk.shape());
    } catch (OutOfMemoryError noRoomForAStack) {
      return false;
    } finally {
      cache.unlock();
    }
  }

  private synchronized void drainAndShed() {
    Headroom.require();
    if (heap.isOverLimit()) {
      drainCaches();
    }
    shed();
  }

  private void shed() {
    try {
      heap.shed();
    } catch (OutOfMemoryError noRoom) {
      // The bytes have been given back, which is all that the caller asked. The next call sheds.
    }
    publish();
  }

  private void shrinkTo(long freeBytes) {
    Headroom.require();
    try {
      drainCaches();
      heap.shrinkTo(freeBytes);
    } finally {
      publish();
    }
  }

  private void drainCaches() {
    depot.drain();
    for (Cache cache : caches) {
      cache.lock();
      try {
        cache.drainAll(heap);
      } finally {
        cache.unlock();
      }
    }
  }

  /** It writes only what has changed, because every take and give reads these fields. */
  private void publish() {
    int reuses =
        heap.isOverLimit() ? NO_REUSES : heap.isSparse() ? REUSES_WHILE_SPARSE : ANY_REUSES;
    if (maxReuses != reuses) {
      maxReuses = reuses;
    }
    if (reserved != heap.reserved()) {
      reserved = heap.reserved();
    }
  }

  private void arrangeCleaning() {
    Object reachable = cleaning == null ? owner.get() : null;
    if (reachable != null) {
      cleaning = Cleaning.CLEANER.register(reachable, this::trim);
    }
  }
}
