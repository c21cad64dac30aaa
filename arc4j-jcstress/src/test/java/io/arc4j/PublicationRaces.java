package io.arc4j;

import static io.arc4j.Subject.unlessClosed;
import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** What one thread sees of another's plain writes. Any outcome that is not listed is forbidden. */
public final class PublicationRaces {
  private PublicationRaces() {}

  /** Each close happens-before the deinit, whichever thread runs it. */
  @JCStressTest
  @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The deinit saw both writes.")
  @State
  public static class WritesBeforeClose {
    final int[] written = new int[2];
    int[] seen;
    final Strong<int[]> first = Strong.of(written, value -> seen = value.clone());
    final Strong<int[]> second = first.retain();

    @Actor
    public void firstOwner() {
      written[0] = 1;
      first.close();
    }

    @Actor
    public void secondOwner() {
      written[1] = 1;
      second.close();
    }

    @Arbiter
    public void afterwards(II_Result r) {
      r.r1 = seen[0];
      r.r2 = seen[1];
    }
  }

  /** The same, through a side table. */
  @JCStressTest
  @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The deinit saw both writes.")
  @State
  public static class WritesBeforeCloseWhenPromoted {
    final int[] written = new int[2];
    int[] seen;
    final Strong<int[]> first = Strong.of(written, value -> seen = value.clone());
    final Strong<int[]> second = first.retain();

    public WritesBeforeCloseWhenPromoted() {
      first.weak().close();
    }

    @Actor
    public void firstOwner() {
      written[0] = 1;
      first.close();
    }

    @Actor
    public void secondOwner() {
      written[1] = 1;
      second.close();
    }

    @Arbiter
    public void afterwards(II_Result r) {
      r.r1 = seen[0];
      r.r2 = seen[1];
    }
  }

  /** A handle is whole even if it reaches another thread through a plain field. */
  @JCStressTest
  @Outcome(id = "unseen", expect = ACCEPTABLE, desc = "The reader came first.")
  @Outcome(id = "used", expect = ACCEPTABLE, desc = "The reader found the value and its count.")
  @State
  public static class RacyHandle {
    Strong<Subject> published;

    @Actor
    public void maker() {
      published = new Subject().owner;
    }

    @Actor
    public void reader(L_Result r) {
      Strong<Subject> handle = published;
      r.r1 = handle == null ? "unseen" : unlessClosed(() -> visit(handle.retain()));
    }
  }
}
