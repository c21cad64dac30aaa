package io.arc4j;

import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.util.concurrent.CompletableFuture;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** Ownership changes hands while the receiver goes away. Unlisted outcomes are forbidden. */
public final class HolderRaces {
  private HolderRaces() {}

  @JCStressTest
  @Outcome(id = "owned, dead", expect = ACCEPTABLE, desc = "The teardown found the handle.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "own closed what it could not keep.")
  @State
  public static class OwnAgainstClose {
    final Subject subject = new Subject();
    final Scope scope = Scope.open();

    @Actor
    public void adder(LL_Result r) {
      try {
        scope.own(subject.owner);
        r.r1 = "owned";
      } catch (IllegalStateException e) {
        r.r1 = "refused";
      }
    }

    @Actor
    public void closer() {
      scope.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }

  /** The task hands its value back in a new handle, which somebody must close too. */
  @JCStressTest
  @Outcome(
      id = "cancelled, dead",
      expect = ACCEPTABLE,
      desc = "The cancel came before the task ended.")
  @Outcome(
      id = "used, dead",
      expect = ACCEPTABLE,
      desc = "The task ended first, and its result is open.")
  @State
  public static class CancelAgainstStart {
    final Subject subject = new Subject();
    final Strong<Subject> result = subject.owner.retain();
    final CompletableFuture<Strong<Subject>> future =
        Handoff.submit(task -> queued = task, subject.owner, _ -> result.move());
    Runnable queued;

    @Actor
    public void worker() {
      queued.run();
    }

    @Actor
    public void canceller() {
      future.cancel(false);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      result.close();
      r.r1 = future.isCancelled() ? "cancelled" : visit(future.join());
      r.r2 = subject.end();
    }
  }

  @JCStressTest
  @Outcome(id = "true, used, dead", expect = ACCEPTABLE, desc = "The consumer got an open handle.")
  @Outcome(
      id = "false, cancelled, dead",
      expect = ACCEPTABLE,
      desc = "The library closed the handle.")
  @State
  public static class CancelAgainstComplete {
    final Subject subject = new Subject();
    final CompletableFuture<Strong<Subject>> future = new CompletableFuture<>();

    @Actor
    public void producer(LLL_Result r) {
      r.r1 = Handoff.complete(future, subject.owner);
    }

    @Actor
    public void consumer(LLL_Result r) {
      r.r2 = future.cancel(false) ? "cancelled" : visit(future.join());
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r3 = subject.end();
    }
  }

  /** Neither racer is its maker, and nobody sets HANDED_OFF. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "One of the closes gave up the count.")
  @State
  public static class ClosesOfAMovedHandle {
    final Subject subject = new Subject();
    final Strong<Subject> handle = subject.owner.retain().move();

    @Actor
    public void firstCloser() {
      handle.close();
    }

    @Actor
    public void secondCloser() {
      handle.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = subject.endWithOwner();
    }
  }

  @JCStressTest
  @Outcome(id = "shared, dead", expect = ACCEPTABLE, desc = "The value was still alive.")
  @Outcome(id = "opened, dead", expect = ACCEPTABLE, desc = "The open came after the teardown.")
  @State
  public static class AcquireAgainstLastClose {
    final Subject subject = new Subject();
    final SharedMap<String, Object> map = new SharedMap<>();
    final Strong<Object> handle = map.acquire("key", _ -> subject.owner);

    @Actor
    public void lastOwner() {
      handle.close();
    }

    @Actor
    public void acquirer(LL_Result r) {
      try (Strong<Object> mine = map.acquire("key", _ -> Strong.of(subject.end(), _ -> {}))) {
        Object value = mine.get();
        r.r1 = value instanceof Subject ? "shared" : value.equals("dead") ? "opened" : value;
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      try (Strong<Object> next = map.acquire("key", _ -> Strong.of("new", _ -> {}))) {
        r.r2 = next.get().equals("new") ? subject.end() : "entry kept";
      }
    }
  }
}
