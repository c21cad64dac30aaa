package io.arc4j.internal.dropin;

import io.arc4j.internal.Background;
import io.arc4j.internal.Collected;
import io.arc4j.internal.Log;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that have come through one executor's drop-in and have not ended. Once it is shut down
 * and none is left, it gives up the drop-in's count.
 */
final class Submissions<E extends ExecutorService> {
  /** One task. The monitor of the Submissions guards its fields. */
  final class Task {
    final Runnable work;

    /** A repeating task stays listed between its runs. */
    private final boolean repeats;

    private @Nullable Thread runner;
    // The thread that is passing it to the real executor, which may run it there and then.
    private @Nullable Thread submitter;
    private boolean isInterrupted;
    private boolean isWithdrawn;
    private @Nullable Runnable stopWatching;

    Task(Runnable work, boolean repeats) {
      this.work = work;
      this.repeats = repeats;
    }

    /** Makes sure that it does not start again. If it is running, it ends when that run does. */
    void withdraw() {
      synchronized (Submissions.this) {
        isWithdrawn = true;
        if (runner != null) {
          return;
        }
      }
      end(this);
    }

    private void run() {
      synchronized (Submissions.this) {
        if (isWithdrawn) {
          return;
        }
        runner = Thread.currentThread();
      }
      try {
        work.run();
      } finally {
        if (endRun()) {
          if (repeats) {
            cancelFuture();
          }
          end(this);
        }
      }
    }

    /** Returns true if there will be no other. */
    private boolean endRun() {
      synchronized (Submissions.this) {
        runner = null;
        if (isInterrupted) {
          Thread.interrupted(); // The thread's next task may be another owner's.
        }
        isWithdrawn |= !repeats;
        return isWithdrawn;
      }
    }

    /** The executor has let go of it, as after a discard. Nobody must wait for it any longer. */
    private void dropIfWaiting() {
      synchronized (Submissions.this) {
        if (runner != null || isWithdrawn) {
          return;
        }
      }
      Collected.runElsewhere(() -> {
        cancelFuture();
        withdraw();
      });
    }

    void cancelFuture() {
      if (work instanceof Future<?> future) {
        future.cancel(/* mayInterruptIfRunning= */ false);
      }
    }
  }

  /**
   * What the real executor gets. Nothing else refers to it, so the collector shows if it is
   * dropped.
   */
  private record Carrier(Submissions<?>.Task task) implements Runnable, Comparable<Carrier> {
    /** A pool with a priority queue asks this. It fails as the work itself would. */
    @Override
    @SuppressWarnings("unchecked")
    public int compareTo(Carrier other) {
      return ((Comparable<Runnable>) task.work).compareTo(other.task.work);
    }

    @Override
    public void run() {
      try {
        task.run();
      } finally {
        Reference.reachabilityFence(this);
      }
    }
  }

  private final DropIn<E> owner;
  private final CountDownLatch terminated = new CountDownLatch(1);

  // This object's monitor guards these.
  private final Set<Task> tasks = new LinkedHashSet<>();
  private boolean isShutDown;
  private boolean isEnding;
  private boolean hasCloser;
  private boolean isHurried;
  private @Nullable E closing; // The real executor, once its close has fallen to this owner.
  private @Nullable Throwable teardownFailure;

  Submissions(DropIn<E> owner) {
    this.owner = owner;
  }

  /** Lists a task, and passes it on. While any is listed, the drop-in has its count. */
  void submit(Task task, BiConsumer<? super E, Runnable> pass) {
    var carrier = new Carrier(task);
    E real;
    synchronized (this) {
      if (isShutDown) {
        throw new RejectedExecutionException(owner.closedMessage());
      }
      task.stopWatching = Collected.watch(carrier, task::dropIfWaiting);
      task.submitter = Thread.currentThread();
      tasks.add(task);
      real = owner.object.ownedValue();
    }
    try {
      pass.accept(real, carrier);
    } catch (RuntimeException | Error refusal) {
      task.withdraw();
      throw refusal;
    } finally {
      synchronized (this) {
        task.submitter = null;
      }
    }
  }

  synchronized boolean isShutDown() {
    return isShutDown;
  }

  /** Refuses new tasks. Returns those that are listed. */
  List<Task> shutDown() {
    List<Task> listed;
    synchronized (this) {
      isShutDown = true;
      listed = List.copyOf(tasks);
    }
    terminateIfIdle();
    return listed;
  }

  /**
   * Refuses new tasks, and interrupts those that are running. Returns the rest, which will not run.
   */
  List<Task> shutDownNow() {
    List<Task> waiting = new ArrayList<>();
    synchronized (this) {
      isShutDown = true;
      for (Task task : tasks) {
        if (task.runner != null && !task.runner.equals(task.submitter)) {
          task.isInterrupted = true;
          task.runner.interrupt(); // Under the monitor, so that the thread is still in this task.
        } else if (task.runner == null && !task.isWithdrawn) {
          waiting.add(task);
        }
        task.isWithdrawn = true;
      }
    }
    return waiting;
  }

  boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    return terminated.getCount() == 0 || terminated.await(timeout, unit);
  }

  boolean isTerminated() {
    return terminated.getCount() == 0;
  }

  /** Says that a caller will wait for the termination, and will take the teardown's failure. */
  synchronized void expectCloser() {
    hasCloser = true;
  }

  /**
   * For a closer that has been interrupted. If the real executor's close falls to this owner, that
   * too stops its tasks, as it would on the closer's own thread.
   */
  void hurry() {
    synchronized (this) {
      isHurried = true;
    }
    stopIfHurried();
  }

  synchronized @Nullable Throwable takeFailure() {
    Throwable failure = teardownFailure;
    teardownFailure = null;
    return failure;
  }

  private void end(Task task) {
    Runnable stopWatching;
    synchronized (this) {
      tasks.remove(task);
      stopWatching = task.stopWatching;
      task.stopWatching = null;
    }
    if (stopWatching != null) {
      stopWatching.run();
    }
    terminateIfIdle();
  }

  /**
   * The last owner's teardown has a thread of its own. An executor's close waits for its workers,
   * and this may be one of them, or a caller of shutdown(), which must not wait.
   */
  void terminateIfIdle() {
    synchronized (this) {
      if (!isShutDown || isEnding || !tasks.isEmpty()) {
        return;
      }
      isEnding = true;
    }
    E real = owner.object.ownedValue();
    Step last = owner.release();
    if (last == null) {
      terminated.countDown();
      return;
    }
    synchronized (this) {
      closing = owner.deinitIsClose ? real : null;
    }
    stopIfHurried();
    Background.EXECUTOR.execute(() -> tearDown(last));
  }

  private void stopIfHurried() {
    E real;
    synchronized (this) {
      real = isHurried ? closing : null;
    }
    if (real != null) {
      var unused = real.shutdownNow();
    }
  }

  private void tearDown(Step last) {
    try {
      Teardown.run(last);
    } catch (RuntimeException | Error failure) {
      if (!tryLeaveForCloser(failure)) {
        Log.unclaimed(failure);
      }
    } finally {
      terminated.countDown();
    }
  }

  private synchronized boolean tryLeaveForCloser(Throwable failure) {
    teardownFailure = hasCloser ? failure : null;
    return hasCloser;
  }
}
