package io.arc4j;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** Runs test code on other threads. Every wait is bounded, and failures come back to the caller. */
public final class Threads {
  private static final int PATIENCE_SECONDS = 120;

  private Threads() {}

  public static <T> Future<T> start(Callable<T> task) {
    var future = new FutureTask<>(task);
    Thread.ofPlatform().daemon().start(future);
    return future;
  }

  /** Starts a task and returns once it is parked, or over. */
  public static Thread startUntilBlocked(Runnable task) {
    Thread thread = Thread.ofPlatform().daemon().start(task);
    while (thread.getState() == Thread.State.RUNNABLE) {
      Thread.onSpinWait();
    }
    return thread;
  }

  public static void onAnotherThread(Runnable task) {
    run(Thread.ofPlatform(), task);
  }

  public static void onSmallStack(Runnable task) {
    run(Thread.ofPlatform().stackSize(256 * 1024), task);
  }

  public static void run(Thread.Builder builder, Runnable task) {
    var future = new FutureTask<Void>(task, null);
    builder.start(future);
    join(future);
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
}
