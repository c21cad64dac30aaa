package io.arc4j;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.task.Gathering;
import io.arc4j.internal.task.Outcomes;
import io.arc4j.internal.task.Task;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Passes owners to executors and futures, so that rejection and cancellation leak nothing.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "handoff"}
 *
 * <p>The JDK's own stages know nothing of owners. If one of {@code thenApply}, {@code thenCompose}
 * or {@code thenCombine} is cancelled or fails, it drops the results that it was waiting for. So
 * wherever a result is an {@link Owner}, go on with {@link #then} or {@link #thenAll}, and end with
 * {@link #await} or {@link #abandon}. Then each owner is closed once or delivered once, however
 * success, failure, rejection, time-out and cancellation fall. Give each future only one such use.
 */
public final class Handoff {

  private Handoff() {}

  /**
   * Runs a task on a handle's value, and closes the handle exactly once: when the task ends, when
   * the executor refuses or drops it, or when the future is cancelled or completed before it
   * starts.
   *
   * <p>The handle is closed before the task's outcome reaches the future, which fails if the task
   * is rejected, or throws, or runs a deinit that throws. Cancelling does not interrupt a task that
   * has started. If the future cannot take the outcome, a result that is an {@link Owner} is
   * closed, and a failure goes to the {@link System.Logger} named {@code io.arc4j}.
   *
   * <p>If the executor drops the task, as {@code shutdownNow()} or a {@code DiscardPolicy} does,
   * the future fails too. That happens at once if the executor cancels the task, and otherwise once
   * the collector finds that it can never run. The executor's {@code Runnable} is a {@code Future}
   * of its own, and cancelling that drops the task.
   *
   * <p>A result that only the task's thread could close is closed there, and the future fails with
   * {@link IllegalArgumentException}.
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
    Strong<T> moved = Consuming.take(requireNonNull(handle, "handle"));
    return start(executor, moved, moved.object.ownedValue(), task);
  }

  /**
   * Runs a task that borrows an owner, and closes the owner exactly once, as {@link #submit} closes
   * a handle. The task borrows the owner itself, so it can retain, slice or view it.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "lend"}
   *
   * @param executor runs the task
   * @param owner is closed when the task has ended, or will never run
   * @param task borrows the owner
   * @param <O> the type of the owner
   * @param <R> the type of the result
   * @return the task's outcome
   * @throws IllegalArgumentException if only this thread can close the owner
   */
  public static <O extends Owner, R extends @Nullable Object> CompletableFuture<R> lend(
      Executor executor, @Consumed O owner, Use<? super O, ? extends R, ?> task) {
    O taken = take(owner, "lent to a task");
    return start(executor, taken, taken, task);
  }

  /**
   * Takes over the owner that a stage gives, {@linkplain #lend lends} it to a step, and closes it.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "then"}
   *
   * <p>If the stage fails, or gives null, the step does not run and the returned future fails. If
   * the returned future is cancelled or completed from outside, as by {@code orTimeout}, the stage
   * is {@linkplain #abandon abandoned}. It is abandoned if this method throws, too.
   *
   * @param stage gives the owner, which nothing else may take
   * @param executor runs the step
   * @param step borrows the owner
   * @param <O> the type of the owner
   * @param <R> the type of the result
   * @return the step's outcome
   */
  public static <O extends Owner, R extends @Nullable Object> CompletableFuture<R> then(
      CompletableFuture<O> stage, Executor executor, Use<? super O, ? extends R, ?> step) {
    requireNonNull(stage, "stage");
    List<CompletableFuture<O>> stages;
    Use<List<O>, R, Throwable> onTheOne;
    try {
      requireNonNull(step, "step");
      stages = List.of(stage);
      onTheOne = owners -> step.apply(owners.get(0));
    } catch (RuntimeException | Error failure) {
      abandon(stage);
      throw failure;
    }
    return thenAll(stages, executor, onTheOne);
  }

  /**
   * Takes over the owners that several stages give, lends them to a step, and closes them. It is
   * {@link #then} for a list. The first failure fails the returned future at once, and abandons the
   * other stages.
   *
   * @param stages each gives an owner, which nothing else may take; there may be none
   * @param executor runs the step
   * @param step borrows the owners, in the order of their stages. The last is closed first.
   * @param <O> the type of the owners
   * @param <R> the type of the result
   * @return the step's outcome
   */
  public static <O extends Owner, R extends @Nullable Object> CompletableFuture<R> thenAll(
      List<CompletableFuture<O>> stages,
      Executor executor,
      Use<? super List<O>, ? extends R, ?> step) {
    requireNonNull(stages, "stages");
    Gathering<O, R> future = null;
    int taken = 0;
    try {
      Headroom.require(); // Or the future might never end.
      List<CompletableFuture<O>> copy = List.copyOf(stages);
      future =
          new Gathering<>(copy, requireNonNull(executor, "executor"), requireNonNull(step, "step"));
      for (; taken < copy.size(); taken++) {
        future.takeOver(taken, copy.get(taken));
      }
      future.startIfComplete();
      return future;
    } catch (RuntimeException | Error failure) {
      if (future != null) {
        future.cancel(/* mayInterruptIfRunning= */ false);
      }
      for (; taken < stages.size(); taken++) {
        if (stages.get(taken) != null) {
          abandon(stages.get(taken));
        }
      }
      throw failure;
    }
  }

  /**
   * Keeps an owner open for as long as an asynchronous operation uses it.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "during"}
   *
   * <p>The owner is closed on the thread that ends the operation's stage, before the outcome
   * reaches the returned future. Cancelling that future neither stops the operation nor closes the
   * owner early. A result that comes afterwards is closed, if it is an owner. Do not cancel the
   * operation's own stage or give it a time-out, since it would then end before the operation does.
   *
   * @param owner is closed when the stage has ended, or if {@code start} throws
   * @param start borrows the owner, starts the operation on this thread, and returns its stage
   * @param <O> the type of the owner
   * @param <R> the type of the result
   * @return the stage's outcome, or the failure of {@code start}
   * @throws IllegalArgumentException if only this thread can close the owner
   */
  public static <O extends Owner, R extends @Nullable Object> CompletableFuture<R> during(
      @Consumed O owner, Use<? super O, ? extends CompletionStage<R>, ?> start) {
    O taken = take(owner, "kept open for an asynchronous operation");
    OwnFuture<R> future;
    BiConsumer<R, @Nullable Throwable> end;
    try {
      Headroom.require();
      requireNonNull(start, "start");
      future = new OwnFuture<>();
      BiConsumer<R, @Nullable Throwable> finish =
          (result, failure) -> {
            if (failure == null) {
              Outcomes.succeed(future, result, taken);
            } else {
              Outcomes.fail(future, Outcomes.downstreamOf(failure), taken);
            }
          };
      end = (result, failure) -> Trampoline.run(finish, result, failure);
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(taken, failure);
      throw failure;
    }
    CompletionStage<R> operation;
    try {
      operation = Misuse.requireResult(start.apply(taken), "start");
    } catch (Throwable failure) {
      Outcomes.fail(future, failure, taken);
      Interrupts.restore(Interrupts.NONE, failure);
      return future;
    }
    try {
      var unused = operation.whenComplete(end);
    } catch (OutOfMemoryError noRoom) {
      // Unless the operation is over, it may be using the owner, which must then stay open.
      if (operation instanceof Future<?> started && started.isDone()) {
        CleanUp.reject(taken, noRoom);
      }
      throw noRoom;
    }
    return future;
  }

  /**
   * Gives up on a future, and closes the {@link Owner} that it holds or will hold. A failure of
   * that close is logged.
   *
   * <p>A future that came from this library is also cancelled, so work that has not started never
   * will. Any other is left to complete, because its producer would drop a result that came after a
   * cancel.
   *
   * @param future a future whose result nothing else has taken, or will take
   */
  public static void abandon(CompletableFuture<?> future) {
    if (requireNonNull(future, "future") instanceof OwnFuture) {
      future.cancel(/* mayInterruptIfRunning= */ false);
    }
    if (!future.isDone()) {
      var unused = future.thenAccept(result -> Outcomes.closeOrLog(Results.ownerIn(result)));
    } else if (!future.isCompletedExceptionally()) {
      Outcomes.closeOrLog(Results.ownerIn(future.join())); // This way needs no memory.
    }
  }

  /**
   * Waits for a future's result. If the time runs out or this thread is interrupted, {@linkplain
   * #abandon abandons} the future, so that a late result is closed. A future from {@link
   * Strong#whenFreed} is left as it was.
   *
   * @param future the future
   * @param timeout how long to wait; zero or less only looks
   * @param <R> the type of the result
   * @return the result, which the caller now owns
   * @throws InterruptedException if this thread is interrupted while it waits
   * @throws ExecutionException if the future has failed
   * @throws TimeoutException if the time ran out
   * @throws java.util.concurrent.CancellationException if the future has been cancelled
   */
  public static <R extends @Nullable Object> R await(CompletableFuture<R> future, Duration timeout)
      throws InterruptedException, ExecutionException, TimeoutException {
    requireNonNull(future, "future");
    try {
      Trampoline.catchUp();
      return future.get(NANOSECONDS.convert(requireNonNull(timeout, "timeout")), NANOSECONDS);
    } catch (InterruptedException | TimeoutException | RuntimeException | Error failure) {
      if (!(future instanceof OwnFuture.Notice)) {
        abandon(future);
      }
      throw failure;
    }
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
    Strong<T> moved = Consuming.take(requireNonNull(result, "result"));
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

  private static <O extends Owner> O take(@Consumed O owner, String where) {
    O taken = Consuming.take(requireNonNull(owner, "owner"));
    Results.refuseIfConfined(taken, where);
    return taken;
  }

  private static <A, R extends @Nullable Object> CompletableFuture<R> start(
      Executor executor, @Consumed Owner owner, A argument, Use<? super A, ? extends R, ?> task) {
    Task<A, R> future;
    try {
      requireNonNull(executor, "executor");
      requireNonNull(task, "task");
      future = new Task<>();
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(owner, failure);
      throw failure;
    }
    future.start(executor, owner, argument, task);
    return future;
  }
}
