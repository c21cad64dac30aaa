package io.arc4j.internal.dropin;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.task.Task;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.AbstractExecutorService;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link DropIn} the shape of an ExecutorService. It runs its tasks on the real one, and
 * has a life cycle of its own, which concerns only those tasks.
 */
class DropInExecutor<E extends ExecutorService> extends AbstractExecutorService
    implements DropIn.Shaped {
  final DropIn<E> owner;
  final Submissions<E> submissions;

  DropInExecutor(DropIn<E> owner) {
    this.owner = owner;
    this.submissions = new Submissions<>(owner);
  }

  @Override
  public final DropIn<?> owner() {
    return owner;
  }

  @Override
  public final void execute(Runnable work) {
    Submissions<E>.Task task = submissions.new Task(requireNonNull(work), /* repeats= */ false);
    submissions.submit(task, Executor::execute);
    if (work instanceof Submitted<?> future) {
      future.whenDone(task::withdraw); // Nobody must wait for the turn of a task that is cancelled.
    }
  }

  @Override
  protected final <V> RunnableFuture<V> newTaskFor(Callable<V> work) {
    return new Submitted<>(work);
  }

  @Override
  protected final <V> RunnableFuture<V> newTaskFor(Runnable work, V result) {
    return new Submitted<>(Executors.callable(work, result));
  }

  @Override
  public void shutdown() {
    var unused = submissions.shutDown();
  }

  @Override
  public final List<Runnable> shutdownNow() {
    return stop(endsItsFutures(owner.object.peekValue()));
  }

  @Override
  public final boolean isShutdown() {
    return submissions.isShutDown();
  }

  @Override
  public final boolean isTerminated() {
    return submissions.isTerminated();
  }

  @Override
  public final boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
    return submissions.await(timeout, requireNonNull(unit));
  }

  /**
   * As the JDK's own does, it waits for the tasks, and stops them if this thread is interrupted.
   */
  @Override
  public final void close() {
    submissions.expectCloser();
    shutdown();
    Trampoline.catchUp();
    InterruptedException interruption = null;
    while (!isTerminated()) {
      try {
        var unused = awaitTermination(1, TimeUnit.DAYS);
      } catch (InterruptedException e) {
        interruption = e;
        submissions.hurry();
        var unused = stop(/* cancelsFutures= */ true);
      }
    }
    Interrupts.restore(Interrupts.NONE, interruption);
    Suppression.throwIfAny(submissions.takeFailure());
  }

  @Override
  public final String toString() {
    return owner.describe();
  }

  /** Ends a task that has not started, and that shutdownNow() returns. */
  void withdraw(Submissions<E>.Task task) {
    task.withdraw();
  }

  /** Stops this owner's tasks. Returns those that have not started, and are not cancelled. */
  private List<Runnable> stop(boolean cancelsFutures) {
    List<Runnable> unstarted = new ArrayList<>();
    for (Submissions<E>.Task task : submissions.shutDownNow()) {
      if (cancelsFutures && task.work instanceof Future) {
        task.cancelFuture();
      } else {
        unstarted.add(task.work);
      }
      withdraw(task);
    }
    submissions.terminateIfIdle();
    return unstarted;
  }

  /**
   * The shutdownNow() of these two of the JDK's leaves no future waiting, and callers rely on that.
   */
  private static boolean endsItsFutures(@Nullable ExecutorService real) {
    return real instanceof ForkJoinPool
        || (real != null
            && real.getClass().getName().equals("java.util.concurrent.ThreadPerTaskExecutor"));
  }
}
