package io.arc4j.netty;

import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBufAllocator;
import java.lang.foreign.MemorySegment;

/** A buffer that owns a block of a budget. It grows by moving to a larger block. */
final class BudgetBuffer extends SegmentBuffer {
  private final BudgetAllocator allocator;
  private Strong<Block> block;
  private View view;

  private BudgetBuffer(BudgetAllocator allocator, Strong<Block> block, View view, int maxCapacity) {
    super(view.segment(), maxCapacity);
    this.allocator = allocator;
    this.block = block;
    this.view = view;
  }

  static BudgetBuffer allocate(BudgetAllocator allocator, int capacity, int maxCapacity) {
    Strong<Block> block = allocator.allocate(capacity);
    View view = null;
    try {
      view = View.unchecked(block);
      return new BudgetBuffer(allocator, block, view, maxCapacity);
    } catch (RuntimeException | Error failure) {
      Owner.closeAll(block, view);
      throw failure;
    }
  }

  /** Tells whether a budget is paying for this buffer, and the caller has its only count. */
  boolean isUniqueIn(OffHeap budget) {
    return allocator.budget.equals(budget) && refCnt() == 1;
  }

  /** Returns a new owner of the readable bytes. */
  Strong<Block> retainReadable() {
    return readableBytes() == block.get().byteSize()
        ? block.retain()
        : Block.slice(block, readerIndex(), readableBytes());
  }

  @Override
  public ByteBufAllocator alloc() {
    return allocator;
  }

  @Override
  MemorySegment memory() {
    return view.segment();
  }

  @Override
  void grow(MemorySegment contents, int capacity) {
    BudgetBuffer other = allocate(allocator, capacity, capacity);
    try {
      other.memory().copyFrom(contents);
      swapMemory(other);
    } finally {
      other.release();
    }
  }

  @Override
  void free() {
    view.close();
    block.close();
  }

  private void swapMemory(BudgetBuffer other) {
    Strong<Block> oldBlock = block;
    View oldView = view;
    block = other.block;
    view = other.view;
    other.block = oldBlock;
    other.view = oldView;
  }
}
