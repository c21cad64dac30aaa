package io.arc4j;

import static io.arc4j.Subject.unlessClosed;
import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * The last strong close against weak and unowned handles. Any outcome that is not listed is
 * forbidden.
 */
public final class LifeCycleRaces {
  private LifeCycleRaces() {}

  /** Two loads in a row: after one null, all are null. */
  @JCStressTest
  @Outcome(id = "used, used, dead", expect = ACCEPTABLE, desc = "Both loads came first.")
  @Outcome(id = "used, null, dead", expect = ACCEPTABLE, desc = "The deinit came between them.")
  @Outcome(id = "null, null, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class WeakLoadAgainstLastClose {
    final Subject subject = new Subject();
    final Weak<Subject> weak = subject.owner.weak();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void weakLoader(LLL_Result r) {
      r.r1 = visit(weak.load());
      r.r2 = visit(weak.load());
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      weak.close();
      r.r3 = subject.end();
    }
  }

  /** An unowned load wins a live value, or throws. */
  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The load came first.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class UnownedLoadAgainstLastClose {
    final Subject subject = new Subject();
    final Unowned<Subject> unowned = subject.owner.unowned();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void unownedLoader(LL_Result r) {
      r.r1 = unlessClosed(() -> visit(unowned.load()));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      unowned.close();
      r.r2 = subject.end();
    }
  }

  /** Exactly one of the two runs free, and after the deinit. */
  @JCStressTest
  @Outcome(id = "dead", expect = ACCEPTABLE, desc = "Freed once.")
  @State
  public static class LastUnownedAgainstLastClose {
    final Subject subject = new Subject();
    final Unowned<Subject> unowned = subject.owner.unowned();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void lastUnowned() {
      unowned.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = subject.end();
    }
  }

  /** The same, where the two counts have a word each. */
  @JCStressTest
  @Outcome(id = "dead", expect = ACCEPTABLE, desc = "Freed once.")
  @State
  public static class LastUnownedAgainstLastCloseWhenPromoted {
    final Subject subject = new Subject();
    final Unowned<Subject> unowned = subject.owner.unowned();

    public LastUnownedAgainstLastCloseWhenPromoted() {
      subject.owner.weak().close();
    }

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void lastUnowned() {
      unowned.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = subject.end();
    }
  }

  /** A waiter that starts as the deinit ends is not left waiting. */
  @JCStressTest
  @Outcome(id = "woken", expect = ACCEPTABLE, desc = "The wait ended with the deinit.")
  @State
  public static class AwaitAgainstLastClose {
    final Subject subject = new Subject();
    final Weak<Subject> weak = subject.owner.weak();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void waiter(L_Result r) {
      try {
        r.r1 = weak.awaitDeinit(Duration.ofSeconds(20)) ? "woken" : "timed out";
      } catch (InterruptedException | ExecutionException e) {
        throw new AssertionError(e);
      }
    }
  }
}
