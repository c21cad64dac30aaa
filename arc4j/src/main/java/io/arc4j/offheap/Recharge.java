package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import org.jspecify.annotations.Nullable;

/**
 * A demand to move a block's charge within its tree. The budgets that the block is in both before
 * and after are left alone, so they need no room.
 *
 * <p>The caller holds a count of the block, so no free can race. The extent's monitor, which no
 * user can reach, orders the moves.
 */
final class Recharge extends Demand {
  private final Block block;
  private final long footprint;

  /** Throws IllegalArgumentException unless the block has a charge that can move here. */
  Recharge(Allocator to, Block block) {
    super(to, block.byteSize(), /* shape= */ null);
    if (block.payer == null) {
      throw new IllegalArgumentException(
          block.isSlice()
              ? "Cannot recharge a slice, which has no charge of its own. Pass the whole block."
              : "Cannot recharge a mapping, which takes no room in a budget.");
    } else if (to.budget.commonAncestor(block.payer.budget) == null) {
      throw new IllegalArgumentException(
          "Cannot recharge a block to a budget with another root. Copy it with copyOf().");
    }
    this.block = block;
    this.footprint = block.extent.footprint(bytes);
  }

  @Override
  long footprint() {
    return footprint;
  }

  @Override
  @Nullable Budget findTooSmall() {
    Budget from = requireNonNull(block.payer).budget;
    return allocator.budget.findTooSmall(bytes, allocator.budget.commonAncestor(from));
  }

  @Override
  public @Nullable Budget tryAgain() {
    Headroom.require();
    Budget to = allocator.budget;
    Budget from;
    Budget full;
    synchronized (block.extent) {
      from = requireNonNull(block.payer).budget;
      Budget shared = to.commonAncestor(from);
      full = to.findFull(bytes, footprint, shared);
      full = full == null ? to.tryCharge(bytes, footprint, shared) : full;
      if (full == null) {
        from.refund(bytes, footprint, shared);
        block.payer = allocator;
      }
    }
    if (full == null) {
      allocator.pressure.note(from, footprint);
      allocator.pressure.note(to, -footprint);
      allocator.waiters.serve(from);
    }
    allocator.waiters.serve(to);
    return full;
  }
}
