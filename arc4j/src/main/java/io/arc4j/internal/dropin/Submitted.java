package io.arc4j.internal.dropin;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The future of a task that came through an executor's drop-in. A FutureTask alone would block a
 * ForkJoinPool's worker without telling the pool, so a task that waits for another could hang it.
 */
final class Submitted<V> extends FutureTask<V> {
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  Submitted(Callable<V> work) {
    super(work);
  }

  void whenDone(Runnable action) {
    var unused = ended.thenRun(action);
  }

  @Override
  public V get() throws InterruptedException, ExecutionException {
    if (!isDone()) {
      ended.get();
    }
    return super.get();
  }

  @Override
  public V get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!isDone()) {
      ended.get(timeout, unit);
    }
    return super.get(0, unit);
  }

  @Override
  protected void done() {
    ended.complete(true);
  }
}
