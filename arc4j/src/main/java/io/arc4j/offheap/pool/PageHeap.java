package io.arc4j.offheap.pool;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts runs of pages out of what it has mapped, and joins them again when they come back. It gives
 * memory to the system only by unmapping it, so no more can be resident than {@link #reserved}.
 *
 * <p>The pool's lock guards it. A method that throws leaves it whole, because each allocates and
 * calls the system before it changes anything.
 */
@SuppressWarnings("NonAtomicVolatileUpdate") // Only readers of the gauge go without the lock.
final class PageHeap {
  /** The free bytes that it may keep however few are in use. */
  static final long MAX_IDLE_BYTES = 32 << 20;

  private static final long MIN_GROWTH = 256 << 10;
  private static final long MAX_GROWTH = 8 << 20;
  private static final int MAX_RUNS_TRIED = 4;

  private final SystemMemory system;
  private final long limit;
  private final int pageShift;

  // The free runs, by the step of their number of pages, and which of those lists have any.
  private final List<Chain<Run>> free;
  private final BitSet occupied;
  private long freeBytes;

  // False once a search has found that the system would take none of the free runs.
  private boolean mayUnmapSome;

  // All that is mapped, and all that is charged. It never passes the limit.
  private volatile long reserved;

  PageHeap(SystemMemory system, long limit) {
    this.system = system;
    this.limit = limit;
    this.pageShift = Integer.numberOfTrailingZeros(system.pageBytes());
    this.free = Stream.generate(Chain<Run>::new).limit(stepOf(limit) + 1L).toList();
    this.occupied = new BitSet(free.size());
  }

  long reserved() {
    return reserved;
  }

  /** Returns a run of a whole number of pages, or null if the limit leaves no room for one. */
  @Nullable Run take(long bytes) {
    if (bytes > limit) {
      return null;
    }
    Run run = findFree(bytes, MAX_RUNS_TRIED);
    if (run == null) {
      run = makeRoom(bytes) ? grow(bytes) : findFree(bytes, Integer.MAX_VALUE);
    }
    if (run == null) {
      return null;
    }
    Run rest = run.bytes == bytes ? null : new Run();
    removeFree(run);
    if (rest != null) {
      rest.start = run.start + bytes;
      rest.bytes = run.bytes - bytes;
      rest.isZeroed = run.isZeroed;
      run.bytes = bytes;
      link(rest, run.above);
      link(run, rest);
      addFree(rest);
    }
    return run;
  }

  void give(Run run) {
    run.isZeroed = false;
    Run above = run.above;
    if (above != null && above.isFree) {
      removeFree(above);
      absorbNext(run);
    }
    Run below = run.below;
    if (below != null && below.isFree) {
      removeFree(below);
      absorbNext(below);
      addFree(below);
    } else {
      addFree(run);
    }
  }

  /** Counts memory from elsewhere against the limit. Returns false if there is no room. */
  boolean tryCharge(long bytes) {
    boolean hasRoom = makeRoom(bytes);
    reserved += hasRoom ? bytes : 0;
    return hasRoom;
  }

  void refund(long bytes) {
    reserved -= bytes;
  }

  /** Unmaps free runs until no more is free than is in use, or than it may always keep. */
  void shed() {
    shrinkFreeTo(Math.max(MAX_IDLE_BYTES, reserved - freeBytes));
  }

  /**
   * Unmaps the largest free runs first, which takes the fewest calls and leaves the fewest holes.
   */
  void shrinkFreeTo(long target) {
    if (!mayUnmapSome) {
      return;
    }
    for (int step = occupied.length() - 1;
        step >= 0 && freeBytes > target;
        step = occupied.previousSetBit(step - 1)) {
      Run next;
      for (Run run = free.get(step).first; run != null && freeBytes > target; run = next) {
        next = run.next;
        if (canUnmap(run) && system.unmap(run.start, run.bytes)) {
          removeFree(run);
          link(run.below, null);
          link(null, run.above);
          reserved -= run.bytes;
        }
      }
    }
    mayUnmapSome = freeBytes <= target || system.unmapsParts();
  }

  private boolean canUnmap(Run run) {
    return system.unmapsParts() || (run.below == null && run.above == null);
  }

  private @Nullable Run findFree(long bytes, int tries) {
    int step = stepOf(bytes);
    Run run = free.get(step).first; // Only in this list can a run be too small.
    for (int tried = 0; run != null && tried < tries; tried++, run = run.next) {
      if (run.bytes >= bytes) {
        return run;
      }
    }
    int larger = occupied.nextSetBit(step + 1);
    return larger < 0 ? null : free.get(larger).first;
  }

  /** It unmaps nothing for a request that would not fit even so. */
  private boolean makeRoom(long bytes) {
    long spare = limit - (reserved - freeBytes) - bytes;
    if (spare >= 0) {
      shrinkFreeTo(spare);
    }
    return bytes <= limit - reserved;
  }

  /** Maps a free run that has room for one request or more. */
  private Run grow(long bytes) {
    long wanted = Math.min(Math.clamp(reserved, MIN_GROWTH, MAX_GROWTH), limit - reserved);
    var run = new Run();
    run.bytes = Math.max(1, wanted / bytes) * bytes;
    run.start = system.map(run.bytes);
    if (run.start == 0) {
      throw new OutOfMemoryError("The system has no memory for a pool (bytes=" + run.bytes + ").");
    }
    run.isZeroed = true;
    reserved += run.bytes;
    addFree(run);
    return run;
  }

  private void addFree(Run run) {
    int step = stepOf(run.bytes);
    free.get(step).addFirst(run);
    occupied.set(step);
    mayUnmapSome |= canUnmap(run);
    run.isFree = true;
    freeBytes += run.bytes;
  }

  private void removeFree(Run run) {
    int step = stepOf(run.bytes);
    Chain<Run> runs = free.get(step);
    runs.remove(run);
    occupied.set(step, runs.first != null);
    run.isFree = false;
    freeBytes -= run.bytes;
  }

  private int stepOf(long bytes) {
    return Scale.stepOf(bytes >>> pageShift);
  }

  private static void absorbNext(Run run) {
    Run next = requireNonNull(run.above);
    run.bytes += next.bytes;
    run.isZeroed = false;
    link(run, next.above);
    next.below = null;
    next.above = null;
  }

  private static void link(@Nullable Run below, @Nullable Run above) {
    if (below != null) {
      below.above = above;
    }
    if (above != null) {
      above.below = below;
    }
  }
}
