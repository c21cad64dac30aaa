package io.arc4j.offheap.pool;

/**
 * Numbers sizes in steps that grow with them. Small sizes have a step each, and then there are
 * {@code 1 << bits} steps to each doubling.
 */
record Scale(int bits) {
  /** Returns the number of the last step that is no greater than a size. */
  int stepOf(long size) {
    int shift = Long.SIZE - 1 - bits - Long.numberOfLeadingZeros(size | 1L << bits);
    return (shift << bits) + (int) (size >>> shift);
  }

  /** Returns the least size that belongs to a step. */
  long sizeOf(int step) {
    int shift = Math.max(0, (step >>> bits) - 1);
    return (long) (step - (shift << bits)) << shift;
  }
}
