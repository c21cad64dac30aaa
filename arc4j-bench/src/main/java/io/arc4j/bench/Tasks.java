package io.arc4j.bench;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Queue a task. Once enough are queued, run them all on this thread. */
@State(Scope.Thread)
public class Tasks extends Defaults {
  @Param({"1", "10000", "1000000"})
  int queued;

  private final Strong<Resource> owner = Strong.of(new Resource());
  private final Queue<Runnable> queue = new ArrayDeque<>();
  private final Executor executor = queue::add;

  @Benchmark
  @SuppressWarnings({"HandleLeak"}) // If the task is dropped.
  public Object supplyAsync() {
    Strong<Resource> mine = owner.retain();
    return runIfFull(
        CompletableFuture.supplyAsync(
            () -> {
              try (mine) {
                return mine.get().read();
              }
            },
            executor));
  }

  @Benchmark
  public Object submit() {
    return runIfFull(Handoff.submit(executor, owner.retain(), Resource::read));
  }

  private Object runIfFull(Object future) {
    if (queue.size() == queued) {
      runAll();
    }
    return future;
  }

  private void runAll() {
    for (Runnable task = queue.poll(); task != null; task = queue.poll()) {
      task.run();
    }
  }

  @TearDown
  public void close() {
    try (owner) {
      runAll();
    }
  }
}
