package io.arc4j.offheap.pool;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Fields;
import io.arc4j.offheap.pool.Slab.Slot;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** A stack of free slots for each class, which a few threads share. */
final class Cache {
  /*
   * The usual take or give only tries the lock, and calls nothing while it holds it. So it is safe
   * to wait for: the other methods do, and their callers already hold the pool's lock.
   *
   * The usual unlock is a release store, which spares each of them an atomic. Partner: the
   * compare-and-set in tryLock. Test: PoolRaces. That store is a call, and so can fail for lack of
   * stack. Every other user of the pool would then wait for ever, so it falls back on an assignment.
   */

  private static final VarHandle LOCKED = Fields.find(MethodHandles.lookup(), "locked", long.class);

  // The ints before and after the counts, which keep other objects off their cache lines.
  private static final int PADDING = 16;

  @SuppressWarnings("unused") // The same for the lock.
  private long p0, p1, p2, p3, p4, p5, p6;

  @SuppressWarnings("unused") // It is read through LOCKED.
  private volatile long locked;

  @SuppressWarnings("unused")
  private long q0, q1, q2, q3, q4, q5, q6;

  private final int[] counts;

  // Entries above a stack's top are stale, and are not cleared.
  private final @Nullable Slot[] slots;

  Cache(SizeClass[] classes) {
    counts = new int[PADDING + classes.length + PADDING];
    slots = new Slot[classes[classes.length - 1].endOfCached()];
  }

  /** Returns null if the cache is busy, or has no such slot. */
  @Nullable Slot tryTake(SizeClass size) {
    int stack = PADDING + size.index();
    int bottom = size.firstCached();
    if (!tryLock()) {
      return null;
    }
    Slot slot = counts[stack] == 0 ? null : slots[bottom + --counts[stack]];
    try {
      LOCKED.setRelease(this, 0L);
    } catch (VirtualMachineError noRoomToCall) {
      locked = 0;
    }
    return slot;
  }

  /** Returns false if the cache is busy, or has no room. */
  @SuppressWarnings("ReferenceEquality")
  boolean tryGive(Slot slot, SizeClass size) {
    int stack = PADDING + size.index();
    int bottom = size.firstCached();
    int capacity = size.cached();
    if (!tryLock()) {
      return false;
    }
    boolean hasRoom = counts[stack] < capacity;
    if (hasRoom) {
      int top = bottom + counts[stack]++;
      if (slots[top] != slot) { // It often is there still, and a store costs a GC barrier.
        slots[top] = slot;
      }
    }
    try {
      LOCKED.setRelease(this, 0L);
    } catch (VirtualMachineError noRoomToCall) {
      locked = 0;
    }
    return hasRoom;
  }

  /** Fills a stack up to half, as far as the slabs that there are can. */
  void refill(SizeClass size, Slabs slabs) {
    int stack = PADDING + size.index();
    lock();
    try {
      while (counts[stack] < size.cached() / 2) {
        Slot slot = slabs.takeSpare(size);
        if (slot == null) {
          return;
        }
        slots[size.firstCached() + counts[stack]++] = slot;
      }
    } catch (OutOfMemoryError noRoom) {
      // The caller has the one slot that it needs.
    } finally {
      locked = 0;
    }
  }

  /** Gives the older half of a stack that is full back to the slabs. */
  void spill(SizeClass size, Slabs slabs) {
    lock();
    try {
      drain(size, size.cached() / 2, slabs);
    } finally {
      locked = 0;
    }
  }

  void drainAll(SizeClass[] classes, Slabs slabs) {
    lock();
    try {
      for (SizeClass size : classes) {
        drain(size, 0, slabs);
      }
    } finally {
      locked = 0;
    }
  }

  private void drain(SizeClass size, int keep, Slabs slabs) {
    int stack = PADDING + size.index();
    int excess = counts[stack] - keep;
    if (excess > 0) {
      int bottom = size.firstCached();
      for (int i = 0; i < excess; i++) {
        slabs.give(requireNonNull(slots[bottom + i]));
      }
      System.arraycopy(slots, bottom + excess, slots, bottom, keep);
      counts[stack] = keep;
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The holder may have lost its processor.
  private void lock() {
    while (!tryLock()) {
      if (Thread.currentThread().isVirtual()) {
        Thread.onSpinWait(); // It must keep its carrier, as pinned threads may wait for the pool.
      } else {
        Thread.yield();
      }
    }
  }

  private boolean tryLock() {
    return LOCKED.compareAndSet(this, 0L, 1L);
  }
}
