package io.arc4j.offheap;

import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Pool;
import org.jspecify.annotations.Nullable;

/** Takes memory and charges it to a budget, or does neither. It knows no handles. */
final class Allocator {
  /** Learns which budget had no room for a request. */
  interface OnFull {
    OnFull IGNORE = (_, _, _) -> {};

    OnFull THROW =
        (allocator, full, bytes) -> {
          throw allocator.refusal(full, bytes);
        };

    void accept(Allocator allocator, Budget full, long bytes);
  }

  static final long DEFAULT_ALIGNMENT = 16;

  final Budget budget;

  // The whole tree shares these. With no pool, memory comes from malloc.
  final Waiters waiters;
  private final Budget root;
  private final @Nullable Pool pool;

  Allocator(Budget root, @Nullable Pool pool) {
    this(root, new Waiters(), root, pool);
  }

  private Allocator(Budget budget, Waiters waiters, Budget root, @Nullable Pool pool) {
    this.budget = budget;
    this.waiters = waiters;
    this.root = root;
    this.pool = pool;
  }

  Allocator child(String name, long limit) {
    return new Allocator(
        new Budget(name, limit, budget, /* isPooled= */ false), waiters, root, pool);
  }

  /** Returns the memory, or else passes the full budget to {@code onFull} and returns null. */
  @Nullable Extent take(long bytes, long alignment, OnFull onFull) {
    // Looking first keeps a hopeless request from holding room that another could have used.
    Budget full = budget.findFull(bytes);
    if (full != null) {
      return refuse(full, bytes, /* extent= */ null, onFull);
    }
    Extent pooled = pool == null ? null : pool.take(bytes, alignment);
    full = pool != null && pooled == null ? root : budget.reserve(bytes);
    if (full != null) {
      return refuse(full, bytes, pooled, onFull);
    }
    Extent extent = pooled == null ? mallocOrCancel(bytes, alignment) : pooled;
    confirm(bytes);
    return extent;
  }

  /** The refund comes first. Otherwise the gauges could count the bytes twice, once reused. */
  void release(Extent extent, long bytes) {
    budget.refund(bytes);
    try {
      extent.giveBack();
    } finally {
      roomWasMade();
    }
  }

  /** Charges memory that came from elsewhere. */
  void charge(long bytes) {
    Budget full = budget.findFull(bytes);
    if (full == null && pool != null && !pool.tryCharge(bytes)) {
      full = root;
    } else if (full == null) {
      full = budget.reserve(bytes);
      if (full != null && pool != null) {
        pool.refund(bytes);
      }
    }
    if (full != null) {
      waiters.serve(budget);
      throw refusal(full, bytes);
    }
    confirm(bytes);
  }

  void discharge(long bytes) {
    budget.refund(bytes);
    if (pool != null) {
      pool.refund(bytes);
    }
    roomWasMade();
  }

  /** Throws if no amount of waiting could find room for a request. */
  void checkCouldFit(long bytes, long alignment) {
    Budget tooSmall = budget.findTooSmall(bytes);
    if (tooSmall != null || (pool != null && !pool.couldFit(bytes, alignment))) {
      throw refusal(tooSmall == null ? root : tooSmall, bytes);
    }
  }

  OffHeapLimitException refusal(Budget full, long bytes) {
    return new OffHeapLimitException(full.name, bytes, full.used(), reservedBy(full), full.limit);
  }

  /** A child shares its root's memory, and holds none of it beyond what it uses. */
  long reservedBy(Budget which) {
    return pool != null && which.parent == null ? pool.reserved() : which.used();
  }

  void trim() {
    if (pool != null) {
      pool.trim();
    }
  }

  private void confirm(long bytes) {
    budget.confirm(bytes);
    if (budget.parent != null) {
      waiters.serve(budget); // A child that is now full must not hold up its siblings.
    }
  }

  private void roomWasMade() {
    waiters.serve(budget);
    if (pool != null && pool.isLarge() && root.used() == 0) {
      pool.becameIdle();
    }
  }

  /** A request that lost a race has held room for a moment, which a waiter may have missed. */
  private @Nullable Extent refuse(Budget full, long bytes, @Nullable Extent extent, OnFull onFull) {
    if (extent != null) {
      release(extent, /* bytes= */ 0);
    } else {
      waiters.serve(budget);
    }
    onFull.accept(this, full, bytes);
    return null;
  }

  private Extent mallocOrCancel(long bytes, long alignment) {
    long start = 0;
    try {
      start = Libc.allocate(Extent.HEADER_BYTES, bytes, alignment);
      return new Malloced(start, Extent.alignUp(start + Extent.HEADER_BYTES, alignment));
    } catch (RuntimeException | Error failure) {
      budget.cancel(bytes);
      if (start != 0) {
        Libc.free(start);
      }
      waiters.serve(budget);
      throw failure;
    }
  }

  private static final class Malloced extends Extent {
    private final long start;

    Malloced(long start, long address) {
      super(address);
      this.start = start;
    }

    @Override
    public boolean isZeroed() {
      return true;
    }

    @Override
    public void giveBack() {
      Libc.free(start);
    }
  }
}
