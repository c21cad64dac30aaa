package io.arc4j.offheap.pool;

/** Where some native bytes start. A subclass for allocated ones knows how to give them back. */
public class Extent {
  /** The room that allocated memory has before its address, which an export to C may use. */
  public static final int HEADER_BYTES = 16;

  public final long address;

  public Extent(long address) {
    this.address = address;
  }

  /** Tells whether the bytes were known to be zero when they were taken. */
  public boolean isZeroed() {
    return false;
  }

  /** Gives back whatever was allocated for this use of the bytes. It is called once. */
  public void giveBack() {}

  public static long alignUp(long value, long powerOfTwo) {
    return (value + powerOfTwo - 1) & -powerOfTwo;
  }
}
