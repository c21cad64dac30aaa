package io.arc4j.offheap;

import java.util.concurrent.atomic.AtomicLong;

/** An allocator's gauges. The bytes in use never pass the limit, not even for a moment. */
final class Budget {
  static final long NO_LIMIT = Long.MAX_VALUE;

  private final long limit;
  private final AtomicLong used = new AtomicLong();
  private final AtomicLong peak = new AtomicLong();

  Budget(long limit) {
    this.limit = limit;
  }

  /**
   * Sets bytes aside for memory that is about to be taken. With no limit it is for the system to
   * refuse, and a request that it does refuse never shows in the gauges.
   */
  void reserve(long bytes) {
    while (limit != NO_LIMIT) {
      long before = used.get();
      if (bytes > limit - before) {
        throw new OffHeapLimitException(bytes, before, limit);
      } else if (used.compareAndSet(before, before + bytes)) {
        return;
      }
    }
  }

  /** Ends a reservation for which there is no memory. */
  void cancel(long bytes) {
    if (limit != NO_LIMIT) {
      refund(bytes);
    }
  }

  /** Ends a reservation for which the memory has been taken. */
  void confirm(long bytes) {
    raisePeak(limit == NO_LIMIT ? used.addAndGet(bytes) : used.get());
  }

  void refund(long bytes) {
    used.getAndAdd(-bytes);
  }

  long used() {
    return used.get();
  }

  long peak() {
    // A charge raises the two in turn. Finishing its work here keeps the peak from ever trailing.
    raisePeak(used.get());
    return peak.get();
  }

  private void raisePeak(long atLeast) {
    long known;
    do {
      known = peak.get();
    } while (known < atLeast && !peak.compareAndSet(known, atLeast));
  }
}
