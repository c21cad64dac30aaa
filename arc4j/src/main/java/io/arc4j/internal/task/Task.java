package io.arc4j.internal.task;

import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Use;
import io.arc4j.internal.Envelope;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A function that borrows from an owner on an executor, and its future. The owner is closed once:
 * when the function ends, when the executor refuses or drops it, or when the future ends before it
 * starts.
 */
public class Task<A, R extends @Nullable Object> extends OwnFuture<R> {
  // Leaks in the task are its submitter's, whichever thread it runs on.
  @NotOwned final @Nullable Object account = Tracking.account();

  // Set by start(). Whoever takes the body out, to run it or not, gets the other two as well.
  private final AtomicReference<@Nullable Use<? super A, ? extends R, ?>> body =
      new AtomicReference<>();
  private @Nullable AutoCloseable owner;
  @NotOwned private @Nullable A argument;

  /** Takes the owner, which keeps the argument alive. Every failure goes to the future. */
  public final void start(
      Executor executor,
      @Consumed AutoCloseable owner,
      A argument,
      Use<? super A, ? extends R, ?> function) {
    this.owner = owner;
    this.argument = argument;
    body.set(function);
    Throwable refusal;
    try {
      // For completions from outside, such as orTimeout's, and those that have come already.
      var unused = whenComplete((result, failure) -> withdraw());
      refusal = isDone() ? null : new Envelope(new Job()).sendTo(executor);
    } catch (OutOfMemoryError noRoom) {
      refusal = noRoom;
    }
    if (refusal != null) {
      failUnstarted(refusal);
    }
  }

  private void run() {
    if (isDone()) {
      withdraw(); // Whoever completed it may still be running other dependents.
    }
    Use<? super A, ? extends R, ?> function = body.getAndSet(null);
    if (function == null) {
      return;
    }
    A borrowed = requireNonNull(argument);
    AutoCloseable held = takeOwner();
    Object previous = account;
    try {
      R result;
      Trampoline deepened = Trampoline.allowDeeper();
      try {

        previous = Tracking.switchAccount(account);
        result = function.apply(borrowed);
        Results.refuseIfConfined(result, "the result of a task");
      } catch (Throwable failure) {
        Trampoline.restore(deepened);
        Outcomes.fail(this, failure, held);
        // The thread may be the submitter's, whose interrupt this was.
        Interrupts.restore(Interrupts.NONE, failure);
        return;
      }
      Trampoline.restore(deepened);
      Outcomes.succeed(this, result, held);
    } finally {
      Tracking.switchAccount(previous);
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    withdraw(); // Not left to whenComplete, which a thread that waits in get() may run instead.
    return super.cancel(mayInterruptIfRunning);
  }

  private void withdraw() {
    if (body.getAndSet(null) != null) {
      Outcomes.closeOrLog(takeOwner()); // A throw would end a loop that cancels the other tasks.
    }
  }

  private AutoCloseable takeOwner() {
    AutoCloseable taken = requireNonNull(owner);
    owner = null;
    argument = null;
    return taken;
  }

  private void failUnstarted(Throwable reason) {
    if (body.getAndSet(null) != null) {
      Outcomes.fail(this, reason, takeOwner());
    }
  }

  /** Not the future itself, which its holder could then cast and run. */
  private final class Job implements Envelope.Job {
    @Override
    public void run() {
      Task.this.run();
    }

    @Override
    public void drop(RuntimeException reason) {
      if (reason instanceof CancellationException) {
        cancel(/* mayInterruptIfRunning= */ false);
      } else {
        failUnstarted(reason);
      }
    }
  }
}
