package io.arc4j.offheap;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * A limit and its gauges, in a tree of them. No charge takes a budget past its limit.
 *
 * <p>A charge has two sizes: the bytes that were asked for, and their <i>footprint</i>, which
 * includes a pool's header and rounding. It runs from one budget up to, and not including, an
 * {@code end}. That is null except when a charge moves within the tree.
 */
@SuppressWarnings("ReferenceEquality")
final class Budget {
  static final long NO_LIMIT = Long.MAX_VALUE;

  // Every allocation writes USED. In the middle of an array, it shares a cache line with no object.
  private static final int USED = 7;
  private static final int FOOTPRINT = 8;
  private static final int PEAK = 16;

  // With this, any one request that is within a limit fits an empty budget, however it is aligned.
  private static final long SPARE_FOOTPRINT = 4096;

  private static final long REFUSED = -1;

  final String name;
  final @Nullable Budget parent;
  final int depth;

  /** Those of this budget and of its descendants. */
  final Evictors evictors = new Evictors();

  volatile long limit;

  // The root of a pool leaves its limit to the pool. A child of a pool also bounds its footprint,
  // or one tenant's tiny blocks could fill the pool from within their limit.
  private final boolean isPoolRoot;
  private final boolean isPoolChild;
  private final AtomicLongArray gauges = new AtomicLongArray(PEAK + 1);
  private final AtomicLong mapped = new AtomicLong();

  Budget(String name, long limit, @Nullable Budget parent, boolean isInPool) {
    this.name = name;
    this.limit = limit;
    this.parent = parent;
    this.depth = parent == null ? 0 : parent.depth + 1;
    this.isPoolRoot = isInPool && parent == null;
    this.isPoolChild = isInPool && parent != null;
  }

  /** Returns the nearest budget, from this one up, that has no room now. */
  @Nullable Budget findFull(long bytes, long footprint, @Nullable Budget end) {
    for (Budget budget = this; budget != null && budget != end; budget = budget.parent) {
      if (!budget.hasRoom(bytes, footprint)) {
        return budget;
      }
    }
    return null;
  }

  /** Returns the nearest budget that could never have room. */
  @Nullable Budget findTooSmall(long bytes, @Nullable Budget end) {
    for (Budget budget = this; budget != null && budget != end; budget = budget.parent) {
      if (bytes > budget.limit) {
        return budget;
      }
    }
    return null;
  }

  boolean hasRoom(long bytes, long footprint) {
    return isPoolRoot
        || (fits(USED, bytes, limit)
            && (!isPoolChild || fits(FOOTPRINT, footprint, maxFootprint())));
  }

  /**
   * Charges each budget up to the end, or none of them.
   *
   * @return the budget that had no room, or null on success
   */
  @Nullable Budget tryCharge(long bytes, long footprint, @Nullable Budget end) {
    for (Budget budget = this; budget != null && budget != end; budget = budget.parent) {
      if (!budget.tryChargeHere(bytes, footprint)) {
        refund(bytes, footprint, budget);
        return budget;
      }
    }
    // Only now is it sure that no ancestor will refuse. The root has raised its own.
    for (Budget budget = this; budget.parent != null && budget != end; budget = budget.parent) {
      budget.raisePeak(budget.used());
    }
    return null;
  }

  void refund(long bytes, long footprint, @Nullable Budget end) {
    for (Budget budget = this; budget != null && budget != end; budget = budget.parent) {
      budget.gauges.getAndAdd(USED, -bytes);
      if (budget.isPoolChild) {
        budget.gauges.getAndAdd(FOOTPRINT, -footprint);
      }
    }
  }

  void addMapped(long bytes) {
    for (Budget budget = this; budget != null; budget = budget.parent) {
      budget.mapped.getAndAdd(bytes);
    }
  }

  /** Returns the deepest budget that both are within, or null if they are of different trees. */
  @Nullable Budget commonAncestor(Budget other) {
    Budget mine = this;
    Budget theirs = other;
    while (mine != null && theirs != null && mine != theirs) {
      if (mine.depth > theirs.depth) {
        mine = mine.parent;
      } else {
        theirs = theirs.parent;
      }
    }
    return mine == theirs ? mine : null;
  }

  boolean isWithin(Budget other) {
    return commonAncestor(other) == other;
  }

  long used() {
    return gauges.get(USED);
  }

  long footprint() {
    return gauges.get(FOOTPRINT);
  }

  long peak() {
    // A charge raises the two in turn. Finishing its work here keeps the peak from ever trailing.
    raisePeak(used());
    return gauges.get(PEAK);
  }

  long mapped() {
    return mapped.get();
  }

  private boolean tryChargeHere(long bytes, long footprint) {
    if (isPoolChild && tryAdd(FOOTPRINT, footprint, maxFootprint()) == REFUSED) {
      return false;
    }
    long used = tryAdd(USED, bytes, isPoolRoot ? NO_LIMIT : limit);
    if (used == REFUSED && isPoolChild) {
      gauges.getAndAdd(FOOTPRINT, -footprint);
    } else if (parent == null) {
      raisePeak(used);
    }
    return used != REFUSED;
  }

  private long maxFootprint() {
    long bytes = limit;
    return bytes > (NO_LIMIT - SPARE_FOOTPRINT) / 2 ? NO_LIMIT : 2 * bytes + SPARE_FOOTPRINT;
  }

  /** Nothing always fits, even where a limit has been lowered to less than is in use. */
  private boolean fits(int gauge, long amount, long most) {
    return most == NO_LIMIT || amount == 0 || amount <= most - gauges.get(gauge);
  }

  /** Returns the gauge's new value, or REFUSED. */
  private long tryAdd(int gauge, long amount, long most) {
    if (most == NO_LIMIT || amount == 0) {
      return gauges.addAndGet(gauge, amount);
    }
    for (long before = gauges.get(gauge); amount <= most - before; before = gauges.get(gauge)) {
      if (gauges.compareAndSet(gauge, before, before + amount)) {
        return before + amount;
      }
    }
    return REFUSED;
  }

  private void raisePeak(long atLeast) {
    long known;
    do {
      known = gauges.get(PEAK);
    } while (known < atLeast && !gauges.compareAndSet(PEAK, known, atLeast));
  }
}
