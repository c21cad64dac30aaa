package io.arc4j.offheap.pool;

/**
 * Carries chunks from caches that are full to caches that are empty, as when one thread allocates
 * and another frees. That spares the heap from joining them and cutting them apart again.
 *
 * <p>The pool's lock guards it, and a caller holds the lock of the cache that it passes.
 */
final class Depot {
  private static final long MAX_BYTES = 4 << 20;

  private final Stacks stacks = new Stacks(/* scale= */ 8);
  private final Heap heap;
  private long bytes;

  Depot(Heap heap) {
    this.heap = heap;
  }

  /** Fills a cache's stack up to half, if that takes no new memory. */
  void refill(Cache cache, Shape shape) {
    cache.prepare(shape);
    int half = shape.cached() / 2;
    bytes -= shape.span() * stacks.moveTo(cache, shape, Math.max(0, half - cache.size(shape)));
    if (cache.size(shape) > 0) {
      return;
    }
    while (cache.size(shape) < half) {
      Chunk chunk = heap.takeFree(shape);
      if (chunk == null) {
        return;
      }
      cache.push(chunk, shape);
    }
  }

  /** Empties a cache's stack down to half. */
  void spill(Cache cache, Shape shape) {
    cache.prepare(shape);
    stacks.prepare(shape);
    if (bytes > MAX_BYTES) {
      drain(); // Much of it may be of shapes that nobody asks for any more.
    }
    int half = shape.cached() / 2;
    bytes += shape.span() * cache.moveTo(stacks, shape, Math.max(0, cache.size(shape) - half));
    cache.drain(shape, half, heap);
  }

  void drain() {
    stacks.drainAll(heap);
    bytes = 0;
  }
}
