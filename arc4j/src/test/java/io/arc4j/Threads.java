package io.arc4j;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.internal.Trampoline;
import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs test code on other threads. Every wait is bounded, and failures come back to the caller. */
public final class Threads {
  private static final int PATIENCE_SECONDS = 120;

  private Threads() {}

  public static <T> Future<T> start(Callable<T> task) {
    var future = new FutureTask<>(task);
    startDaemon(future);
    return future;
  }

  /** Starts a task and returns once it is parked, or over. */
  public static Thread startUntilBlocked(Runnable task) {
    Thread thread = startDaemon(task);
    while (thread.getState() == Thread.State.RUNNABLE) {
      Thread.onSpinWait();
    }
    return thread;
  }

  public static void onAnotherThread(Runnable task) {
    run(Thread::new, task);
  }

  public static void onSmallStack(Runnable task) {
    run(withStack(256 * 1024), task);
  }

  public static void run(ThreadFactory factory, Runnable task) {
    var future = new FutureTask<Void>(task, null);
    factory.newThread(future).start();
    join(future);
  }

  public static Thread startDaemon(Runnable task) {
    var thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  public static ThreadFactory withStack(long bytes) {
    return task -> new Thread(null, task, "sized", bytes);
  }

  public static ThreadFactory named(String name, ThreadFactory factory) {
    return task -> {
      Thread thread = factory.newThread(task);
      thread.setName(name);
      return thread;
    };
  }

  /** An executor for try-with-resources, which Java 17's cannot be used in. */
  public record Pool(ExecutorService service) implements Executor, AutoCloseable {
    public static Pool single() {
      return new Pool(Executors.newSingleThreadExecutor());
    }

    @Override
    public void execute(Runnable task) {
      service.execute(task);
    }

    @Override
    public void close() {
      service.shutdown();
      try {
        assertThat(service.awaitTermination(PATIENCE_SECONDS, SECONDS)).isTrue();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
    }
  }

  public static <T> T join(Future<T> future) {
    try {
      return future.get(PATIENCE_SECONDS, SECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      throw new AssertionError("the other thread failed", e);
    }
  }

  public static void await(CountDownLatch latch) throws InterruptedException {
    assertThat(latch.await(PATIENCE_SECONDS, SECONDS)).as("latch reached").isTrue();
  }

  /** Whether a full collection finds the referent unreachable. */
  public static boolean isCollected(WeakReference<?> reference) {
    System.gc();
    return reference.refersTo(null);
  }

  /** Runs the body so deep in callbacks that one more would be deferred. */
  public static void deepInCallbacks(Runnable body) {
    inCallbacks(16, body);
  }

  public static void inCallbacks(int depth, Runnable body) {
    Trampoline.run(depth == 1 ? body : () -> inCallbacks(depth - 1, body));
  }

  /** Runs the collector until a future has ended. */
  public static void collectUntilDone(Future<?> future) throws InterruptedException {
    for (int i = 0; i < 500 && !future.isDone(); i++) {
      try {
        future.get(20, TimeUnit.MILLISECONDS);
      } catch (TimeoutException notYet) {
        System.gc();
      } catch (ExecutionException | CancellationException ended) {
        return;
      }
    }
    if (!future.isDone()) {
      throw new AssertionError("the future never ended");
    }
  }
}
