package io.arc4j.netty;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.UnpooledHeapByteBuf;

/** Makes direct buffers from a budget's blocks. Its heap buffers are plain arrays. */
final class BudgetAllocator extends AbstractByteBufAllocator {
  final OffHeap budget;

  BudgetAllocator(OffHeap budget) {
    this.budget = budget;
  }

  /**
   * Netty closes a channel whose read throws an OutOfMemoryError. After any other failure, an
   * evictor's too, it would try the same read again for ever.
   */
  Strong<Block> allocate(int bytes) {
    try {
      return budget.allocateUninitialized(bytes);
    } catch (RuntimeException refusal) {
      var error = new OutOfMemoryError(refusal.getMessage());
      error.initCause(refusal);
      throw error;
    }
  }

  // The superclass would make these five on the heap, and so uncharged, if it could not use Unsafe.

  @Override
  public ByteBuf buffer() {
    return directBuffer();
  }

  @Override
  public ByteBuf buffer(int initialCapacity) {
    return directBuffer(initialCapacity);
  }

  @Override
  public ByteBuf buffer(int initialCapacity, int maxCapacity) {
    return directBuffer(initialCapacity, maxCapacity);
  }

  @Override
  public CompositeByteBuf compositeBuffer() {
    return compositeDirectBuffer();
  }

  @Override
  public CompositeByteBuf compositeBuffer(int maxNumComponents) {
    return compositeDirectBuffer(maxNumComponents);
  }

  /**
   * True even without a pool, since otherwise transports take their direct buffers from elsewhere.
   */
  @Override
  public boolean isDirectBufferPooled() {
    return true;
  }

  @Override
  protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
    return BudgetBuffer.allocate(this, initialCapacity, maxCapacity);
  }

  @Override
  protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
    return new UnpooledHeapByteBuf(this, initialCapacity, maxCapacity);
  }

  @Override
  public String toString() {
    return "ByteBufs.allocator(" + budget + ")";
  }
}
