package io.arc4j.offheap;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Log;
import java.util.ArrayDeque;
import java.util.Deque;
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

    /** Takes the memory, or records why it never will. Otherwise returns the budget that is full. */
    abstract @Nullable Budget tryToFinish();

    /** Records a failure in place of the memory. */
    abstract void fail(Throwable failure);

    /** Passes on the outcome if that runs none of the user's code, and returns whether it did. */
    boolean tryTellUnderLock() {
      return false;
    }

    /** Passes on the outcome otherwise. */
    void tell() {}
  }

  // A line that is empty is removed, so that a budget which has been dropped is forgotten.
  private final Map<Budget, TreeSet<Waiter>> lines = new HashMap<>();
  private long tickets;
  private volatile int count;

  // Those that have finished and must be told, oldest first.
  private @Nullable Waiter firstToTell;
  private @Nullable Waiter lastToTell;

  boolean isEmpty() {
    return count == 0;
  }

  /** Puts a request in line, unless it can finish now. Returns true, and does not tell, if it did. */
  boolean finishOrJoin(Waiter waiter) {
    Headroom.require(Headroom.TO_START);
    serve(waiter.budget); // Those ahead may have come to need a different line.
    synchronized (this) {
      waiter.ticket = tickets++;
      count = count + 1;
      return advance(waiter);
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
      count = count - 1;
    }
    serve(waiter.budget);
    return line;
  }

  /** Serves those who can now have room, after some has been made in a budget and its ancestors. */
  void serve(Budget budget) {
    // A request that is being served may make room by undoing a charge, which no other has seen.
    if (count != 0 && !Thread.holdsLock(this)) {
      tell(serveLines(budget));
    }
  }

  private synchronized @Nullable Waiter serveLines(Budget from) {
    Headroom.require(Headroom.TO_CONTINUE);
    try {
      Deque<Budget> pending = new ArrayDeque<>();
      addPath(from, pending);
      for (Budget line = pending.poll(); line != null; line = pending.poll()) {
        serveFirst(line, pending);
      }
    } catch (OutOfMemoryError noRoom) {
      failAll(from, noRoom); // Or they could wait for a free that has already come.
    }
    Waiter finished = firstToTell;
    firstToTell = null;
    lastToTell = null;
    return finished;
  }

  private void serveFirst(Budget line, Deque<Budget> pending) {
    Waiter waiter = firstAt(line);
    if (waiter == null) {
      return;
    }
    if (advance(waiter)) {
      willTell(waiter);
    } else if (isAtOrAbove(requireNonNull(waiter.line), line)) {
      return; // It is still in the way of all who were behind it.
    }
    addPath(waiter.budget, pending);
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
    } catch (RuntimeException | Error failure) {
      waiter.fail(failure);
    }
    stepOut(waiter);
    count = count - 1;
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
      lines.computeIfAbsent(line, _ -> new TreeSet<>(comparingLong(it -> it.ticket))).add(waiter);
    }
  }

  private void stepOut(Waiter waiter) {
    TreeSet<Waiter> line = lines.get(waiter.line);
    if (line != null) {
      line.remove(waiter);
      if (line.isEmpty()) {
        lines.remove(waiter.line);
      }
    }
    waiter.line = null;
  }

  private void failAll(Budget from, OutOfMemoryError noRoom) {
    for (Budget budget = from; budget != null; budget = budget.parent) {
      for (Waiter waiter = firstAt(budget); waiter != null; waiter = firstAt(budget)) {
        waiter.fail(noRoom);
        stepOut(waiter);
        count = count - 1;
        willTell(waiter);
      }
    }
  }

  private @Nullable Waiter firstAt(Budget budget) {
    TreeSet<Waiter> line = lines.get(budget);
    return line == null ? null : line.first();
  }

  /** A child goes before its parent, so that an earlier request reaches the parent in time. */
  private void addPath(Budget from, Deque<Budget> pending) {
    for (Budget budget = from; budget != null; budget = budget.parent) {
      if (lines.containsKey(budget) && !pending.contains(budget)) {
        pending.addLast(budget);
      }
    }
  }

  private void willTell(Waiter waiter) {
    if (waiter.tryTellUnderLock()) {
      return;
    } else if (lastToTell == null) {
      firstToTell = waiter;
    } else {
      lastToTell.nextToTell = waiter;
    }
    lastToTell = waiter;
  }

  private static void tell(@Nullable Waiter first) {
    Waiter next;
    for (Waiter waiter = first; waiter != null; waiter = next) {
      next = waiter.nextToTell;
      waiter.nextToTell = null;
      try {
        waiter.tell();
      } catch (RuntimeException | Error failure) {
        Log.unclaimed(failure);
      }
    }
  }

  private static boolean isAtOrAbove(Budget candidate, Budget start) {
    Budget budget = start;
    while (budget != null && !budget.equals(candidate)) {
      budget = budget.parent;
    }
    return budget != null;
  }
}
