package io.arc4j.offheap.pool;

/** Where some native bytes start. A subclass says where they came from. */
public class Extent {
  /** The room that allocated memory has before its address, which an export to C may use. */
  public static final int HEADER_BYTES = 16;

  // A pool changes it only between one use of the bytes and the next.
  long address;

  public Extent(long address) {
    this.address = address;
  }

  public final long address() {
    return address;
  }

  /** Tells whether the {@link #HEADER_BYTES} before the address belong to this extent. */
  public boolean hasHeader() {
    return false;
  }

  /** Returns the memory that a block of this size takes here, with its header and rounding. */
  public long footprint(long bytes) {
    return bytes;
  }

  /** Returns how many of a new block's first bytes may not be zero. */
  public long dirtyBytes(long bytes) {
    return 0;
  }

  public static long alignUp(long value, long powerOfTwo) {
    return (value + powerOfTwo - 1) & -powerOfTwo;
  }
}
