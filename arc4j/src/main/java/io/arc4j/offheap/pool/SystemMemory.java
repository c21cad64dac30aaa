package io.arc4j.offheap.pool;

/** Where a pool gets its memory. A method that throws has done nothing. */
public interface SystemMemory {
  /** Returns the unit of the other methods' sizes: a power of two, from 4 KiB up. */
  int pageBytes();

  /** Returns the address of zeroed pages, or 0 if the system has none. */
  long map(long bytes);

  /** Tells whether {@link #unmap} accepts a part of what {@link #map} returned. */
  boolean unmapsParts();

  /** Gives pages back. Returns false if the system refuses, and they are then still mapped. */
  boolean unmap(long address, long bytes);
}
