package io.arc4j.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import io.netty.buffer.AbstractReferenceCountedByteBuf;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.ReadOnlyBufferException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import org.jspecify.annotations.Nullable;

/**
 * The reads and writes of a buffer whose bytes are a native segment. A subclass keeps that alive.
 *
 * <p>Netty's own direct buffers copy through one cached {@code ByteBuffer}, so threads that use
 * different slices can move each other's position in it. This class has no such state: every copy
 * goes straight to the segment, or through a {@code ByteBuffer} of its own.
 */
abstract class SegmentBuffer extends AbstractReferenceCountedByteBuf {
  private static final ValueLayout.OfShort BIG_SHORT = JAVA_SHORT_UNALIGNED.withOrder(BIG_ENDIAN);
  private static final ValueLayout.OfShort LITTLE_SHORT =
      JAVA_SHORT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final ValueLayout.OfInt BIG_INT = JAVA_INT_UNALIGNED.withOrder(BIG_ENDIAN);
  private static final ValueLayout.OfInt LITTLE_INT = JAVA_INT_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final ValueLayout.OfLong BIG_LONG = JAVA_LONG_UNALIGNED.withOrder(BIG_ENDIAN);
  private static final ValueLayout.OfLong LITTLE_LONG =
      JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);
  private static final int STREAM_CHUNK_BYTES = 8192;

  // As long as the capacity. But it is empty after the last release, because a few of Netty's
  // paths do not check the count.
  private MemorySegment bytes;
  private int capacity;

  SegmentBuffer(MemorySegment bytes, int maxCapacity) {
    super(maxCapacity);
    this.bytes = bytes;
    this.capacity = (int) bytes.byteSize();
  }

  /** Returns all the memory that the buffer has, which after it has shrunk exceeds its capacity. */
  abstract MemorySegment memory();

  /** Replaces the memory with a larger piece, and copies the contents to its start. */
  abstract void grow(MemorySegment contents, int capacity);

  /** Lets go of the memory. */
  abstract void free();

  @Override
  public final int capacity() {
    return capacity;
  }

  @Override
  public final ByteBuf capacity(int newCapacity) {
    checkNewCapacity(newCapacity);
    if (newCapacity > memory().byteSize()) {
      grow(bytes, newCapacity);
    }
    bytes = memory().asSlice(0, newCapacity);
    capacity = newCapacity;
    trimIndicesToCapacity(newCapacity);
    return this;
  }

  @Override
  protected final void deallocate() {
    bytes = MemorySegment.NULL;
    free();
  }

  // Single values. The superclass has checked the index.

  @Override
  protected final byte _getByte(int index) {
    return bytes.get(JAVA_BYTE, index);
  }

  @Override
  protected final void _setByte(int index, int value) {
    writable().set(JAVA_BYTE, index, (byte) value);
  }

  @Override
  protected final int _getUnsignedMedium(int index) {
    return Byte.toUnsignedInt(_getByte(index)) << 16 | Short.toUnsignedInt(_getShort(index + 1));
  }

  @Override
  protected final void _setMedium(int index, int value) {
    _setByte(index, value >>> 16);
    _setShort(index + 1, value);
  }

  @Override
  protected final int _getUnsignedMediumLE(int index) {
    return Byte.toUnsignedInt(_getByte(index)) | Short.toUnsignedInt(_getShortLE(index + 1)) << 8;
  }

  @Override
  protected final void _setMediumLE(int index, int value) {
    _setByte(index, value);
    _setShortLE(index + 1, value >>> 8);
  }

  @Override
  protected final short _getShort(int index) {
    return bytes.get(BIG_SHORT, index);
  }

  @Override
  protected final void _setShort(int index, int value) {
    writable().set(BIG_SHORT, index, (short) value);
  }

  @Override
  protected final short _getShortLE(int index) {
    return bytes.get(LITTLE_SHORT, index);
  }

  @Override
  protected final void _setShortLE(int index, int value) {
    writable().set(LITTLE_SHORT, index, (short) value);
  }

  @Override
  protected final int _getInt(int index) {
    return bytes.get(BIG_INT, index);
  }

  @Override
  protected final void _setInt(int index, int value) {
    writable().set(BIG_INT, index, value);
  }

  @Override
  protected final int _getIntLE(int index) {
    return bytes.get(LITTLE_INT, index);
  }

  @Override
  protected final void _setIntLE(int index, int value) {
    writable().set(LITTLE_INT, index, value);
  }

  @Override
  protected final long _getLong(int index) {
    return bytes.get(BIG_LONG, index);
  }

  @Override
  protected final void _setLong(int index, long value) {
    writable().set(BIG_LONG, index, value);
  }

  @Override
  protected final long _getLongLE(int index) {
    return bytes.get(LITTLE_LONG, index);
  }

  @Override
  protected final void _setLongLE(int index, long value) {
    writable().set(LITTLE_LONG, index, value);
  }

  // Copies out

  @Override
  public final ByteBuf getBytes(int index, ByteBuf target, int targetIndex, int length) {
    checkDstIndex(index, length, targetIndex, target.capacity());
    if (target.hasArray()) {
      return getBytes(index, target.array(), target.arrayOffset() + targetIndex, length);
    }
    target.setBytes(targetIndex, nioBuffer(index, length));
    return this;
  }

  @Override
  public final ByteBuf getBytes(int index, byte[] target, int targetIndex, int length) {
    checkDstIndex(index, length, targetIndex, target.length);
    MemorySegment.copy(bytes, JAVA_BYTE, index, target, targetIndex, length);
    return this;
  }

  @Override
  public final ByteBuf getBytes(int index, ByteBuffer target) {
    target.put(nioBuffer(index, target.remaining()));
    return this;
  }

  @Override
  public final ByteBuf getBytes(int index, OutputStream target, int length) throws IOException {
    ByteBuffer source = nioBuffer(index, length);
    byte[] chunk = new byte[Math.min(length, STREAM_CHUNK_BYTES)];
    while (source.hasRemaining()) {
      int count = Math.min(source.remaining(), chunk.length);
      source.get(chunk, 0, count);
      target.write(chunk, 0, count);
    }
    return this;
  }

  @Override
  public final int getBytes(int index, GatheringByteChannel target, int length) throws IOException {
    return target.write(nioBuffer(index, length));
  }

  @Override
  public final int getBytes(int index, FileChannel target, long position, int length)
      throws IOException {
    return target.write(nioBuffer(index, length), position);
  }

  @Override
  public final ByteBuf copy(int index, int length) {
    ByteBuffer source = nioBuffer(index, length);
    return alloc().directBuffer(length, maxCapacity()).writeBytes(source);
  }

  // Copies in

  @Override
  public final ByteBuf setBytes(int index, ByteBuf source, int sourceIndex, int length) {
    checkSrcIndex(index, length, sourceIndex, source.capacity());
    if (source.hasArray()) {
      return setBytes(index, source.array(), source.arrayOffset() + sourceIndex, length);
    }
    // A ReplayingDecoder's input refuses to copy itself to a ByteBuffer.
    ByteBuffer target = writableBuffer(index, length);
    for (ByteBuffer part : source.nioBuffers(sourceIndex, length)) {
      target.put(part);
    }
    return this;
  }

  @Override
  public final ByteBuf setBytes(int index, byte[] source, int sourceIndex, int length) {
    checkSrcIndex(index, length, sourceIndex, source.length);
    MemorySegment.copy(source, sourceIndex, writable(), JAVA_BYTE, index, length);
    return this;
  }

  @Override
  public final ByteBuf setBytes(int index, ByteBuffer source) {
    writableBuffer(index, source.remaining()).put(source);
    return this;
  }

  @Override
  public final int setBytes(int index, InputStream source, int length) throws IOException {
    ByteBuffer target = writableBuffer(index, length);
    byte[] read = new byte[length];
    int count = source.read(read);
    target.put(read, 0, Math.max(count, 0));
    return count;
  }

  @Override
  public final int setBytes(int index, ScatteringByteChannel source, int length)
      throws IOException {
    try {
      return source.read(writableBuffer(index, length));
    } catch (ClosedChannelException closed) {
      return -1; // As ByteBuf's contract says.
    }
  }

  @Override
  public final int setBytes(int index, FileChannel source, long position, int length)
      throws IOException {
    try {
      return source.read(writableBuffer(index, length), position);
    } catch (ClosedChannelException closed) {
      return -1;
    }
  }

  // The memory, as transports see it

  @Override
  public final ByteBuffer nioBuffer(int index, int length) {
    checkIndex(index, length);
    return bytes.asSlice(index, length).asByteBuffer();
  }

  @Override
  public final ByteBuffer internalNioBuffer(int index, int length) {
    return nioBuffer(index, length);
  }

  @Override
  public final ByteBuffer[] nioBuffers(int index, int length) {
    return new ByteBuffer[] {nioBuffer(index, length)};
  }

  @Override
  public final int nioBufferCount() {
    return 1;
  }

  /**
   * Netty writes through an address unchecked, which in a read-only mapping would end the process.
   */
  @Override
  public final boolean hasMemoryAddress() {
    return !bytes.isReadOnly();
  }

  @Override
  public final long memoryAddress() {
    ensureAccessible();
    if (!hasMemoryAddress()) {
      throw new UnsupportedOperationException("A read-only buffer shows no address.");
    }
    return bytes.address();
  }

  @Override
  public final boolean isContiguous() {
    return true;
  }

  @Override
  public final boolean isDirect() {
    return true;
  }

  @Override
  public final boolean hasArray() {
    return false;
  }

  @Override
  public final byte[] array() {
    throw new UnsupportedOperationException("A direct buffer has no array.");
  }

  @Override
  public final int arrayOffset() {
    throw new UnsupportedOperationException("A direct buffer has no array.");
  }

  @Override
  @SuppressWarnings("deprecation") // It is abstract all the same.
  public final ByteOrder order() {
    return BIG_ENDIAN;
  }

  @Override
  public final @Nullable ByteBuf unwrap() {
    return null;
  }

  private MemorySegment writable() {
    if (bytes.isReadOnly()) {
      throw new ReadOnlyBufferException();
    }
    return bytes;
  }

  private ByteBuffer writableBuffer(int index, int length) {
    checkIndex(index, length);
    return writable().asSlice(index, length).asByteBuffer();
  }
}
