package io.arc4j.offheap.pool;

/**
 * Gets free chunks from the system, and gives their pages back.
 *
 * <p>A region is one mapping, and is unmapped only as a whole: each hole would cost the process a
 * mapping, and Linux ends a JVM that has some 65,000. A new region is a quarter as large as all the
 * others together, so a hundred would fill any address space.
 *
 * <p>A system that cannot take back a part of a region has no gaps. All that it maps is resident.
 */
final class Regions {
  private static final long MIN_GROWTH = 256 << 10;
  private static final long MAX_DOUBLED = 8 << 20;
  private static final long MIN_ADDRESSES = 16 << 20;

  private final SystemMemory system;
  private final Chunks chunks;
  private final long pageBytes;
  private long mapped;
  private long resident;

  Regions(SystemMemory system, Chunks chunks) {
    this.system = system;
    this.chunks = chunks;
    this.pageBytes = system.pageBytes();
  }

  /** Returns the size of all that is mapped, less the gaps. No more can be in memory. */
  long resident() {
    return resident;
  }

  /** Returns the least by which {@link #grow} can raise {@link #resident}. */
  long growthFor(Shape shape) {
    return Extent.alignUp(shape.span(), pageBytes) + (system.releasesParts() ? 0 : slack(shape));
  }

  /**
   * Returns a new free chunk that a shape fits in.
   *
   * @param room the most to grow by, which is no less than {@link #growthFor}
   * @throws OutOfMemoryError if the system has no room
   */
  Chunk grow(Shape shape, long room) {
    Chunk fresh = system.releasesParts() ? fillGap(shape, room) : mapResident(shape, room);
    resident += fresh.span();
    return chunks.addFree(fresh);
  }

  /**
   * Gives back at least so many free bytes, if there are that many and the system takes them. The
   * largest chunks go first, which takes the fewest calls.
   */
  void release(long bytes) {
    release(bytes, /* smallestFirst= */ false);
  }

  /**
   * Gives back free bytes in order to grow elsewhere. The smallest chunks go first, which are the
   * least use. Without its large holes, a full pool would have to do this again and again.
   */
  void releaseLeastUseful(long bytes) {
    release(bytes, /* smallestFirst= */ true);
  }

  private void release(long bytes, boolean smallestFirst) {
    long target = resident - bytes;
    while (resident > target) {
      Chunk chunk = smallestFirst ? chunks.smallestSpare() : chunks.largestSpare();
      if (chunk == null || !tryRelease(chunk, resident - target)) {
        return;
      }
    }
  }

  private Chunk fillGap(Shape shape, long room) {
    long needed = growthFor(shape);
    long alignment = Math.max(pageBytes, shape.startAlignment());
    Chunk gap = chunks.findGap(needed, alignment);
    if (gap == null) {
      gap = chunks.addGap(map(needed + slack(shape), Math.max(MIN_ADDRESSES, mapped / 4)));
    }
    long start = Extent.alignUp(gap.start, alignment);
    long wanted = Math.min(Math.max(needed, MIN_GROWTH), room & -pageBytes);
    return chunks.cut(gap, start, Math.min(gap.end, start + wanted));
  }

  /** Maps room for a whole number of such chunks, and for enough that aligning wastes little. */
  private Chunk mapResident(Shape shape, long room) {
    long slack = slack(shape);
    long doubling = Math.clamp(mapped, MIN_GROWTH, MAX_DOUBLED);
    long wanted = Math.max(Math.max(doubling, mapped / 4), 8 * slack);
    long count = (Math.min(wanted, room) - slack) / shape.span();
    return map(growthFor(shape), slack + count * shape.span());
  }

  /** A system may refuse one mapping that is larger than its memory, and grant two halves. */
  private Chunk map(long needed, long wanted) {
    var region = new Chunk(0, 0, Chunk.ALL_ZERO);
    for (long bytes = wanted; ; bytes /= 2) {
      long size = Math.max(needed, bytes & -pageBytes);
      region.start = system.map(size);
      if (region.start != 0) {
        region.end = region.start + size;
        mapped += size;
        return region;
      } else if (size == needed) {
        throw new OutOfMemoryError("The system has no memory for a pool (bytes=" + size + ").");
      }
    }
  }

  /** Gives back the last pages of a chunk, since requests are served from its first. */
  private boolean tryRelease(Chunk chunk, long bytes) {
    if (!system.releasesParts()) {
      boolean isUnmapped = tryUnmap(chunk);
      resident -= isUnmapped ? chunk.span() : 0;
      return isUnmapped;
    }
    long end = chunk.end & -pageBytes;
    long start = Math.max(Extent.alignUp(chunk.start, pageBytes), (end - bytes) & -pageBytes);
    if (!system.release(start, end - start)) {
      return false;
    }
    Chunk gap = chunks.addGap(chunks.cut(chunk, start, end));
    resident -= end - start;
    if (gap.isWholeRegion()) {
      var _ = tryUnmap(gap); // If the system refuses, the addresses are used again.
    }
    return true;
  }

  private boolean tryUnmap(Chunk region) {
    if (!system.unmap(region.start, region.span())) {
      return false;
    }
    chunks.remove(region);
    mapped -= region.span();
    return true;
  }

  /** Returns how far into a new region an aligned chunk may have to start. */
  private long slack(Shape shape) {
    return Math.max(0, shape.startAlignment() - pageBytes);
  }
}
