package io.arc4j.offheap.pool;

/** Numbers sizes in steps that grow with them: 0 to 7 singly, and then four to each doubling. */
final class Scale {
  private static final int BITS = 2;

  private Scale() {}

  /** Returns the number of the last step that is no greater than a size. */
  static int stepOf(long size) {
    int shift = Long.SIZE - 1 - BITS - Long.numberOfLeadingZeros(size | 1 << BITS);
    return (shift << BITS) + (int) (size >>> shift);
  }

  /** Returns the least size that belongs to a step. */
  static long sizeOf(int step) {
    int shift = Math.max(0, (step >>> BITS) - 1);
    return (long) (step - (shift << BITS)) << shift;
  }
}
