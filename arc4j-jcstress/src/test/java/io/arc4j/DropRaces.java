package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.internal.Envelope;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races between work that starts and whoever gives it up. */
public final class DropRaces {
  private DropRaces() {}

  @JCStressTest
  @Outcome(id = "ran, dead", expect = ACCEPTABLE, desc = "The worker came first.")
  @Outcome(id = "dropped, dead", expect = ACCEPTABLE, desc = "The task was dropped.")
  @State
  public static class RunAgainstDrop {
    final Subject subject = new Subject();
    final List<Runnable> queue = new ArrayList<>(1);
    final CompletableFuture<String> future =
        Handoff.submit(queue::add, subject.owner, Subject::use);

    @Actor
    public void worker() {
      queue.getFirst().run();
    }

    @Actor
    public void stopper() {
      ((Future<?>) queue.getFirst()).cancel(false);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = !future.isDone() ? "pending" : future.isCancelled() ? "dropped" : "ran";
      r.r2 = subject.end();
    }
  }

  /** Counts how often a job is run and dropped. */
  abstract static class CountingJob implements Envelope.Job {
    final AtomicInteger runs = new AtomicInteger();
    final AtomicInteger drops = new AtomicInteger();

    @Override
    public void run() {
      runs.incrementAndGet();
    }

    @Override
    public void drop(RuntimeException reason) {
      drops.incrementAndGet();
    }
  }

  /** The executor starts the job while its sender is still arranging to watch it. */
  @JCStressTest
  @Outcome(
      id = {"1, 0", "0, 1"},
      expect = ACCEPTABLE,
      desc = "The job was run or dropped, once.")
  @State
  public static class SendAgainstRun extends CountingJob {
    volatile Runnable queued;

    @Actor
    public void sender() {
      var _ = new Envelope(this).sendTo(task -> queued = task);
      ((Future<?>) queued).cancel(false);
    }

    @Actor
    public void worker() {
      Runnable task = queued;
      if (task != null) {
        task.run();
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = runs.get();
      r.r2 = drops.get();
    }
  }

  /** The broken twin trusts FutureTask.cancel, which also succeeds on a task that is running. */
  @JCStressTest
  @Outcome(
      id = {"1, 0", "0, 1"},
      expect = ACCEPTABLE,
      desc = "The job was run or dropped, once.")
  @State
  public static class BrokenEnvelope extends CountingJob {
    final FutureTask<?> task = new FutureTask<>(this::run, null);

    @Actor
    public void worker() {
      task.run();
    }

    @Actor
    public void stopper() {
      if (task.cancel(false)) {
        drop(new CancellationException());
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = runs.get();
      r.r2 = drops.get();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"old, dead", "new, dead"},
      expect = ACCEPTABLE,
      desc = "Either value, and a live one.")
  @State
  public static class AcquireAgainstInvalidate {
    final Subject subject = new Subject();
    final SharedMap<String, Object> map = new SharedMap<>();
    final Strong<Object> handle = map.acquire("key", _ -> subject.owner);

    @Actor
    public void invalidator() {
      map.invalidate("key", handle);
      handle.close();
    }

    @Actor
    public void acquirer(LL_Result r) {
      try (Strong<Object> mine = map.acquire("key", _ -> Strong.of("new", _ -> {}))) {
        if (mine.get() instanceof Subject old) {
          old.use();
        }
        r.r1 = mine.get() instanceof Subject ? "old" : mine.get();
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }
}
