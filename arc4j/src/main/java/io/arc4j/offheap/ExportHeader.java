package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.offheap.pool.Extent;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * The bytes just before an exported pointer, which {@code arc4j.h} declares for C.
 *
 * <pre>
 * | function to call at the last release (8) | C's count (8) | the pointer points here
 * </pre>
 *
 * <p>Whoever calls a method must be keeping those bytes alive.
 */
record ExportHeader(long pointer) {
  private static final long COUNT_OFFSET = -8;
  private static final VarHandle COUNT = JAVA_LONG.varHandle();

  /** For a header that C holds no count of, and that no thread is releasing. */
  void reset(MemorySegment lastRelease) {
    Libc.memory().set(ADDRESS, pointer - Extent.HEADER_BYTES, lastRelease);
    COUNT.setVolatile(Libc.memory(), pointer + COUNT_OFFSET, 0L);
  }

  /** For a header that nobody will read again. A pool may next give these bytes out as data. */
  void clear() {
    Libc.zero(pointer - Extent.HEADER_BYTES, Extent.HEADER_BYTES);
  }

  /** Adds a count even to zero. Returns the count before. */
  long getAndIncrement() {
    return (long) COUNT.getAndAdd(Libc.memory(), pointer + COUNT_OFFSET, 1L);
  }

  /** Changes the count, unless it is zero. Returns the count before. */
  long getAndAddIfHeld(long delta) {
    while (true) {
      long count = (long) COUNT.getVolatile(Libc.memory(), pointer + COUNT_OFFSET);
      if (count == 0
          || COUNT.compareAndSet(Libc.memory(), pointer + COUNT_OFFSET, count, count + delta)) {
        return count;
      }
    }
  }
}
