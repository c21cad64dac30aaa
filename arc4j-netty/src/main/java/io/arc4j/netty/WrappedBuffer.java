package io.arc4j.netty;

import io.arc4j.offheap.View;
import io.netty.buffer.ByteBufAllocator;
import java.lang.foreign.MemorySegment;

/** A buffer over a user's block, whose size is also its greatest capacity. */
final class WrappedBuffer extends SegmentBuffer {
  private final View view;

  /** The buffer takes over the view. */
  WrappedBuffer(View view) {
    super(view.segment(), (int) view.segment().byteSize());
    this.view = view;
    writerIndex(capacity());
  }

  @Override
  public ByteBufAllocator alloc() {
    return ByteBufAllocator.DEFAULT;
  }

  @Override
  MemorySegment memory() {
    return view.segment();
  }

  @Override
  void grow(MemorySegment contents, int capacity) {
    throw new AssertionError("The greatest capacity has been checked.");
  }

  @Override
  void free() {
    view.close();
  }
}
