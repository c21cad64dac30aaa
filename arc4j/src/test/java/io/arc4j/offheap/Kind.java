package io.arc4j.offheap;

/** The kinds of allocator, each with room for a number of blocks of one size and for no more. */
enum Kind {
  LIMITED,
  POOLED,
  CHILD_OF_LIMITED,
  CHILD_OF_POOLED;

  /** With its header, it takes a whole number of pages of any size. */
  static final long UNIT = (1 << 20) - 64;

  OffHeap withRoomFor(int units) {
    long limit = (long) units << 20;
    return switch (this) {
      case LIMITED -> OffHeap.withLimit(limit);
      case POOLED -> OffHeap.pooled(limit);
      case CHILD_OF_LIMITED -> OffHeap.unlimited().child("child", limit);
      case CHILD_OF_POOLED -> OffHeap.pooled(8 * limit).child("child", limit);
    };
  }
}
