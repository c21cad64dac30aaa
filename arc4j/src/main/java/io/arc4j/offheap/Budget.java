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

  /** Refuses early what a charge would. With no limit, it is for the system to refuse. */
  void checkLimit(long bytes) {
    if (limit != NO_LIMIT) {
      checkRoom(bytes);
    }
  }

  /** Returns the bytes in use, if there is room for more. */
  private long checkRoom(long bytes) {
    long current = used.get();
    if (bytes > limit - current) {
      throw new OffHeapLimitException(bytes, current, limit);
    }
    return current;
  }

  void charge(long bytes) {
    long before;
    do {
      before = checkRoom(bytes);
    } while (!used.compareAndSet(before, before + bytes));
    if (before + bytes > peak.get()) {
      peak.accumulateAndGet(before + bytes, Math::max);
    }
  }

  void refund(long bytes) {
    used.getAndAdd(-bytes);
  }

  long used() {
    return used.get();
  }

  long peak() {
    // A charge raises the two in turn. Finishing its work here keeps the peak from ever trailing.
    return peak.accumulateAndGet(used.get(), Math::max);
  }
}
