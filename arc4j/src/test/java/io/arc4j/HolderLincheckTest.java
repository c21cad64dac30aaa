package io.arc4j;

import static io.arc4j.Interleavings.INTERLEAVINGS;
import static io.arc4j.Interleavings.check;
import static io.arc4j.Interleavings.explore;
import static io.arc4j.Interleavings.race;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Interleavings.Subject;
import io.arc4j.internal.count.ReaderSlots;
import io.arc4j.internal.count.Teardown;
import io.arc4j.junit.LeakCheck;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;

/** The variables are linearizable and never block, and a shared map never has a value twice. */
@LeakCheck.Off // Lincheck abandons runs halfway, and would explore the tracker too.
public class HolderLincheckTest {

  /** Each stored value is owned by the variable alone, so it dies as it is replaced. */
  public static class StrongVariable {
    private final AtomicStrong<Integer> variable = new AtomicStrong<>(Strong.of(0, unused -> {}));

    @Operation
    public Integer load() {
      return valueOf(variable.load());
    }

    @Operation
    public void store(int value) {
      variable.store(Strong.of(value, unused -> {}));
    }

    @Operation
    public Integer read() {
      return variable.read(value -> value);
    }

    @Operation
    public void increment() {
      variable.update(current -> Strong.of(current.get() + 1, unused -> {}));
    }

    @Operation
    public Integer swap(int value) {
      return valueOf(variable.swap(Strong.of(value, unused -> {})));
    }

    @Operation(runOnce = true)
    public void close() {
      variable.close();
    }
  }

  /** The targets live throughout. */
  public static class WeakVariable {
    private final Strong<Integer> even = Strong.of(0, unused -> {});
    private final Strong<Integer> odd = Strong.of(1, unused -> {});
    private final AtomicWeak<Integer> variable = new AtomicWeak<>();

    @Operation
    public Integer load() {
      return valueOf(variable.load());
    }

    @Operation
    public void store(boolean isOdd) {
      variable.store(isOdd ? odd : even);
    }

    @Operation(runOnce = true)
    public void close() {
      variable.close();
    }
  }

  private static Integer valueOf(Strong<Integer> handle) {
    if (handle == null) {
      return null;
    }
    Integer value = handle.get();
    handle.close();
    return value;
  }

  private static void checkLinearizable(Class<?> operations) {
    new ModelCheckingOptions()
        .loopBound(Interleavings.LONGEST_LOOP)
        .loopIterationsBeforeThreadSwitch(Interleavings.LONGEST_LOOP)
        .recursionBound(Interleavings.DEEPEST_RECURSION)
        .threads(3)
        .actorsPerThread(2)
        .actorsBefore(0)
        .actorsAfter(1)
        .iterations(8)
        .invocationsPerIteration(INTERLEAVINGS / 8)
        .checkObstructionFreedom(true)
        .check(operations);
  }

  @Test
  void atomicStrongIsLinearizableAndNeverBlocks() {
    checkLinearizable(StrongVariable.class);
  }

  @Test
  void atomicWeakIsLinearizableAndNeverBlocks() {
    checkLinearizable(WeakVariable.class);
  }

  @Test
  void aLoadAgainstTwoStoresFindsALiveValue() {
    explore(() -> {
      Subject[] subjects = {new Subject(), new Subject(), new Subject()};
      var variable = new AtomicStrong<Subject>(subjects[0].owner);
      race(
          () -> variable.store(subjects[1].owner),
          () -> visitLoaded(variable.load()),
          () -> variable.store(subjects[2].owner));
      variable.close();
      for (Subject subject : subjects) {
        subject.checkDead();
      }
    });
  }

  @Test
  void twoReadsAgainstAStoreFindLiveValuesAndLeaveNoCount() {
    explore(() -> {
      Subject[] subjects = {new Subject(), new Subject()};
      var variable = new AtomicStrong<Subject>(subjects[0].owner);
      Runnable reader = () -> variable.read(HolderLincheckTest::checked);
      reader.run();
      race(reader, () -> variable.store(subjects[1].owner), reader);
      subjects[0].checkDead();
      variable.close();
      subjects[1].checkDead();
    });
  }

  /** The broken twin: a reader that has seen the value, takes a slot, and does not look again. */
  @Test
  void theHarnessCatchesAReaderThatDoesNotLookAgain() {
    assertThatThrownBy(() ->
            explore(() -> {
              var subject = new Subject();
              long stamp = ReaderSlots.newStamp();
              race(
                  () -> {
                    ReaderSlots.countReaders(stamp, subject.owner.object);
                    subject.owner.close();
                  },
                  () -> {
                    int slot = ReaderSlots.tryEnter(stamp);
                    boolean wasAlive = subject.deinits.get() == 0;
                    if (ReaderSlots.leave(slot)) {
                      Teardown.release(subject.owner.object);
                    }
                    Interleavings.check(wasAlive, "read a dead value");
                  },
                  () -> {});
            }))
        .hasMessageContaining("read a dead value");
  }

  private static Subject checked(Subject subject) {
    subject.checkAlive();
    return subject;
  }

  @Test
  void aWeakVariableIsNeverNullIfEachTargetOutlivesItsTurn() {
    explore(() -> {
      var first = new Subject();
      var second = new Subject();
      var variable = new AtomicWeak<Subject>(first.owner);
      race(
          () -> visitLoaded(variable.load()),
          () -> {
            variable.store(second.owner);
            first.owner.close();
          },
          () -> visitLoaded(variable.load()));
      variable.close();
      first.checkDead();
      second.checkOnlyOwnerLeft();
    });
  }

  private static void visitLoaded(Strong<Subject> loaded) {
    check(loaded != null, "loaded null from a variable that was never empty");
    loaded.get().visit(loaded);
  }

  @Test
  void threeUsersOfOneKeyNeverHaveTwoValues() {
    explore(() -> {
      var key = new OneKey();
      race(key::visit, key::visit, key::visit);
      key.checkForgotten();
    });
  }

  @Test
  void twoAcquiresAgainstTheLastClose() {
    explore(() -> {
      var key = new OneKey();
      race(key.acquire()::close, key::visit, key::visit);
      key.checkForgotten();
    });
  }

  @Test
  void twoAcquiresAgainstAnOpenThatFails() {
    explore(() -> {
      var key = new OneKey();
      race(key::visit, key::visitOrFailToOpen, key::visit);
      key.checkForgotten();
    });
  }

  private static final class OneKey {
    private final SharedMap<Integer, AtomicInteger> map = new SharedMap<>();
    private final AtomicInteger open = new AtomicInteger();

    OneKey() {
      Interleavings.share(this);
    }

    Strong<AtomicInteger> acquire() {
      return map.acquire(
          1,
          unused -> {
            check(open.incrementAndGet() == 1, "two values at once");
            return Strong.of(open, AtomicInteger::decrementAndGet);
          });
    }

    void visit() {
      Strong<AtomicInteger> handle = acquire();
      check(handle.get().get() == 1, "acquired a closed value");
      handle.close();
    }

    void visitOrFailToOpen() {
      try {
        map.acquire(
                1,
                unused -> {
                  throw new UnsupportedOperationException();
                })
            .close();
      } catch (UnsupportedOperationException e) {
        // The others must go on without it.
      }
    }

    void checkForgotten() {
      check(open.get() == 0 && Privates.keysOf(map) == 0, "a value or its entry remains");
    }
  }
}
