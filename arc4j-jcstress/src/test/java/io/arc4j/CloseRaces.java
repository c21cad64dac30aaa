package io.arc4j;

import static io.arc4j.Subject.unlessClosed;
import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** A close against another call on the same handle. Any outcome that is not listed is forbidden. */
public final class CloseRaces {
  private CloseRaces() {}

  /** Another owner remains, so a second decrement would take its count. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "One of the closes gave up the count.")
  @State
  public static class AgainstClose {
    final Subject subject = new Subject();
    final Strong<Subject> handle = subject.owner.retain();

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

  /** The same, with the counts in a side table. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "One of the closes gave up the count.")
  @State
  public static class AgainstCloseWhenPromoted {
    final Subject subject = new Subject();
    final Strong<Subject> handle = subject.owner.retain();

    public AgainstCloseWhenPromoted() {
      handle.weak().close();
    }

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

  /** No other owner remains, so a second decrement would wrap the count. */
  @JCStressTest
  @Outcome(id = "dead", expect = ACCEPTABLE, desc = "One of the closes ran the deinit.")
  @State
  public static class AgainstLastClose {
    final Subject subject = new Subject();

    @Actor
    public void firstCloser() {
      subject.owner.close();
    }

    @Actor
    public void secondCloser() {
      subject.owner.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = subject.end();
    }
  }

  /** The count goes to the new handle or is given up, never both. */
  @JCStressTest
  @Outcome(id = "used, exact", expect = ACCEPTABLE, desc = "The move took the count.")
  @Outcome(id = "refused, exact", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class AgainstMove {
    final Subject subject = new Subject();
    final Strong<Subject> handle = subject.owner.retain();

    @Actor
    public void closer() {
      handle.close();
    }

    @Actor
    public void mover(LL_Result r) {
      r.r1 = unlessClosed(() -> visit(handle.move()));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.endWithOwner();
    }
  }

  /** A retain never revives the value. */
  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The new owner kept the value alive.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class AgainstRetain {
    final Subject subject = new Subject();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void retainer(LL_Result r) {
      r.r1 = unlessClosed(() -> visit(subject.owner.retain()));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }

  /** The value outlives a body that has begun. */
  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The call kept the value alive.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class AgainstUse {
    final Subject subject = new Subject();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void user(LL_Result r) {
      r.r1 = unlessClosed(() -> subject.owner.use(Subject::use));
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }

  /** A get that loses throws; it never returns null. */
  @JCStressTest
  @Outcome(id = "value, dead", expect = ACCEPTABLE, desc = "The get came first.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class AgainstGet {
    final Subject subject = new Subject();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void borrower(LL_Result r) {
      r.r1 = unlessClosed(() -> subject.owner.get() == null ? "null" : "value");
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }

  /** Promotion meets the last decrement, the deinit or the free. */
  @JCStressTest
  @Outcome(
      id = "used, dead",
      expect = ACCEPTABLE,
      desc = "The weak handle was made and loaded in time.")
  @Outcome(
      id = "null, dead",
      expect = ACCEPTABLE,
      desc = "It was made in time, and loaded too late.")
  @Outcome(id = "refused, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class AgainstWeak {
    final Subject subject = new Subject();

    @Actor
    public void lastOwner() {
      subject.owner.close();
    }

    @Actor
    public void promoter(LL_Result r) {
      r.r1 =
          unlessClosed(() -> {
            try (Weak<Subject> weak = subject.owner.weak()) {
              return visit(weak.load());
            }
          });
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = subject.end();
    }
  }
}
