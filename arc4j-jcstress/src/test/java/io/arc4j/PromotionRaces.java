package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.CountWord;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/**
 * The move of the counts to a side table, against updates of them. Any outcome that is not listed
 * is forbidden.
 */
public final class PromotionRaces {
  private PromotionRaces() {}

  /** Two first weak handles end up on one table. */
  @JCStressTest
  @Outcome(id = "2, 2, exact", expect = ACCEPTABLE, desc = "Each handle sees both counts.")
  @State
  public static class AgainstPromotion {
    final Subject subject = new Subject();
    Weak<Subject> first;
    Weak<Subject> second;

    @Actor
    public void firstPromoter() {
      first = subject.owner.weak();
    }

    @Actor
    public void secondPromoter() {
      second = subject.owner.weak();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r1 = first.counts().weak();
      r.r2 = second.counts().weak();
      first.close();
      second.close();
      r.r3 = subject.endWithOwner();
    }
  }

  /** An increment lands before the copy or in the table. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "The new count was kept.")
  @State
  public static class AgainstRetain {
    final Subject subject = new Subject();
    Strong<Subject> retained;

    @Actor
    public void promoter() {
      subject.owner.weak().close();
    }

    @Actor
    public void retainer() {
      retained = subject.owner.retain();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      retained.close();
      r.r1 = subject.endWithOwner();
    }
  }

  /** So does a decrement. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "The count was given up once.")
  @State
  public static class AgainstClose {
    final Subject subject = new Subject();
    final Strong<Subject> handle = subject.owner.retain();

    @Actor
    public void promoter() {
      subject.owner.weak().close();
    }

    @Actor
    public void closer() {
      handle.close();
    }

    @Arbiter
    public void afterwards(L_Result r) {
      r.r1 = subject.endWithOwner();
    }
  }

  /** Both inline counts are full, so the other thread promotes too. */
  @JCStressTest
  @Outcome(id = "exact", expect = ACCEPTABLE, desc = "No count wrapped or was lost.")
  @State
  public static class AgainstOverflow {
    // Counts that no handle holds, at their places in the inline word.
    private static final long TO_FILL =
        (CountWord.MAX_STRONG - 1) << 1 | CountWord.MAX_UNOWNED << 33;
    private static final VarHandle WORD = findWord();

    final Subject subject = new Subject();

    public AgainstOverflow() {
      WORD.getAndAdd(subject.owner.object, TO_FILL);
    }

    private static VarHandle findWord() {
      try {
        return MethodHandles.privateLookupIn(ControlBlock.class, MethodHandles.lookup())
            .findVarHandle(ControlBlock.class, "word", long.class);
      } catch (ReflectiveOperationException e) {
        throw new LinkageError(e.getMessage(), e);
      }
    }

    @Actor
    public void promoter() {
      subject.owner.weak().close();
    }

    @Actor
    public void overflower() {
      try (Strong<Subject> strong = subject.owner.retain();
          Unowned<Subject> unowned = strong.unowned()) {
        unowned.get().use();
      }
    }

    @Arbiter
    public void afterwards(L_Result r) {
      RefCounts counts = subject.owner.counts();
      r.r1 =
          counts.strong() == CountWord.MAX_STRONG && counts.unowned() == CountWord.MAX_UNOWNED
              ? "exact"
              : counts.toString();
    }
  }
}
