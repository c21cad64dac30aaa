package io.arc4j.examples.arrow;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import org.apache.arrow.memory.AllocationManager;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.memory.RootAllocator;

/**
 * Gives Arrow its memory from a budget. Its buffers then count there, and can make caches give way.
 */
public final class BudgetAllocations implements AllocationManager.Factory {
  private static final long ALIGNMENT = 64; // What Arrow's format recommends.

  private final OffHeap budget;
  private final ArrowBuf empty =
      new ArrowBuf(ReferenceManager.NO_OP, null, /* capacity= */ 0, /* memoryAddress= */ ALIGNMENT);

  private BudgetAllocations(OffHeap budget) {
    this.budget = budget;
  }

  public static BufferAllocator allocator(OffHeap budget) {
    var factory = new BudgetAllocations(budget);
    return new RootAllocator(
        RootAllocator.configBuilder().allocationManagerFactory(factory).build());
  }

  @Override
  public AllocationManager create(BufferAllocator accountant, long size) {
    try (Strong<Block> block = budget.allocate(size, ALIGNMENT)) {
      return new Allocation(accountant, size, View.unchecked(block));
    } catch (OffHeapLimitException full) {
      throw new OutOfMemoryException(
          full.getMessage(), full); // Arrow undoes its own accounts for this.
    }
  }

  @Override
  public ArrowBuf empty() {
    return empty;
  }

  /** Arrow counts the buffers over it, and guards them. */
  private static final class Allocation extends AllocationManager {
    private final long size; // Arrow asks for it after the release too.
    private final View view;

    Allocation(BufferAllocator accountant, long size, @Consumed View view) {
      super(accountant);
      this.size = size;
      this.view = view;
    }

    @Override
    public long getSize() {
      return size;
    }

    @Override
    protected long memoryAddress() {
      return view.segment().address();
    }

    @Override
    protected void release0() {
      view.close();
    }
  }
}
