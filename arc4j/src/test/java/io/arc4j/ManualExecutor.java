package io.arc4j;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Runs its tasks only when a test says so, and so lets the test choose the order of events. */
public final class ManualExecutor implements Executor {
  public final Queue<Runnable> tasks = new ArrayDeque<>();
  public boolean refuses;

  @Override
  public void execute(Runnable task) {
    if (refuses) {
      throw new RejectedExecutionException("refused");
    }
    tasks.add(task);
  }

  public void runAll() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }
}
