package io.arc4j.internal.scope;

import io.arc4j.DeinitException;
import io.arc4j.internal.Cancellable;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.owner.Results;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileLockInterruptionException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A fork's future. It decides who gets the result or the failure: a caller, or the scope. */
final class ForkOutcome<R extends @Nullable Object> extends FutureTask<R> {
  private static final int MAX_CAUSES = 32; // A chain of causes may be a loop.

  @NotOwned private final Cancellable fork;

  // Set by whoever takes the outcome.
  private final AtomicBoolean taken = new AtomicBoolean();

  // get() shares this lock and the teardown takes it alone, once the task is over. So a caller that
  // was already waiting gets the outcome, whichever of the two wakes first.
  private final StampedLock fetching = new StampedLock();

  // The outcome, which FutureTask drops once cancelled. The fork's thread writes these before it
  // completes the future, and before it ends.
  private @Nullable R result;
  private @Nullable Throwable failure;
  private boolean endedByInterruption;

  ForkOutcome(Callable<R> task, Cancellable fork) {
    super(task);
    this.fork = fork;
  }

  void runTask() {
    super.run();
  }

  /** Only the fork's own thread runs the task, whatever its future is cast to. */
  @Override
  public void run() {}

  /** Whether a fork that has ended leaves the scope nothing to close or throw. */
  boolean isSettled() {
    return taken.get() || (Results.ownerIn(result) == null && failures().isEmpty());
  }

  /**
   * Takes the outcome of a task that has ended, unless a caller has fetched it. Returns a result
   * that must be closed, or throws a failure, unchecked.
   */
  @Nullable AutoCloseable takeUnfetched() {
    fetching.unlockWrite(fetching.writeLock());
    if (taken.getAndSet(true)) {
      return null;
    } else if (failure == null) {
      return Results.ownerIn(result);
    }
    Throwable first = null;
    for (Throwable each : failures()) {
      first =
          Suppression.first(
              first,
              Suppression.isUnchecked(each)
                  ? each
                  : new DeinitException("A fork failed, and nobody fetched its future.", each));
    }
    Suppression.throwIfAny(first);
    return null;
  }

  @Override
  protected void set(R result) {
    try {
      Results.refuseIfConfined(result, "the result of a fork");
    } catch (RuntimeException | Error refusal) {
      setException(refusal);
      return;
    }
    this.result = result;
    super.set(result);
  }

  @Override
  protected void setException(Throwable failure) {
    this.failure = failure;
    try {
      endedByInterruption =
          fork.isCancelled() && causesOf(failure).anyMatch(ForkOutcome::isInterruption);
    } finally {
      super.setException(failure);
    }
  }

  /** The scope's own interrupt is no failure. A clean-up that failed on the way out of it is. */
  private List<Throwable> failures() {
    if (failure == null) {
      return List.of();
    }
    return endedByInterruption
        ? causesOf(failure).flatMap(cause -> Stream.of(cause.getSuppressed())).toList()
        : List.of(failure);
  }

  private static Stream<Throwable> causesOf(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(MAX_CAUSES)
        .distinct();
  }

  private static boolean isInterruption(Throwable failure) {
    return failure instanceof InterruptedException
        || (failure instanceof InterruptedIOException
            && !(failure instanceof SocketTimeoutException))
        || failure instanceof ClosedByInterruptException
        || failure instanceof FileLockInterruptionException
        // How a virtual thread's socket call ends when it is interrupted.
        || (failure instanceof SocketException && Thread.currentThread().isInterrupted());
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = super.cancel(/* mayInterruptIfRunning= */ false);
    if (cancelled && mayInterruptIfRunning) {
      fork.markCancelled();
      fork.interrupt();
    }
    return cancelled;
  }

  @Override
  public R get() throws InterruptedException, ExecutionException {
    try {
      return get(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new AssertionError("292 years have passed", e);
    }
  }

  @Override
  public R get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    Headroom.require(); // A lock that stayed held would block the teardown.
    Trampoline.catchUp();
    long stamp = fetching.readLock();
    try {
      return fetched(super.get(timeout, unit));
    } catch (ExecutionException failure) {
      throw fetched(failure);
    } finally {
      fetching.unlockRead(stamp);
    }
  }

  // From Java 19 on these two override FutureTask's, which would not count as fetching.

  @SuppressWarnings({"MissingOverride", "NullAway"}) // The result is null only if R allows that.
  public R resultNow() {
    requireOutcome(/* failed= */ false, "Task completed with exception");
    return fetched(result);
  }

  @SuppressWarnings("MissingOverride")
  public Throwable exceptionNow() {
    requireOutcome(/* failed= */ true, "Task completed with a result");
    return fetched(Objects.requireNonNull(failure));
  }

  private void requireOutcome(boolean failed, String otherwise) {
    if (!isDone()) {
      throw new IllegalStateException("Task has not completed");
    } else if (isCancelled()) {
      throw new IllegalStateException("Task was cancelled");
    } else if (failed != (failure != null)) {
      throw new IllegalStateException(otherwise);
    }
  }

  private <O extends @Nullable Object> O fetched(O outcome) {
    taken.set(true);
    return outcome;
  }
}
