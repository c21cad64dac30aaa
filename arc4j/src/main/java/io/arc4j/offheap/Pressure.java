package io.arc4j.offheap;

import io.arc4j.internal.Log;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Calls the evictors of one tree of budgets: for a request that finds no room, and again and again
 * for those that wait. An entry that was busy may have become idle, and nothing announces that.
 *
 * <p>The later calls are made by a thread that exists only while the tree has waiters and evictors.
 */
final class Pressure {
  // Half of the 50 ms that is promised, which leaves the rest for the calls.
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

  private final Budget root;
  private final Waiters waiters;
  private final AtomicInteger runningEvictors = new AtomicInteger();
  private final AtomicBoolean hasThread = new AtomicBoolean();

  // The id of the thread that last had it.
  private volatile long threadId;

  Pressure(Budget root, Waiters waiters) {
    this.root = root;
    this.waiters = waiters;
  }

  /** Returns null once the request has its room, or else the budget that is still full. */
  @Nullable Budget makeRoom(Budget full, Eviction.Need need) {
    return Eviction.makeRoom(runningEvictors, full, need);
  }

  /** Hears of each refund, and of each charge as a negative one. */
  void note(Budget budget, long footprint) {
    // What is taken for a waiter, under the waiters' lock, is not the evictor's doing.
    if (runningEvictors.get() != 0 && !Thread.holdsLock(waiters)) {
      Eviction.note(budget, footprint);
    }
  }

  /**
   * Prepares to run a stranger's callback, which an evictor's free may have set off. That
   * callback's requests are not the evictor's own, and may evict.
   *
   * @return what to pass to {@link Eviction#resume}
   */
  @Nullable Eviction suspendEviction() {
    return runningEvictors.get() == 0 ? null : Eviction.suspend();
  }

  /**
   * Starts the thread if there is work for it. A new waiter and a new evictor each call this after
   * they are listed, and the thread looks once more as it ends. So one of them sees the others'
   * changes.
   */
  void keepAsking() {
    if (hasWork() && hasThread.compareAndSet(false, true)) {
      try {
        Thread.ofPlatform()
            .name("arc4j-pressure")
            .daemon()
            .inheritInheritableThreadLocals(false)
            .start(this::askWhileAnyWaits);
      } catch (RuntimeException | Error noThread) {
        hasThread.set(false);
        throw noThread;
      }
    }
  }

  /**
   * Parks a waiting thread. A callback may be waiting on this class's own thread, which must then
   * go on asking meanwhile.
   */
  void park(Object blocker, long nanos) {
    if (Thread.currentThread().threadId() == threadId) {
      LockSupport.parkNanos(blocker, Math.min(nanos, PAUSE_NANOS));
      askForEachWaiter();
    } else {
      LockSupport.parkNanos(blocker, nanos);
    }
  }

  private boolean hasWork() {
    return !waiters.isEmpty() && !root.evictors.entries().isEmpty();
  }

  private void askWhileAnyWaits() {
    do {
      do {
        threadId = Thread.currentThread().threadId();
        Thread.interrupted(); // An evictor may have left the flag set, which would end the pause.
        LockSupport.parkNanos(this, PAUSE_NANOS);
        askForEachWaiter();
      } while (hasWork());
      hasThread.set(false);
    } while (hasWork() && hasThread.compareAndSet(false, true));
  }

  private void askForEachWaiter() {
    try {
      Set<Budget> hopeless = new HashSet<>();
      for (Waiters.Waiter waiter : waiters.oldestFirst()) {
        Budget full = waiters.obstacleOf(waiter);
        if (full != null && waiter.mayEvict && !hopeless.contains(full)) {
          Budget stillFull = askFor(waiter, full);
          if (stillFull != null) {
            hopeless.add(stillFull);
          }
        }
      }
    } catch (OutOfMemoryError noRoom) {
      // The next round tries again.
    }
  }

  /** Returns null if the waiter has finished, or else the budget that is still full. */
  private @Nullable Budget askFor(Waiters.Waiter waiter, Budget full) {
    try {
      return makeRoom(full, waiter);
    } catch (RuntimeException | Error failure) {
      if (!waiters.fail(waiter, failure)) {
        Log.unclaimed(failure);
      }
      return null;
    }
  }
}
