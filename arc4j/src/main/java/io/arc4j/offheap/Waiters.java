package io.arc4j.offheap;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Trampoline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The requests that wait for room in one tree of budgets, and the order in which they get it. */
final class Waiters {
  /*
   * A request needs room in each budget from its own up to the root. It waits in the queue of the
   * first of those that has no room for it, or that has an earlier request queued. So nobody passes
   * an earlier request at a budget where that one is stuck, and a request that is stuck in a full
   * child stands in nobody else's way. A free looks only at the queues of the budgets that it refunds.
   *
   * A new request writes `count` and then looks for room. A free makes room and then reads `count`.
   * All of those are volatile or atomic, so one of the two serves the request.
   * Test: PoolRaces.WaitAgainstFree.
   *
   * This object's monitor guards the queues. The user's executors are called outside it.
   */

  /** One request. */
  abstract static class Waiter implements Eviction.Need {
    final Budget budget;
    final long bytes;
    final long footprint;

    /** False for an evictor's own request. */
    final boolean mayEvict = !Eviction.isInEvictor();

    private long ticket;
    private @Nullable Budget queue;
    private @Nullable Waiter nextToNotify;

    Waiter(Budget budget, long bytes, long footprint) {
      this.budget = budget;
      this.bytes = bytes;
      this.footprint = footprint;
    }

    /**
     * Takes the memory, or records why it never will. Otherwise returns the budget that is full.
     */
    abstract @Nullable Budget tryToFinish();

    @Override
    public final boolean waits() {
      return true;
    }

    /** Ends the wait if a limit has become too small for it. */
    abstract void failIfHopeless();

    /** Records a failure in place of the memory. */
    abstract void fail(Throwable failure);

    /** Passes on the outcome if that runs none of the user's code, and returns whether it did. */
    boolean tryNotifyUnderLock() {
      return false;
    }

    /** Passes on the outcome otherwise. It does not throw. */
    void notifyOutcome() {}
  }

  private static final Comparator<Waiter> BY_AGE = comparingLong(waiter -> waiter.ticket);

  // A queue that is empty is removed, so that a budget which has been dropped is forgotten.
  private final Map<Budget, TreeSet<Waiter>> queues = new HashMap<>();
  private long tickets;

  // The queues whose first request may be able to move. It always has room for every queue, so that
  // a free allocates nothing for it.
  private final ArrayList<Budget> pending = new ArrayList<>();

  // The requests that have finished and must be notified, oldest first. Any thread may notify the
  // next. So they are notified in order, and a callback that waits for room first notifies those
  // after it.
  private @Nullable Waiter firstToNotify;
  private @Nullable Waiter lastToNotify;

  // How many are in a queue or are yet to be notified.
  private volatile int count;

  boolean isEmpty() {
    return count == 0;
  }

  /** Queues a request, unless it can finish now. Returns true, and does not notify, if it did. */
  boolean finishOrJoin(Waiter waiter) {
    Headroom.require();
    serve(waiter.budget);
    synchronized (this) {
      waiter.ticket = tickets++;
      count++;
      boolean isQueued = false;
      try {
        isQueued = !advance(waiter);
        return !isQueued;
      } finally {
        count -= isQueued ? 0 : 1;
      }
    }
  }

  /**
   * Takes a request out of its queue. Returns what it was waiting for, or null if it has finished.
   */
  @Nullable Budget leave(Waiter waiter) {
    Budget queue;
    synchronized (this) {
      queue = obstacleOf(waiter);
      if (queue == null) {
        return null;
      }
      Headroom.require();
      stepOut(waiter);
      count--;
      addPath(waiter.budget); // Now, or another free could let a later request pass those behind.
    }
    serve(waiter.budget);
    return queue;
  }

  /** Ends a request with a failure. Returns false if it has finished or left already. */
  boolean fail(Waiter waiter, Throwable failure) {
    synchronized (this) {
      if (waiter.queue == null) {
        return false;
      }
      Headroom.require();
      waiter.fail(failure);
      stepOut(waiter);
      notifyOrEnlist(waiter);
      addPath(waiter.budget);
    }
    serve(waiter.budget);
    return true;
  }

  /**
   * Returns the budget that a request is waiting for, or null if it has finished or left. That may
   * be above its own queue, since those behind a request stay where they are when it moves up.
   */
  synchronized @Nullable Budget obstacleOf(Waiter waiter) {
    Budget obstacle = waiter.queue;
    for (Budget budget = waiter.queue; budget != null; budget = budget.parent) {
      Waiter first = firstAt(budget);
      if (first != null) {
        obstacle = budget;
        if (!budget.hasRoom(first.bytes, first.footprint)) {
          break;
        }
      }
    }
    return obstacle;
  }

  synchronized List<Waiter> oldestFirst() {
    return queues.values().stream().flatMap(TreeSet::stream).sorted(BY_AGE).toList();
  }

  /** Serves those who can move, after a change to a budget and its ancestors. */
  void serve(Budget budget) {
    // A request that is being served may make room by undoing a charge, which no other has seen.
    if (count != 0 && !Thread.holdsLock(this) && serveQueues(budget)) {
      Trampoline.run((waiters, _) -> waiters.notifyFinished(), this, /* failure= */ null);
    }
  }

  /** Returns whether there are requests to notify. */
  private synchronized boolean serveQueues(Budget from) {
    Headroom.require();
    addPath(from);
    while (!pending.isEmpty()) {
      Budget queue = deepestPending();
      Waiter waiter = requireNonNull(firstAt(queue));
      boolean hasFinished = advance(waiter);
      pending.remove(queue);
      if (hasFinished) {
        notifyOrEnlist(waiter);
      }
      // If it has only moved up, it is still in the way of all who were behind it.
      if (hasFinished || requireNonNull(waiter.queue).depth > queue.depth) {
        addPath(waiter.budget);
      }
    }
    return firstToNotify != null;
  }

  /** Finishes a request and returns true, or else puts it in the queue where it is stuck. */
  private boolean advance(Waiter waiter) {
    try {
      Budget stuckAt = findObstacle(waiter);
      stuckAt = stuckAt == null ? waiter.tryToFinish() : stuckAt;
      if (stuckAt != null) {
        moveTo(stuckAt, waiter);
        return false;
      }
    } catch (RuntimeException | OutOfMemoryError failure) {
      waiter.fail(failure);
    }
    stepOut(waiter);
    return true;
  }

  private @Nullable Budget findObstacle(Waiter waiter) {
    for (Budget budget = waiter.budget; budget != null; budget = budget.parent) {
      Waiter first = firstAt(budget);
      if ((first != null && first.ticket < waiter.ticket)
          || !budget.hasRoom(waiter.bytes, waiter.footprint)) {
        return budget;
      }
    }
    return null;
  }

  private void moveTo(Budget queue, Waiter waiter) {
    if (!queue.equals(waiter.queue)) {
      stepOut(waiter);
      waiter.queue = queue;
      pending.ensureCapacity(queues.size() + 1);
      queues.computeIfAbsent(queue, _ -> new TreeSet<>(BY_AGE)).add(waiter);
    }
  }

  private void stepOut(Waiter waiter) {
    TreeSet<Waiter> queue = queues.get(waiter.queue);
    if (queue != null) {
      queue.remove(waiter);
      if (queue.isEmpty()) {
        queues.remove(waiter.queue);
        pending.remove(waiter.queue);
      }
    }
    waiter.queue = null;
  }

  private @Nullable Waiter firstAt(Budget budget) {
    TreeSet<Waiter> queue = queues.get(budget);
    return queue == null ? null : queue.first();
  }

  private void addPath(Budget from) {
    for (Budget budget = from; budget != null; budget = budget.parent) {
      if (queues.containsKey(budget) && !pending.contains(budget)) {
        pending.addLast(budget);
      }
    }
  }

  /** A child goes before its parent, so that an earlier request reaches the parent in time. */
  private Budget deepestPending() {
    Budget deepest = pending.getFirst();
    for (int i = 1; i < pending.size(); i++) {
      deepest = pending.get(i).depth > deepest.depth ? pending.get(i) : deepest;
    }
    return deepest;
  }

  private synchronized void notifyOrEnlist(Waiter waiter) {
    if (waiter.tryNotifyUnderLock()) {
      count--;
      return;
    } else if (lastToNotify == null) {
      firstToNotify = waiter;
    } else {
      lastToNotify.nextToNotify = waiter;
    }
    lastToNotify = waiter;
  }

  private void notifyFinished() {
    for (Waiter waiter = pollToNotify(); waiter != null; waiter = pollToNotify()) {
      waiter.notifyOutcome();
    }
  }

  private synchronized @Nullable Waiter pollToNotify() {
    Waiter waiter = firstToNotify;
    if (waiter != null) {
      firstToNotify = waiter.nextToNotify;
      lastToNotify = firstToNotify == null ? null : lastToNotify;
      waiter.nextToNotify = null;
      count--;
    }
    return waiter;
  }
}
