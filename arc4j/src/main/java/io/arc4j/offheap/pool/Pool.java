package io.arc4j.offheap.pool;

import io.arc4j.internal.Headroom;
import io.arc4j.offheap.pool.Slab.Slot;
import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Hands out native memory and takes it back, and never holds more than a limit. */
public final class Pool {
  /*
   * There are three levels. The PageHeap maps memory, and cuts it into runs of pages. A large
   * request gets a run of its own. A small one gets a slot of a Slab, by way of a Cache.
   *
   * A thread's id chooses its cache. So no thread owns any memory, none can strand it by ending, and
   * a million virtual threads need no state. A slot goes to the cache of whichever thread frees it.
   * When one thread allocates and another frees, slots travel back through the slabs in batches.
   *
   * This object's monitor guards the heap and the slabs, and is taken before a cache's lock. Slots
   * move between caches and slabs only under both. So a thread that holds the monitor and drains
   * each cache finds every slot that was free when it began, and only then may it refuse a request.
   *
   * Work under the monitor tests for stack first, as it must not stop half way.
   */

  private static final long MIN_LARGE_BYTES = 64 << 10;
  private static final int MAX_CACHES = 64;

  /** A holder class, so that only a program that uses a pool has the thread. */
  private static final class Cleaning {
    static final Cleaner CLEANER = Cleaner.create();
  }

  private final long limit;
  private final int pageBytes;
  private final long maxSlotBytes;
  private final SizeClass[] classes;
  private final Cache[] caches;
  private final PageHeap heap;
  private final Slabs slabs;

  private final WeakReference<Object> owner;

  // Set while any memory is mapped. It keeps this class loaded, so a trim to nothing cancels it.
  private Cleaner.@Nullable Cleanable cleaning;

  /** Makes a pool that trims itself once {@code owner} is unreachable. */
  public Pool(SystemMemory system, long limit, Object owner) {
    this.limit = limit;
    this.pageBytes = system.pageBytes();
    this.maxSlotBytes = Math.max(MIN_LARGE_BYTES, 4L * pageBytes);
    this.classes = SizeClass.upTo(maxSlotBytes, pageBytes, limit);
    int processors = Runtime.getRuntime().availableProcessors();
    this.caches = new Cache[Math.min(MAX_CACHES, Integer.highestOneBit(4 * processors))];
    Arrays.setAll(caches, _ -> new Cache(classes));
    this.heap = new PageHeap(system, limit);
    this.slabs = new Slabs(heap, pageBytes, classes.length, Small::new);
    this.owner = new WeakReference<>(owner);
  }

  /** Returns all that it holds from the system, and all that it has been charged. */
  public long reserved() {
    return heap.reserved();
  }

  /** Tells whether a request would fit if nothing else were taken. */
  public boolean couldFit(long bytes, long alignment) {
    long padded = padded(bytes, alignment);
    long room = limit & -pageBytes;
    return padded <= maxSlotBytes
        ? classes[SizeClass.indexOf(padded)].slotBytes() <= room
        : padded <= room - SizeClass.WIDE_HEADER_BYTES;
  }

  /**
   * Takes bytes that have room for a header before them.
   *
   * @return null if the limit leaves no room, even with every cache taken back
   * @throws OutOfMemoryError if the system has no room
   */
  public @Nullable Extent take(long bytes, long alignment) {
    if (bytes > maxSlotBytes || alignment > SizeClass.QUANTUM) {
      return takeUnusual(bytes, alignment);
    }
    SizeClass size = classes[SizeClass.indexOf(bytes)];
    Slot slot = cache().tryTake(size);
    return slot == null ? takeUncached(size) : slot;
  }

  /** Counts memory from elsewhere against the limit. Returns false if there is no room. */
  public synchronized boolean tryCharge(long bytes) {
    Headroom.require();
    if (heap.tryCharge(bytes)) {
      return true;
    }
    drainCaches();
    return heap.tryCharge(bytes);
  }

  public synchronized void refund(long bytes) {
    heap.refund(bytes);
  }

  /** Tells whether it holds more than it may keep with nothing taken. */
  public boolean isLarge() {
    return heap.reserved() > PageHeap.MAX_IDLE_BYTES;
  }

  /** For a caller that has just given back the last extent. A cached slot holds its whole slab. */
  public void becameIdle() {
    shrinkTo(PageHeap.MAX_IDLE_BYTES);
  }

  /** Unmaps every page that is not part of a taken extent, or of its slab. */
  public synchronized void trim() {
    shrinkTo(0);
    Cleaner.Cleanable needless = cleaning;
    if (needless != null && heap.reserved() == 0) {
      cleaning = null;
      needless.clean(); // It trims once more, which does nothing.
    }
  }

  private synchronized void shrinkTo(long freeBytes) {
    Headroom.require();
    drainCaches();
    heap.shrinkFreeTo(freeBytes);
  }

  private Cache cache() {
    return caches[(int) Thread.currentThread().threadId() & (caches.length - 1)];
  }

  private @Nullable Extent takeUnusual(long bytes, long alignment) {
    if (!couldFit(bytes, alignment)) {
      return null;
    }

    long padded = padded(bytes, alignment);
    Extent whole = padded > maxSlotBytes ? takeLarge(padded) : take(padded, SizeClass.QUANTUM);
    try {
      return whole == null || whole.address % alignment == 0
          ? whole
          : new Aligned(whole, Extent.alignUp(whole.address, alignment));
    } catch (OutOfMemoryError noRoom) {
      whole.giveBack();
      throw noRoom;
    }
  }

  private synchronized @Nullable Extent takeLarge(long bytes) {
    Headroom.require();
    arrangeCleaning();
    long runBytes = Extent.alignUp(SizeClass.WIDE_HEADER_BYTES + bytes, pageBytes);
    Run run = heap.take(runBytes);
    if (run == null) {
      drainCaches();
      run = heap.take(runBytes);
    }
    try {
      return run == null ? null : new Large(run);
    } catch (OutOfMemoryError noRoom) {
      heap.give(run);
      throw noRoom;
    }
  }

  private synchronized @Nullable Slot takeUncached(SizeClass size) {
    Headroom.require();
    arrangeCleaning();
    Slot slot = slabs.take(size);
    if (slot == null) {
      drainCaches();
      return slabs.take(size);
    }
    cache().refill(size, slabs);
    return slot;
  }

  private synchronized void giveUncached(Slot slot) {
    Headroom.require();
    cache().spill(slot.slab.size, slabs);
    slabs.give(slot);
    shed();
  }

  private synchronized void giveLarge(Run run) {
    Headroom.require();
    heap.give(run);
    shed();
  }

  private void shed() {
    try {
      heap.shed();
    } catch (OutOfMemoryError noRoom) {
      // The bytes have been given back, which is all that the caller asked. The next call sheds.
    }
  }

  private void drainCaches() {

    for (Cache cache : caches) {
      cache.drainAll(classes, slabs);
    }
  }

  private void arrangeCleaning() {
    Object reachable = cleaning == null ? owner.get() : null;
    if (reachable != null) {
      cleaning = Cleaning.CLEANER.register(reachable, this::trim);
    }
  }

  /** Returns a size that has room for the bytes from an aligned address. It does not overflow. */
  private static long padded(long bytes, long alignment) {
    long padding = Math.max(0, alignment - SizeClass.QUANTUM);
    return Math.min(bytes, Long.MAX_VALUE - padding) + padding;
  }

  private final class Small extends Slot {
    Small(Slab slab) {
      super(slab);
    }

    @Override
    public void giveBack() {
      if (!cache().tryGive(this, slab.size)) {
        giveUncached(this);
      }
    }
  }

  private final class Large extends Extent {
    private final Run run;

    Large(Run run) {
      super(run.start + SizeClass.WIDE_HEADER_BYTES);
      this.run = run;
    }

    @Override
    public boolean isZeroed() {
      return run.isZeroed;
    }

    @Override
    public void giveBack() {
      giveLarge(run);
    }
  }

  private static final class Aligned extends Extent {
    private final Extent whole;

    Aligned(Extent whole, long address) {
      super(address);
      this.whole = whole;
    }

    @Override
    public boolean isZeroed() {
      return whole.isZeroed();
    }

    @Override
    public void giveBack() {
      whole.giveBack();
    }
  }
}
