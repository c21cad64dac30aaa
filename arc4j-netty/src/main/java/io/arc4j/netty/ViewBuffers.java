package io.arc4j.netty;

import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.nio.ByteBuffer;

/**
 * Buffers whose last release closes a view. Each is the root that its slices and duplicates share a
 * count with. A wrapper would not do, since a slice's release would pass it by.
 */
final class ViewBuffers {
  private ViewBuffers() {}

  /** The buffer takes over the view, unless this throws. */
  static ByteBuf over(View view) {
    ByteBuffer bytes = view.segment().asByteBuffer();
    return bytes.isReadOnly() ? new ReadOnly(bytes, view).asReadOnly() : new Writable(bytes, view);
  }

  private static final class Writable extends UnpooledDirectByteBuf {
    private final View view;

    Writable(ByteBuffer bytes, View view) {
      super(ByteBufAllocator.DEFAULT, bytes, /* maxCapacity= */ bytes.capacity());
      this.view = view;
    }

    @Override
    protected void deallocate() {
      try (view) {
        super.deallocate();
      }
    }
  }

  /** Netty's own class for read-only memory cannot be extended, so it is this one's only part. */
  private static final class ReadOnly extends CompositeByteBuf {
    private final View view;

    ReadOnly(ByteBuffer bytes, View view) {
      super(
          ByteBufAllocator.DEFAULT,
          /* direct= */ true,
          /* maxNumComponents= */ 1,
          Unpooled.wrappedBuffer(bytes));
      this.view = view;
    }

    @Override
    protected void deallocate() {
      try (view) {
        super.deallocate();
      }
    }
  }
}
