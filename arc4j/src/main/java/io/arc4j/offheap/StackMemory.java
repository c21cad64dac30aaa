package io.arc4j.offheap;

import io.arc4j.offheap.pool.Extent;
import java.util.ArrayList;

/** A native stack's memory: a row of slabs, and a position in them. One thread uses it. */
final class StackMemory implements AutoCloseable {
  private static final long FIRST_BYTES = 8 * 1024;
  private static final long MAX_DOUBLED_BYTES = 1024 * 1024;

  private record Slab(long start, long end) {}

  // Those after the current one hold nothing.
  private final ArrayList<Slab> slabs = new ArrayList<>();

  // The current slab, and the addresses that bound its free part.
  private int index;
  private long top;
  private long end;

  StackMemory() {
    replaceFrom(0, FIRST_BYTES, 1);
    top = slabs.getFirst().start;
    end = slabs.getFirst().end;
  }

  int index() {
    return index;
  }

  long top() {
    return top;
  }

  /** Returns the address of bytes that nothing else is using. */
  long reserve(long bytes, long alignment) {
    if (!fits(top, end, bytes, alignment)) {
      advance(bytes, alignment);
    }
    long address = Extent.alignUp(top, alignment);
    top = address + bytes;
    return address;
  }

  /** Goes back to an earlier position, or on to the start of the next slab. */
  void moveTo(int index, long top) {
    if (this.index != index) {
      this.index = index;
      this.end = slabs.get(index).end;
    }
    this.top = top;
  }

  @Override
  public void close() {
    freeFrom(0);
  }

  private void advance(long bytes, long alignment) {
    int next = index + 1;
    if (next == slabs.size()
        || !fits(slabs.get(next).start, slabs.get(next).end, bytes, alignment)) {
      long doubled = Math.min(2 * (end - slabs.get(index).start), MAX_DOUBLED_BYTES);
      replaceFrom(next, Math.max(bytes, doubled), alignment);
    }
    moveTo(next, slabs.get(next).start);
  }

  /** Puts one new slab in the place of those from an index on. A failure changes nothing. */
  private void replaceFrom(int first, long bytes, long alignment) {
    slabs.ensureCapacity(first + 1);
    long start = Libc.allocate(/* header= */ 0, bytes, alignment);
    try {
      var slab = new Slab(start, Extent.alignUp(start, alignment) + bytes);
      freeFrom(first);
      slabs.add(slab);
    } catch (OutOfMemoryError noRoom) {
      Libc.free(start);
      throw noRoom;
    }
  }

  private static boolean fits(long from, long to, long bytes, long alignment) {
    return bytes <= to - Extent.alignUp(from, alignment);
  }

  private void freeFrom(int first) {
    while (slabs.size() > first) {
      Libc.free(slabs.removeLast().start);
    }
  }
}
