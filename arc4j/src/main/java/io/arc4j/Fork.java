package io.arc4j;

import io.arc4j.internal.Cancellable;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** The thread of a scope's task, and its place in that scope's order. */
final class Fork<R extends @Nullable Object> extends Cancellable {
  final ForkOutcome<R> outcome;

  // The stack that this is in. Transient tells a leak report that the fork does not own it.
  final transient Object stack;

  // What the teardown closes right after this fork, the fork that comes after that, and whether
  // the teardown has passed this one. The stack's monitor guards all three.
  Resources below = new Resources();
  @Nullable Fork<?> older;
  boolean isPassed;

  // The next fork to interrupt, for the thread that marked this one as cancelled.
  transient @Nullable Fork<?> nextToInterrupt;

  // Its scope was cancelled before it started, so no other thread will interrupt it.
  boolean startsInterrupted;

  // The task itself ran the teardown, so there is none left to come.
  private boolean outlivesScope;

  Fork(Callable<R> task, Object stack) {
    this.outcome = new ForkOutcome<>(task, this);
    this.stack = stack;
  }

  @Override
  protected void run() {
    if (startsInterrupted) {
      interrupt();
    }
    outcome.runTask();
    if (outlivesScope) {
      try {
        Results.discard(outcome.takeUnfetched());
      } catch (RuntimeException | Error failure) {
        Log.unclaimed(failure);
      }
    }
  }

  boolean isCurrentThread() {
    return thread.equals(Thread.currentThread());
  }

  /** Whether the thread has ended, and has left nothing for the teardown to close or throw. */
  boolean isSpent() {
    return !thread.isAlive() && outcome.isSettled();
  }

  /** Waits for the thread to end, through any interrupt. The thread does not wait for itself. */
  @SuppressWarnings("ThreadPriorityCheck") // There is no other way to wait without memory.
  void awaitEnd(Runnable onInterrupt) {
    if (isCurrentThread()) {
      outlivesScope = true;
      return;
    }
    InterruptedException interruption = null;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interruption = e;
        onInterrupt.run();
      } catch (OutOfMemoryError noRoomToWait) {
        Thread.yield();
      }
    }
    Interrupts.restore(Interrupts.NONE, interruption);
  }
}
