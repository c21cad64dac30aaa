package io.arc4j.offheap;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/** A limit and its gauges, in a tree of them. The bytes in use never pass the limit. */
final class Budget {
  static final long NO_LIMIT = Long.MAX_VALUE;

  // Every allocation writes USED. In the middle of an array, it has a cache line to itself.
  private static final int USED = 7;
  private static final int PEAK = 15;

  final String name;
  final long limit;
  final @Nullable Budget parent;
  final int depth;

  // False if something else keeps to the limit: the system, or a pool.
  private final boolean isEnforced;

  private final AtomicLongArray gauges = new AtomicLongArray(PEAK + 1);
  private final AtomicLong mapped = new AtomicLong();

  Budget(String name, long limit, @Nullable Budget parent, boolean isPooled) {
    this.name = name;
    this.limit = limit;
    this.parent = parent;
    this.depth = parent == null ? 0 : parent.depth + 1;
    this.isEnforced = limit != NO_LIMIT && !isPooled;
  }

  /** Returns the nearest budget, from this one up, that has no room now. */
  @Nullable Budget findFull(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      if (!budget.hasRoom(bytes)) {
        return budget;
      }
    }
    return null;
  }

  /** Returns the nearest budget that could never have room. */
  @Nullable Budget findTooSmall(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      if (bytes > budget.limit) {
        return budget;
      }
    }
    return null;
  }

  boolean hasRoom(long bytes) {
    return !isEnforced || bytes <= limit - used();
  }

  /**
   * Sets bytes aside here and in each ancestor, or in none. A budget that is not enforced waits for
   * {@link #confirm}, so that it never shows a request which finds no memory.
   *
   * @return the budget that had no room, or null on success
   */
  @Nullable Budget reserve(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      if (budget.isEnforced && !budget.tryAdd(bytes)) {
        cancelBelow(budget, bytes);
        return budget;
      }
    }
    return null;
  }

  /** Ends a reservation for which there is no memory. */
  void cancel(long bytes) {
    cancelBelow(/* end= */ null, bytes);
  }

  /** Ends a reservation for which the memory has been taken. */
  void confirm(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      budget.raisePeak(budget.isEnforced ? budget.used() : budget.gauges.addAndGet(USED, bytes));
    }
  }

  /** Undoes a confirmed reservation. */
  void refund(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      budget.gauges.getAndAdd(USED, -bytes);
    }
  }

  void addMapped(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      budget.mapped.getAndAdd(bytes);
    }
  }

  long used() {
    return gauges.get(USED);
  }

  long peak() {
    // A charge raises the two in turn. Finishing its work here keeps the peak from ever trailing.
    raisePeak(used());
    return gauges.get(PEAK);
  }

  long mapped() {
    return mapped.get();
  }

  @SuppressWarnings("ReferenceEquality")
  private void cancelBelow(@Nullable Budget end, long bytes) {
    for (Budget budget = this; budget != null && budget != end; budget = budget.parent) {
      if (budget.isEnforced) {
        budget.gauges.getAndAdd(USED, -bytes);
      }
    }
  }

  private boolean tryAdd(long bytes) {
    for (long before = used(); bytes <= limit - before; before = used()) {
      if (gauges.compareAndSet(USED, before, before + bytes)) {
        return true;
      }
    }
    return false;
  }

  private void raisePeak(long atLeast) {
    long known;
    do {
      known = gauges.get(PEAK);
    } while (known < atLeast && !gauges.compareAndSet(PEAK, known, atLeast));
  }
}
