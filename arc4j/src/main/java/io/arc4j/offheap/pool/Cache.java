package io.arc4j.offheap.pool;

import io.arc4j.internal.Fields;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** Stacks of free chunks that a few threads share, behind a lock that costs one atomic update. */
final class Cache extends Stacks {
  /*
   * The usual take or give only tries the lock, and waits for nothing while it holds it. So it is
   * safe to wait for, which only a holder of the pool's lock does.
   *
   * The usual unlock is a release store, which spares each of them an atomic. Partner: the
   * compare-and-set in tryLock. Test: PoolRaces. That store is a call, and so can fail for lack of
   * stack. Every other user of the pool would then wait for ever, so it falls back on an assignment.
   */
  private static final VarHandle LOCKED = Fields.find(MethodHandles.lookup(), "locked", long.class);

  @SuppressWarnings("unused") // These keep other objects off the lock's cache line.
  private long p0, p1, p2, p3, p4, p5, p6;

  @SuppressWarnings("unused") // It is read through LOCKED.
  private volatile long locked;

  @SuppressWarnings("unused")
  private long q0, q1, q2, q3, q4, q5, q6;

  Cache() {
    super(/* scale= */ 1);
  }

  /** Returns null if the cache is busy, or has no such chunk. */
  @Nullable Chunk tryTake(Shape shape) {
    if (!tryLock()) {
      return null;
    }
    try {
      return pop(shape);
    } finally {
      try {
        LOCKED.setRelease(this, 0L);
      } catch (VirtualMachineError noRoomToCall) {
        locked = 0;
      }
    }
  }

  /** Returns false if the cache is busy, or has no room. */
  boolean tryGive(Chunk chunk, Shape shape) {
    if (!tryLock()) {
      return false;
    }
    try {
      return push(chunk, shape);
    } finally {
      try {
        LOCKED.setRelease(this, 0L);
      } catch (VirtualMachineError noRoomToCall) {
        locked = 0;
      }
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The holder may have lost its processor.
  void lock() {
    while (!tryLock()) {
      if (Thread.currentThread().isVirtual()) {
        Thread.onSpinWait(); // It must keep its carrier, as pinned threads may wait for the pool.
      } else {
        Thread.yield();
      }
    }
  }

  void unlock() {
    locked = 0;
  }

  private boolean tryLock() {
    return LOCKED.compareAndSet(this, 0L, 1L);
  }
}
