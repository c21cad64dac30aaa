package io.arc4j.offheap;

import io.arc4j.offheap.pool.Extent;

/** Zeroed memory from malloc, for an allocator that has no pool. */
final class Malloced extends Extent {
  private final long start;

  private Malloced(long start, long address) {
    super(address);
    this.start = start;
  }

  static Malloced allocate(long bytes, long alignment) {
    long start = Libc.allocate(HEADER_BYTES, bytes, alignment);
    try {
      return new Malloced(start, alignUp(start + HEADER_BYTES, alignment));
    } catch (OutOfMemoryError noRoom) {
      Libc.free(start);
      throw noRoom;
    }
  }

  @Override
  public boolean hasHeader() {
    return true;
  }

  void free() {
    Libc.free(start);
  }
}
