package io.arc4j.examples;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.lang.foreign.MemorySegment;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;

/** Arrow's buffers over blocks, and the reverse, with no copy. */
final class ArrowBuffers {
  private ArrowBuffers() {}

  /** The buffer is another owner of the block, until Arrow's last release. */
  @SuppressWarnings("HandleLeak") // The buffer closes the view.
  static ArrowBuf wrap(BufferAllocator arrow, Strong<Block> block) {
    View view = View.unchecked(block);
    try {
      return arrow.wrapForeignAllocation(
          new ForeignAllocation(view.segment().byteSize(), view.segment().address()) {
            @Override
            protected void release0() {
              view.close();
            }
          });
    } catch (RuntimeException | Error refusal) {
      view.close(); // Arrow does not call release0 if it is over its limit.
      throw refusal;
    }
  }

  /** The block takes over one count of the buffer. */
  @SuppressWarnings("restricted")
  static Strong<Block> adopt(OffHeap budget, @Consumed ArrowBuf buffer) {
    if (buffer.capacity() == 0) {
      buffer.close();
      return budget.allocate(0);
    }
    var bytes = MemorySegment.ofAddress(buffer.memoryAddress()).reinterpret(buffer.capacity());
    return budget.adopt(bytes, _ -> buffer.close());
  }
}
