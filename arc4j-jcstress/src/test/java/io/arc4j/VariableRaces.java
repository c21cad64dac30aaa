package io.arc4j;

import static io.arc4j.Subject.visit;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Two calls on one atomic variable. Any outcome that is not listed is forbidden. */
public final class VariableRaces {
  private VariableRaces() {}

  @JCStressTest
  @Outcome(
      id = "used, dead, dead",
      expect = ACCEPTABLE,
      desc = "The reader had one value or the other, alive.")
  @State
  public static class LoadAgainstStore {
    final Subject old = new Subject();
    final Subject next = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);

    @Actor
    public void reader(LLL_Result r) {
      r.r1 = visit(variable.load());
    }

    @Actor
    public void writer() {
      variable.store(next.owner);
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      variable.close();
      r.r2 = old.end();
      r.r3 = next.end();
    }
  }

  @JCStressTest
  @Outcome(
      id = "used, dead, dead",
      expect = ACCEPTABLE,
      desc = "The reader had one value or the other, alive.")
  @State
  public static class LoadAgainstSwap {
    final Subject old = new Subject();
    final Subject next = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);

    @Actor
    public void reader(LLL_Result r) {
      r.r1 = visit(variable.load());
    }

    @Actor
    public void swapper() {
      visit(variable.swap(next.owner));
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      variable.close();
      r.r2 = old.end();
      r.r3 = next.end();
    }
  }

  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The reader came first.")
  @Outcome(id = "null, dead", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class LoadAgainstClose {
    final Subject old = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);

    @Actor
    public void reader(LL_Result r) {
      r.r1 = visit(variable.load());
    }

    @Actor
    public void closer() {
      variable.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = old.end();
    }
  }

  @JCStressTest
  @Outcome(id = "dead, exact", expect = ACCEPTABLE, desc = "The second writer won.")
  @Outcome(id = "exact, dead", expect = ACCEPTABLE, desc = "The first writer won.")
  @State
  public static class StoreAgainstStore {
    final Subject first = new Subject();
    final Subject second = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>();

    @Actor
    public void firstWriter() {
      variable.store(first.owner.retain());
    }

    @Actor
    public void secondWriter() {
      variable.store(second.owner.retain());
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      boolean firstWon = first.owner.counts().strong() == 2;
      (firstWon ? second : first).owner.close();
      String loser = (firstWon ? second : first).end();
      variable.close();
      r.r1 = firstWon ? first.endWithOwner() : loser;
      r.r2 = firstWon ? loser : second.endWithOwner();
    }
  }

  @JCStressTest
  @Outcome(id = "stored, dead, dead", expect = ACCEPTABLE, desc = "The close found the new value.")
  @Outcome(
      id = "refused, dead, dead",
      expect = ACCEPTABLE,
      desc = "The store closed what it could not keep.")
  @State
  public static class StoreAgainstClose {
    final Subject old = new Subject();
    final Subject next = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);

    @Actor
    public void writer(LLL_Result r) {
      r.r1 = written(() -> variable.store(next.owner));
    }

    @Actor
    public void closer() {
      variable.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r2 = old.end();
      r.r3 = next.end();
    }
  }

  /** The old value dies only once it has been replaced, so null would be wrong. */
  @JCStressTest
  @Outcome(
      id = "used, dead, exact",
      expect = ACCEPTABLE,
      desc = "The reader had one value or the other, alive.")
  @State
  public static class WeakLoadAgainstStore {
    final Subject old = new Subject();
    final Subject next = new Subject();
    final AtomicWeak<Subject> variable = new AtomicWeak<>(old.owner);

    @Actor
    public void reader(LLL_Result r) {
      r.r1 = visit(variable.load());
    }

    @Actor
    public void writer() {
      variable.store(next.owner);
      old.owner.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      variable.close();
      r.r2 = old.end();
      r.r3 = next.endWithOwner();
    }
  }

  @JCStressTest
  @Outcome(id = "used, exact", expect = ACCEPTABLE, desc = "The reader came first.")
  @Outcome(id = "null, exact", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class WeakLoadAgainstClose {
    final Subject old = new Subject();
    final AtomicWeak<Subject> variable = new AtomicWeak<>(old.owner);

    @Actor
    public void reader(LL_Result r) {
      r.r1 = visit(variable.load());
    }

    @Actor
    public void closer() {
      variable.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = old.endWithOwner();
    }
  }

  @JCStressTest
  @Outcome(id = "exact, exact", expect = ACCEPTABLE, desc = "The loser's weak count was given up.")
  @State
  public static class WeakStoreAgainstStore {
    final Subject old = new Subject();
    final Subject next = new Subject();
    final AtomicWeak<Subject> variable = new AtomicWeak<>(old.owner);

    @Actor
    public void firstWriter() {
      variable.store(old.owner);
    }

    @Actor
    public void secondWriter() {
      variable.store(next.owner);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      variable.close();
      r.r1 = old.endWithOwner();
      r.r2 = next.endWithOwner();
    }
  }

  private static String written(Runnable write) {
    try {
      write.run();
      return "stored";
    } catch (IllegalStateException e) {
      return "refused";
    }
  }
}
