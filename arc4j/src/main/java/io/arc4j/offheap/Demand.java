package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Shape;
import org.jspecify.annotations.Nullable;

/** A request for room that can be tried more than once, and that can say why it was refused. */
abstract class Demand implements Eviction.Need {
  final Allocator allocator;
  final long bytes;
  private final @Nullable Shape shape;

  Demand(Allocator allocator, long bytes, @Nullable Shape shape) {
    this.allocator = allocator;
    this.bytes = bytes;
    this.shape = shape;
  }

  @Override
  public final boolean couldFit() {
    return findTooSmall() == null;
  }

  @Override
  public final boolean waits() {
    return false;
  }

  /** Returns the nearest budget in which no amount of waiting could find room. */
  @Nullable Budget findTooSmall() {
    return allocator.findTooSmall(bytes, shape);
  }

  long footprint() {
    return shape == null ? bytes : shape.span();
  }

  /** Tries, evicts if necessary, and throws if there is still no room. */
  final void meet() {
    Budget full = tryAgain();
    if (full != null) {
      meetAfter(full);
    }
  }

  /** Evicts after a try that found a budget full, and throws if there is still no room. */
  final void meetAfter(Budget full) {
    Budget stillFull = allocator.pressure.makeRoom(full, this);
    if (stillFull != null) {
      throw refusal(stillFull);
    }
  }

  /** Returns null unless the request could never fit. */
  final @Nullable OffHeapLimitException refusalForGood() {
    Budget tooSmall = findTooSmall();
    if (tooSmall == null) {
      return null;
    }
    return refusal(
        tooSmall,
        "is too small for the request",
        bytes > tooSmall.limit
            ? "Ask for less, or raise the limit."
            : "A pool's limit must also cover a block's header, alignment and whole pages.");
  }

  final OffHeapLimitException refusal(Budget full) {
    OffHeapLimitException forGood = refusalForGood();
    if (forGood != null) {
      return forGood;
    } else if (allocator.isFragmented(full, shape)) {
      return refusal(
          full,
          "is fragmented",
          "Enough bytes are free, but not side by side. Close some blocks, or raise the limit.");
    } else if (bytes <= full.limit - full.used() && !full.hasRoom(bytes, footprint())) {
      return refusal(
          full,
          "has no room",
          "With headers and rounding its blocks take %s bytes. Use fewer and larger blocks."
              .formatted(full.footprint()));
    }
    return refusal(full, "has no room", "Close some blocks, or raise the limit.");
  }

  private OffHeapLimitException refusal(Budget full, String trouble, String advice) {
    String message =
        "The off-heap budget \"%s\" %s (requested=%s, used=%s, limit=%s, reserved=%s). %s"
            .formatted(
                full.name,
                trouble,
                bytes,
                full.used(),
                full.limit,
                allocator.reservedBy(full),
                advice);
    return new OffHeapLimitException(message, full.name, bytes);
  }

  /** A demand for new memory. */
  static final class Allocating extends Demand implements Allocator.OnFull {
    private final long alignment;
    private @Nullable Extent extent;
    private @Nullable Budget full;

    Allocating(Allocator allocator, long bytes, long alignment) {
      super(allocator, bytes, allocator.shapeOf(bytes, alignment));
      this.alignment = alignment;
    }

    @Override
    public @Nullable Budget tryAgain() {
      full = null;
      extent = allocator.take(bytes, alignment, this);
      return full;
    }

    @Override
    public @Nullable Extent handle(Allocator unused, Budget full, long bytes, long alignment) {
      this.full = full;
      return null;
    }

    /** Returns what the last try took, if anything. */
    @Nullable Extent extent() {
      return extent;
    }

    @Nullable Extent evictOrNull(Budget full) {
      return allocator.pressure.makeRoom(full, this) == null ? extent : null;
    }

    Extent evictOrThrow(Budget full) {
      meetAfter(full);
      return requireNonNull(extent);
    }
  }

  /** A demand to charge memory that came from elsewhere. */
  static final class Adopting extends Demand {
    private final Adopted extent;

    Adopting(Allocator allocator, Adopted extent, long bytes) {
      super(allocator, bytes, /* shape= */ null);
      this.extent = extent;
    }

    @Override
    public @Nullable Budget tryAgain() {
      return allocator.tryAdopt(extent, bytes);
    }
  }
}
