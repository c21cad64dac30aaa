package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Passes handles to executors and futures, so that rejection and cancellation leak nothing.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "handoff"}
 */
public final class Handoff {
  private Handoff() {}

  /**
   * Runs a task on a handle's value, and closes the handle exactly once: when the task ends, when
   * the executor rejects it, or when the future is cancelled or completed before it starts.
   *
   * <p>The handle is closed before the task's outcome reaches the future, which fails if the task
   * is rejected, or throws, or runs a deinit that throws. Cancelling does not interrupt a task that
   * has started. If the future cannot take the outcome, a result that is an {@link Owner} is
   * closed, and a failure goes to the {@link System.Logger} named {@code io.arc4j}.
   *
   * <p>The {@code Runnable} that the executor gets is the future itself, so cancel those that
   * {@code shutdownNow()} returns. Where an executor drops tasks silently, or returns wrappers of
   * its own, cancel the future that this method returned.
   *
   * @param executor runs the task
   * @param handle the task's owner of the value
   * @param task borrows the value
   * @param <T> the type of the value
   * @param <R> the type of the result
   * @return the task's outcome
   */
  public static <T, R extends @Nullable Object> CompletableFuture<R> submit(
      Executor executor, @Consumed Strong<T> handle, Use<? super T, ? extends R, ?> task) {
    Strong<T> moved = requireNonNull(handle, "handle").take();
    Task<T, R> future;
    try {
      Headroom.require(Headroom.TO_CONTINUE);
      requireNonNull(executor, "executor");
      future = new Task<>(moved, requireNonNull(task, "task"));
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    future.startOn(executor);
    return future;
  }

  /**
   * Completes a future with a handle, or closes the handle if the future will not take it.
   *
   * <p>A future that has taken a handle can no longer be cancelled. So a consumer that gives up,
   * and whose {@code cancel} returns false, must still fetch the handle and close it.
   *
   * @param future the future
   * @param result the handle
   * @param <T> the type of the value
   * @return whether the future took the handle
   */
  public static <T> boolean complete(
      CompletableFuture<? super Strong<T>> future, @Consumed Strong<T> result) {
    Strong<T> moved = requireNonNull(result, "result").take();
    try {
      if (requireNonNull(future, "future").complete(moved)) {
        return true;
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    moved.close();
    return false;
  }

  private static final class Task<T, R extends @Nullable Object> extends CompletableFuture<R>
      implements RunnableFuture<R> {
    private final Strong<T> handle;

    // Leaks in the task are its submitter's, whichever thread it runs on.
    private final transient @Nullable Object account = Tracking.account();

    // Whoever takes the body out, to run it or not, closes the handle.
    private final AtomicReference<@Nullable Use<? super T, ? extends R, ?>> body;

    Task(Strong<T> handle, Use<? super T, ? extends R, ?> body) {
      this.handle = handle;
      this.body = new AtomicReference<>(body);
    }

    void startOn(Executor executor) {
      try {
        // For completions from outside, such as orTimeout's.
        var unused = whenComplete((result, failure) -> withdraw());
        executor.execute(this);
      } catch (Throwable rejection) {
        if (body.getAndSet(null) == null) {
          Log.unclaimed(rejection);
        } else {
          fail(rejection, /* result= */ null);
        }
      }
    }

    @Override
    public void run() {
      if (isDone()) {
        withdraw(); // Whoever completed it may still be running other dependents.
      }
      Use<? super T, ? extends R, ?> task = body.getAndSet(null);
      if (task == null) {
        return;
      }
      Object previous = Tracking.switchAccount(account);
      R result = null;
      try {
        result = task.apply(handle.get());
        handle.close();
        if (!complete(result)) {
          Results.discard(result);
        }
      } catch (Throwable failure) {
        fail(failure, result);
        // The thread may be the submitter's, whose interrupt this was.
        Interrupts.restore(Interrupts.NONE, failure);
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
        try {
          handle.close();
        } catch (Throwable failure) {
          Log.unclaimed(failure); // If thrown, it would end a loop that cancels the other tasks.
        }
      }
    }

    private void fail(Throwable failure, @Nullable R result) {
      CleanUp.reject(handle, failure);
      Results.discardAfter(failure, result);
      if (!completeExceptionally(failure)) {
        Log.unclaimed(failure);
      }
    }
  }
}
