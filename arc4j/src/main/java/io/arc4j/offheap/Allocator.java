package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.offheap.pool.Chunk;
import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Pool;
import io.arc4j.offheap.pool.Shape;
import org.jspecify.annotations.Nullable;

/** Takes memory and charges it to a budget, or does neither. It knows no handles. */
final class Allocator {
  /** What a request does when a budget has no room. */
  interface OnFull {
    OnFull EVICT_OR_NULL =
        (allocator, full, bytes, alignment) ->
            new Demand.Allocating(allocator, bytes, alignment).evictOrNull(full);
    OnFull EVICT_OR_THROW =
        (allocator, full, bytes, alignment) ->
            new Demand.Allocating(allocator, bytes, alignment).evictOrThrow(full);

    @Nullable Extent handle(Allocator allocator, Budget full, long bytes, long alignment);
  }

  static final long DEFAULT_ALIGNMENT = 16;

  // An empty block takes nothing from a pool, so that even a full one can give it. Nothing is ever
  // read at this address. It only has to be aligned, and not null.
  private static final Extent EMPTY = new Extent(Shape.MAX_ALIGNMENT_WITH_HEADER);

  final Budget budget;

  // The whole tree shares these. With no pool, memory comes from malloc.
  final Waiters waiters;
  final Pressure pressure;
  private final Budget root;
  private final @Nullable Pool pool;

  Allocator(Budget root, @Nullable Pool pool) {
    this.budget = root;
    this.waiters = new Waiters();
    this.pressure = new Pressure(root, waiters);
    this.root = root;
    this.pool = pool;
  }

  private Allocator(Budget child, Allocator parent) {
    this.budget = child;
    this.waiters = parent.waiters;
    this.pressure = parent.pressure;
    this.root = parent.root;
    this.pool = parent.pool;
  }

  Allocator child(String name, long limit) {
    return new Allocator(new Budget(name, limit, budget, /* isInPool= */ pool != null), this);
  }

  /** Tells whether this is the extent of a pool's empty blocks, which has no memory at all. */
  static boolean isEmpty(Extent extent) {
    return extent.equals(EMPTY);
  }

  /** Returns the memory, or else what {@code onFull} returns. */
  @Nullable Extent take(long bytes, long alignment, OnFull onFull) {
    Shape shape = shapeOf(bytes, alignment);
    long footprint = shape == null ? bytes : shape.span();
    // Looking first keeps a hopeless request from holding room that another could have used.
    Budget full = budget.findFull(bytes, footprint, /* end= */ null);
    if (full == null) {
      Extent extent = obtain(shape, bytes, alignment);
      full = extent == null ? root : chargeOrGiveBack(extent, bytes);
      if (full == null) {
        return extent;
      }
    }
    return onFull.handle(this, full, bytes, alignment);
  }

  /**
   * Charges memory that came from elsewhere. Returns the budget that had no room, if one had none.
   */
  @Nullable Budget tryAdopt(Adopted extent, long bytes) {
    Budget full = budget.findFull(bytes, bytes, /* end= */ null);
    if (full != null) {
      return full;
    }
    return pool == null || pool.tryCharge(bytes) ? chargeOrGiveBack(extent, bytes) : root;
  }

  /** The refund comes first. Otherwise the gauges could count the bytes twice, once reused. */
  void release(Extent extent, long bytes) {
    long footprint = extent.footprint(bytes);
    budget.refund(bytes, footprint, /* end= */ null);
    giveBack(extent, bytes);
    pressure.note(budget, footprint);
  }

  /** Changes the limit, and tells the waiters. */
  void setLimit(long bytes) {
    synchronized (budget) { // So that the budget and its pool end up with the same one.
      if (pool != null && budget.parent == null) {
        pool.setLimit(bytes);
      }
      budget.limit = bytes;
    }
    waiters.oldestFirst().forEach(Waiters.Waiter::failIfHopeless);
    waiters.serve(budget);
  }

  /** Returns the shape of a request's chunk, or null if it takes none from a pool. */
  @Nullable Shape shapeOf(long bytes, long alignment) {
    return pool == null || (bytes == 0 && alignment <= Shape.MAX_ALIGNMENT_WITH_HEADER)
        ? null
        : Shape.of(bytes, alignment);
  }

  /** Returns the nearest budget in which no amount of waiting could find room for a request. */
  @Nullable Budget findTooSmall(long bytes, @Nullable Shape shape) {
    Budget tooSmall = budget.findTooSmall(bytes, /* end= */ null);
    return tooSmall != null || shape == null || requireNonNull(pool).couldFit(shape, root.limit)
        ? tooSmall
        : root;
  }

  /** Tells whether a budget is a pool with enough bytes free, which are not side by side. */
  boolean isFragmented(Budget which, @Nullable Shape shape) {
    return shape != null && which.parent == null && requireNonNull(pool).isFragmentedFor(shape);
  }

  /** A child shares its root's memory, and holds none of it beyond what it uses. */
  long reservedBy(Budget which) {
    return pool != null && which.parent == null ? pool.reserved() : which.used();
  }

  void trim() {
    if (pool != null) {
      pool.trim();
      waiters.serve(budget); // A request that fitted no hole may fit in new pages.
    }
  }

  private @Nullable Extent obtain(@Nullable Shape shape, long bytes, long alignment) {
    if (pool == null) {
      return Malloced.allocate(bytes, alignment);
    }
    return shape == null ? EMPTY : pool.take(shape);
  }

  /** The memory comes first, so that the gauges never show a request which finds none. */
  private @Nullable Budget chargeOrGiveBack(Extent extent, long bytes) {
    long footprint = extent.footprint(bytes);
    Budget full = budget.tryCharge(bytes, footprint, /* end= */ null);
    if (full != null) {
      giveBack(extent, bytes); // It has lost a race, and held room that a waiter may have missed.
      return full;
    }
    pressure.note(budget, -footprint);
    if (budget.parent != null) {
      waiters.serve(budget); // A child that is now full must not hold up its siblings.
    }
    return null;
  }

  private void giveBack(Extent extent, long bytes) {
    try {
      if (extent instanceof Chunk chunk) {
        requireNonNull(pool).give(chunk);
      } else if (extent instanceof Malloced malloced) {
        malloced.free();
      } else if (extent instanceof Adopted && pool != null) {
        pool.refund(bytes);
      }
    } finally {
      waiters.serve(budget);
    }
    if (pool != null && pool.isLarge() && root.used() == 0) {
      pool.becameIdle();
    }
  }
}
