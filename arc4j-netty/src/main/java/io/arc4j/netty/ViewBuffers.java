package io.arc4j.netty;

import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledDirectByteBuf;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.ScatteringByteChannel;

/**
 * Buffers whose last release closes a view. Each is the root that its slices and duplicates share a
 * count with. A wrapper would not do, since a slice's release would pass it by.
 *
 * <p>Both of Netty's superclasses copy bytes through one cached {@code ByteBuffer}. Threads that
 * use different slices would move each other's position in it, so the overrides take a new one.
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
    public ByteBuf setBytes(int index, byte[] source, int offset, int length) {
      return setBytes(index, ByteBuffer.wrap(source, offset, length));
    }

    @Override
    public ByteBuf setBytes(int index, ByteBuffer source) {
      nioBuffer(index, source.remaining()).put(source);
      return this;
    }

    @Override
    public int setBytes(int index, InputStream source, int length) throws IOException {
      ByteBuffer target = nioBuffer(index, length);
      byte[] bytes = new byte[length];
      int count = source.read(bytes);
      target.put(bytes, 0, Math.max(count, 0));
      return count;
    }

    @Override
    public int setBytes(int index, ScatteringByteChannel source, int length) throws IOException {
      try {
        return source.read(nioBuffer(index, length));
      } catch (ClosedChannelException closed) {
        return -1; // As every ByteBuf does.
      }
    }

    @Override
    public int setBytes(int index, FileChannel source, long position, int length)
        throws IOException {
      try {
        return source.read(nioBuffer(index, length), position);
      } catch (ClosedChannelException closed) {
        return -1;
      }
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
    public ByteBuffer internalNioBuffer(int index, int length) {
      return nioBuffer(index, length);
    }

    @Override
    public boolean isContiguous() {
      return true;
    }

    @Override
    protected void deallocate() {
      try (view) {
        super.deallocate();
      }
    }
  }
}
