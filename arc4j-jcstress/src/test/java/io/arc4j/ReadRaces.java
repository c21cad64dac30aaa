package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.internal.count.ReaderSlots;
import io.arc4j.internal.count.Teardown;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** A reader that takes a slot and no count, against the writer that must find it. */
public final class ReadRaces {
  private ReadRaces() {}

  /** The first read of a value also races to stamp it. */
  @JCStressTest
  @Outcome(id = "used, dead", expect = ACCEPTABLE, desc = "The reader had a live value.")
  @State
  public static class FirstReadAgainstStore {
    final Subject old = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);
    final Strong<Subject> next = new Subject().owner;

    @Actor
    public void reader(LL_Result r) {
      r.r1 = variable.read(Subject::use);
    }

    @Actor
    public void writer() {
      variable.store(next);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = old.end();
    }
  }

  @JCStressTest
  @Outcome(id = "dead", expect = ACCEPTABLE, desc = "No reader had a dead value or kept a count.")
  @State
  public static class LaterReadsAgainstStore {
    final Subject old = new Subject();
    final AtomicStrong<Subject> variable = new AtomicStrong<>(old.owner);
    final Strong<Subject> next = new Subject().owner;

    public LaterReadsAgainstStore() {
      variable.read(Subject::use);
    }

    /** Several, since the writer takes as long as they do. */
    @Actor
    public void reader() {
      for (int i = 0; i < 8; i++) {
        variable.read(Subject::use);
      }
    }

    @Actor
    public void writer() {
      variable.store(next);
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = old.end();
    }
  }

  /** The same with a reader that does not read the variable again once it has a slot. */
  @JCStressTest
  @Outcome(id = "dead", expect = ACCEPTABLE, desc = "No reader had a dead value or kept a count.")
  @State
  public static class BrokenRead {
    final Subject old = new Subject();
    final long stamp = ReaderSlots.newStamp();
    volatile boolean isCurrent = true;

    @Actor
    public void reader() {
      if (isCurrent) {
        for (int i = 0; i < 8; i++) {
          int slot = ReaderSlots.tryEnter(stamp);
          old.use();
          if (ReaderSlots.leave(slot)) {
            Teardown.release(old.owner.object);
          }
        }
      }
    }

    @Actor
    public void writer() {
      isCurrent = false;
      ReaderSlots.countReaders(stamp, old.owner.object);
      old.owner.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = old.end();
    }
  }
}
