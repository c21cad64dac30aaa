package io.arc4j;

import static io.arc4j.Subject.unlessClosed;
import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races of what asynchronous code uses: caches, futures, stages and deferred deinits. */
public final class AsyncRaces {
  private AsyncRaces() {}

  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The reader came before the eviction.")
  @Outcome(id = "null, dead", expect = ACCEPTABLE, desc = "The eviction came first.")
  @State
  public static class TryRetainAgainstEviction {
    final Subject subject = new Subject();

    @Actor
    public void reader(LL_Result r) {
      r.r1 = visit(subject.owner.tryRetain());
    }

    @Actor
    public void evictor() {
      subject.owner.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }

  @JCStressTest
  @Outcome(id = "done, dead", expect = ACCEPTABLE, desc = "The future was made, and completed.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class WhenFreedAgainstLastClose {
    final Subject subject = new Subject();
    CompletableFuture<?> freed;

    @Actor
    public void waiter(LL_Result r) {
      r.r1 =
          unlessClosed(() -> {
            freed = subject.owner.whenFreed();
            return "never done";
          });
    }

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = freed != null && freed.isDone() ? "done" : r.r1;
      r.r2 = subject.end();
    }
  }

  @JCStressTest
  @Outcome(id = "true, dead", expect = ACCEPTABLE, desc = "The first task freed it, or a second.")
  @State
  public static class DeferredDeinitAgainstLastUnowned {
    final Subject subject = new Subject();
    final Unowned<Subject> unowned = subject.owner.unowned();
    final CompletableFuture<?> freed = subject.owner.whenFreed();
    final Strong<Subject> deferred = subject.owner.deinitOn(Runnable::run);

    @Actor
    public void lastOwner() {
      deferred.close();
    }

    @Actor
    public void lastUnowned() {
      unowned.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = freed.isDone();
      r.r2 = subject.end();
    }
  }

  /** Two writers each add one. A subclass says how. */
  abstract static class Increments {
    final AtomicInteger alive = new AtomicInteger();
    final AtomicStrong<Integer> variable = new AtomicStrong<>(number(0));

    Strong<Integer> number(int value) {
      alive.incrementAndGet();
      return Strong.of(value, _ -> alive.decrementAndGet());
    }

    void finish(LL_Result r) {
      r.r1 = variable.read(value -> value);
      variable.close();
      r.r2 = alive.get();
    }
  }

  @JCStressTest
  @Outcome(id = "2, 0", expect = ACCEPTABLE, desc = "No update was lost, and no value leaked.")
  @State
  public static class UpdateAgainstUpdate extends Increments {
    @Actor
    public void firstWriter() {
      variable.update(current -> number(current.get() + 1));
    }

    @Actor
    public void secondWriter() {
      variable.update(current -> number(current.get() + 1));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      finish(r);
    }
  }

  /** The race above with a load and a store. {@link JcstressTest} requires that it be caught. */
  @JCStressTest
  @Outcome(id = "2, 0", expect = ACCEPTABLE, desc = "No update was lost, and no value leaked.")
  @State
  public static class BrokenUpdate extends Increments {
    @Actor
    public void firstWriter() {
      variable.store(number(variable.read(value -> value) + 1));
    }

    @Actor
    public void secondWriter() {
      variable.store(number(variable.read(value -> value) + 1));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      finish(r);
    }
  }

  @JCStressTest
  @Outcome(id = "dead, dead", expect = ACCEPTABLE, desc = "Each owner was closed once.")
  @State
  public static class LastArrivalAgainstAbandon {
    final Subject early = new Subject();
    final Subject late = new Subject();
    final CompletableFuture<Strong<Subject>> slow = new CompletableFuture<>();
    final CompletableFuture<Strong<Subject>> tail =
        Handoff.thenAll(
            List.of(CompletableFuture.completedFuture(early.owner), slow),
            Runnable::run,
            both -> both.getLast().retain());

    @Actor
    public void producer() {
      slow.complete(late.owner);
    }

    @Actor
    public void consumer() {
      Handoff.abandon(tail);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = early.end();
      r.r2 = late.end();
    }
  }

  @JCStressTest
  @Outcome(id = "dead, dead", expect = ACCEPTABLE, desc = "Each owner was closed once.")
  @State
  public static class OperationAgainstAbandon {
    final Subject buffer = new Subject();
    final Subject result = new Subject();
    final CompletableFuture<Strong<Subject>> operation = new CompletableFuture<>();
    final CompletableFuture<Strong<Subject>> future = Handoff.during(buffer.owner, _ -> operation);

    @Actor
    public void device() {
      buffer.use();
      operation.complete(result.owner);
    }

    @Actor
    public void consumer() {
      Handoff.abandon(future);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = buffer.end();
      r.r2 = result.end();
    }
  }

  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The chain kept its root until the end.")
  @State
  public static class ShorteningAgainstShortening {
    final Subject root = new Subject();
    final Strong<Subject> tip;

    public ShorteningAgainstShortening() {
      try (root.owner;
          Strong<Subject> first = root.owner.project(it -> it);
          Strong<Subject> second = first.project(it -> it)) {
        tip = second.project(it -> it);
      }
    }

    @Actor
    public void firstSlicer(LL_Result r) {
      r.r1 = visit(tip.project(it -> it));
    }

    @Actor
    public void secondSlicer() {
      visit(tip.project(it -> it));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      visit(tip);
      r.r2 = root.end();
    }
  }
}
