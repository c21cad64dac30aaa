package io.arc4j.offheap.pool;

import java.util.Arrays;

/**
 * The requests that share a size of slot. Rounding wastes less than a fifth of a slot, and the end
 * of a slab at most a sixteenth of it.
 *
 * @param index its place among the classes
 * @param headerBytes the room before a slot's address
 * @param slotBytes the distance from one slot to the next
 * @param slabBytes the usual size of a slab
 * @param cached how many free slots a cache may hold
 * @param firstCached where in a cache's array those start
 */
record SizeClass(
    int index, int headerBytes, int slotBytes, long slabBytes, int cached, int firstCached) {

  /** The alignment of every slot, and the least difference between two classes. */
  static final int QUANTUM = 16;

  /** The header of a larger slot, whose address then starts a cache line. */
  static final int WIDE_HEADER_BYTES = 64;

  private static final int MAX_NARROW_BYTES = 1024;
  private static final long SLAB_BYTES = 64 << 10;
  private static final int CACHED_BYTES = 256 << 10;
  private static final int MAX_CACHED = 64;

  static int indexOf(long bytes) {
    return Scale.stepOf(Math.max(0, bytes - 1) / QUANTUM);
  }

  /** Returns the classes up to a size. A small pool gets small slabs, to have room for several. */
  static SizeClass[] upTo(long maxBytes, int pageBytes, long limit) {
    var all = new SizeClass[indexOf(maxBytes) + 1];
    long minSlabBytes = Math.min(SLAB_BYTES, limit / all.length);
    Arrays.setAll(
        all,
        index -> {
          int bytes = (int) Scale.sizeOf(index + 1) * QUANTUM;
          int header = bytes <= MAX_NARROW_BYTES ? Extent.HEADER_BYTES : WIDE_HEADER_BYTES;
          int slot = header + bytes;
          long slab = Extent.alignUp(Math.max(slot, minSlabBytes), pageBytes);
          while (slab % slot > slab / 16) {
            slab += pageBytes;
          }
          int cached = Math.clamp(CACHED_BYTES / slot, 2, MAX_CACHED);
          int firstCached = index == 0 ? 0 : all[index - 1].endOfCached();
          return new SizeClass(index, header, slot, slab, cached, firstCached);
        });
    return all;
  }

  int endOfCached() {
    return firstCached + cached;
  }
}
