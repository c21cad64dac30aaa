package io.arc4j.internal.scope;

import io.arc4j.internal.Cancellable;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.owner.Results;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** The thread of a scope's task, and its place in that scope's order. */
public final class Fork<R extends @Nullable Object> extends Cancellable {
  private static volatile boolean isLinked;

  final ForkOutcome<R> outcome;

  @NotOwned final ScopeStack stack;

  // What the teardown closes right after this fork, the fork that comes after that, and whether
  // the teardown has passed this one. The stack's monitor guards all three.
  Resources below = new Resources();
  @Nullable Fork<?> older;
  boolean isPassed;

  // The next fork to interrupt, for the thread that marked this one as cancelled.
  @NotOwned @Nullable Fork<?> nextToInterrupt;

  // Its scope was cancelled before it started, so no other thread will interrupt it.
  boolean startsInterrupted;

  // The task itself ran the teardown, so there is none left to come.
  private boolean outlivesScope;

  private Fork(Callable<R> task, ScopeStack stack) {
    this.outcome = new ForkOutcome<>(task, this);
    this.stack = stack;
  }

  /** Returns a fork that has not started, if the stack has room to start and record it. */
  public static <R extends @Nullable Object> Fork<R> of(Callable<R> task, ScopeStack stack) {
    if (!isLinked) {
      link(stack);
    }
    Headroom.require();
    return new Fork<>(task, stack);
  }

  public Future<R> future() {
    return outcome;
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
  boolean isFinished() {
    return !thread.isAlive() && outcome.isSettled();
  }

  /** Waits for the thread to end, unless it is this one. An interrupt cancels the scope. */
  @SuppressWarnings("ThreadPriorityCheck") // There is no other way to wait without memory.
  void awaitEnd() {
    if (isCurrentThread()) {
      outlivesScope = true;
      return;
    }
    Trampoline.catchUp();
    InterruptedException interruption = null;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interruption = e;
        stack.cancel();
      } catch (OutOfMemoryError noRoomToWait) {
        Thread.yield();
      }
    }
    Interrupts.restore(Interrupts.NONE, interruption);
  }

  /**
   * Initialises the JDK's classes for threads and futures while there is stack, and links a fork's
   * teardown while there is heap. The fork that it uses never starts.
   */
  private static void link(ScopeStack stack) {
    Headroom.requireToInitialize();
    var unstarted = new Fork<>(Object::new, stack);
    unstarted.awaitEnd();
    Results.discard(unstarted.outcome.takeUnfetched());
    isLinked = true;
  }
}
