package io.arc4j.offheap.pool;

/**
 * Where a pool gets its memory. A method that throws, or that reports a refusal, has done nothing.
 */
public interface SystemMemory {
  /** Returns the unit of the other methods' addresses and sizes: a power of two, from 16 up. */
  int pageBytes();

  /** Returns the address of a region of zeroed pages, or 0 if the system has none. */
  long map(long bytes);

  /** Gives back the whole of a region. Returns false if the system refuses. */
  boolean unmap(long address, long bytes);

  /** Tells whether there is any use in calling {@link #release}. */
  boolean releasesParts();

  /**
   * Gives back the memory behind some of a region's pages. They stay mapped, and are zero at their
   * next use. Returns false if the system refuses.
   */
  boolean release(long address, long bytes);
}
