package io.arc4j.offheap;

import java.util.ArrayList;
import java.util.List;

/** A native stack's memory: a row of slabs, and a position in them. One thread uses it. */
final class Slabs implements AutoCloseable {
  private static final long FIRST_BYTES = 8 * 1024;
  private static final long MAX_DOUBLED_BYTES = 1024 * 1024;

  private record Slab(long start, long end) {
    static Slab withRoom(long bytes, long alignment) {
      long start = Libc.allocate(/* header= */ 0, bytes, alignment);
      return new Slab(start, Libc.alignUp(start, alignment) + bytes);
    }
  }

  // Those after the current one hold nothing.
  private final List<Slab> slabs = new ArrayList<>(List.of(Slab.withRoom(FIRST_BYTES, 1)));

  // The current slab, and the addresses that bound its free part.
  private int index;
  private long top = slabs.getFirst().start;
  private long end = slabs.getFirst().end;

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
    long address = Libc.alignUp(top, alignment);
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

  long byteSize() {
    return slabs.stream().mapToLong(slab -> slab.end - slab.start).sum();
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
      // Before the smaller ones are freed, so that a failure changes nothing.
      Slab larger = Slab.withRoom(Math.max(bytes, doubled), alignment);
      freeFrom(next);
      slabs.add(larger);
    }
    moveTo(next, slabs.get(next).start);
  }

  private static boolean fits(long from, long to, long bytes, long alignment) {
    return bytes <= to - Libc.alignUp(from, alignment);
  }

  private void freeFrom(int first) {
    while (slabs.size() > first) {
      Libc.free(slabs.removeLast().start);
    }
  }
}
