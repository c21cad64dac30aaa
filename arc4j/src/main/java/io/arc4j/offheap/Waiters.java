package io.arc4j.offheap;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Trampoline;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The requests that wait for room in one tree of budgets, and the order in which they get it. */
final class Waiters {
  /*
   * A request needs room in each budget from its own up to the root. It stands in the line of the
   * first of those that has no room for it, or that has an earlier request in line. So nobody passes
   * an earlier request at a budget where that one is stuck, and a request that is stuck in a full
   * child stands in nobody else's way. A free looks only at the lines of the budgets that it refunds.
   *
   * A new request writes `count` and then looks for room. A free makes room and then reads `count`.
   * All of those are volatile or atomic, so one of the two serves the request.
   * Test: PoolRaces.WaitAgainstFree.
   *
   * This object's monitor guards the lines. The user's executors are called outside it.
   */

  /** One request. */
  abstract static class Waiter {
    final Budget budget;
    final long bytes;

    private long ticket;
    private @Nullable Budget line;
    private @Nullable Waiter nextToTell;

    Waiter(Budget budget, long bytes) {
      this.budget = budget;
      this.bytes = bytes;
    }

    /**
     * Takes the memory, or records why it never will. Otherwise returns the budget that is full.
     */
    abstract @Nullable Budget tryToFinish();

    /** Records a failure in place of the memory. */
    abstract void fail(Throwable failure);

    /** Passes on the outcome if that runs none of the user's code, and returns whether it did. */
    boolean tryTellUnderLock() {
      return false;
    }

    /** Passes on the outcome otherwise. It does not throw. */
    void tell() {}
  }

  // A line that is empty is removed, so that a budget which has been dropped is forgotten.
  private final Map<Budget, TreeSet<Waiter>> lines = new HashMap<>();
  private long tickets;

  // The lines whose first request may be able to move. It always has room for every line, so that a
  // free allocates nothing for it.
  private final ArrayList<Budget> pending = new ArrayList<>();

  // The requests that have finished and must be told, oldest first. Any thread may tell the next.
  // So they are told in order, and a callback that waits for room first tells those after it.
  private @Nullable Waiter firstToTell;
  private @Nullable Waiter lastToTell;

  // How many are in a line or are yet to be told.
  private volatile int count;

  boolean isEmpty() {
    return count == 0;
  }

  /**
   * Puts a request in line, unless it can finish now. Returns true, and does not tell, if it did.
   */
  boolean finishOrJoin(Waiter waiter) {
    Headroom.require(Headroom.TO_START);
    serve(waiter.budget);
    synchronized (this) {
      waiter.ticket = tickets++;
      count++;
      boolean isInLine = false;
      try {
        isInLine = !advance(waiter);
        return !isInLine;
      } finally {
        count -= isInLine ? 0 : 1;
      }
    }
  }

  /** Takes a request out of line. Returns where it stood, or null if it has finished. */
  @Nullable Budget leave(Waiter waiter) {
    Budget line;
    synchronized (this) {
      line = waiter.line;
      if (line == null) {
        return null;
      }
      Headroom.require(Headroom.TO_CONTINUE);
      stepOut(waiter);
      count--;
      addPath(waiter.budget); // Now, or another free could let a later request pass those behind.
    }
    serve(waiter.budget);
    return line;
  }

  /**
   * Serves those who can move, after a change to a budget and its ancestors. If the stack
   * overflows, they stay in line, and the next call serves them.
   */
  void serve(Budget budget) {
    // A request that is being served may make room by undoing a charge, which no other has seen.
    if (count != 0 && !Thread.holdsLock(this) && serveLines(budget)) {
      Trampoline.run((waiters, _) -> waiters.tellAll(), this, /* failure= */ null);
    }
  }

  /** Returns whether there are requests to tell. */
  private synchronized boolean serveLines(Budget from) {
    Headroom.require(Headroom.TO_START);
    addPath(from);
    while (!pending.isEmpty()) {
      Budget line = deepestPending();
      Waiter waiter = requireNonNull(firstAt(line));
      boolean hasFinished = advance(waiter);
      pending.remove(line);
      if (hasFinished) {
        willTell(waiter);
      }
      // If it has only moved up, it is still in the way of all who were behind it.
      if (hasFinished || requireNonNull(waiter.line).depth > line.depth) {
        addPath(waiter.budget);
      }
    }
    return firstToTell != null;
  }

  /** Finishes a request and returns true, or else puts it in the line where it is stuck. */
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
      if ((first != null && first.ticket < waiter.ticket) || !budget.hasRoom(waiter.bytes)) {
        return budget;
      }
    }
    return null;
  }

  private void moveTo(Budget line, Waiter waiter) {
    if (!line.equals(waiter.line)) {
      stepOut(waiter);
      waiter.line = line;
      pending.ensureCapacity(lines.size() + 1);
      lines.computeIfAbsent(line, _ -> new TreeSet<>(comparingLong(it -> it.ticket))).add(waiter);
    }
  }

  private void stepOut(Waiter waiter) {
    TreeSet<Waiter> line = lines.get(waiter.line);
    if (line != null) {
      line.remove(waiter);
      if (line.isEmpty()) {
        lines.remove(waiter.line);
        pending.remove(waiter.line);
      }
    }
    waiter.line = null;
  }

  private @Nullable Waiter firstAt(Budget budget) {
    TreeSet<Waiter> line = lines.get(budget);
    return line == null ? null : line.first();
  }

  private void addPath(Budget from) {
    for (Budget budget = from; budget != null; budget = budget.parent) {
      if (lines.containsKey(budget) && !pending.contains(budget)) {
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

  private synchronized void willTell(Waiter waiter) {
    if (waiter.tryTellUnderLock()) {
      count--;
      return;
    } else if (lastToTell == null) {
      firstToTell = waiter;
    } else {
      lastToTell.nextToTell = waiter;
    }
    lastToTell = waiter;
  }

  private void tellAll() {
    for (Waiter waiter = pollToTell(); waiter != null; waiter = pollToTell()) {
      waiter.tell();
    }
  }

  private synchronized @Nullable Waiter pollToTell() {
    Waiter waiter = firstToTell;
    if (waiter != null) {
      firstToTell = waiter.nextToTell;
      lastToTell = firstToTell == null ? null : lastToTell;
      waiter.nextToTell = null;
      count--;
    }
    return waiter;
  }
}
