package io.arc4j;

import static io.arc4j.Interleavings.check;
import static io.arc4j.Interleavings.explore;
import static io.arc4j.Interleavings.race;
import static io.arc4j.Interleavings.unlessClosed;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Interleavings.Subject;
import io.arc4j.internal.count.CountWord;
import io.arc4j.internal.count.Teardown;
import io.arc4j.junit.LeakCheck;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jetbrains.lincheck.LincheckAssertionError;
import org.junit.jupiter.api.Test;

/**
 * Races of three threads on the real classes, which Lincheck interleaves at every shared access.
 * The thread that sets a race up takes part in it, so a handle's maker is always a racer.
 */
@LeakCheck.Off // Lincheck abandons runs halfway, and would explore the tracker too.
class ThreeThreadLincheckTest {
  @Test
  void theMakerAndTwoOthersCloseOneHandle() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> handle = subject.owner.retain();
      race(handle::close, handle::close, handle::close);
      subject.checkOnlyOwnerLeft();
    });
  }

  @Test
  void closeMoveAndUseOnTheLastHandle() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> handle = subject.owner;
      race(
          handle::close,
          unlessClosed(() -> subject.visit(handle.move())),
          unlessClosed(() -> handle.run(Subject::checkAlive)));
      subject.checkDead();
    });
  }

  @Test
  void twoClosesOfOneHandleAgainstPromotion() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> handle = subject.owner.retain();
      race(handle::close, handle::close, () -> subject.owner.weak().close());
      subject.checkOnlyOwnerLeft();
    });
  }

  @Test
  void theMakersMoveAgainstCloseAndPromotion() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> handle = subject.owner.retain();
      race(
          unlessClosed(() -> subject.visit(handle.move())),
          handle::close,
          () -> subject.owner.weak().close());
      subject.checkOnlyOwnerLeft();
    });
  }

  @Test
  void twoWeakLoadsAgainstTheLastClose() {
    explore(() -> {
      var subject = new Subject();
      Weak<Subject> weak = subject.owner.weak();
      var sawNull = new AtomicInteger();
      Runnable loader =
          () -> {
            boolean afterNull = sawNull.get() > 0;
            Strong<Subject> won = weak.load();
            check(won == null || !afterNull, "loaded after a null");
            if (won == null) {
              sawNull.incrementAndGet();
            }
            subject.visit(won);
          };
      race(subject.owner::close, loader, loader);
      weak.close();
      subject.checkDead();
    });
  }

  @Test
  void twoFirstWeakHandlesAgainstTheLastClose() {
    explore(() -> {
      var subject = new Subject();
      Runnable promoter =
          unlessClosed(() -> {
            try (Weak<Subject> weak = subject.owner.weak()) {
              subject.visit(weak.load());
            }
          });
      race(subject.owner::close, promoter, promoter);
      subject.checkDead();
    });
  }

  @Test
  void promotionAgainstRetainAndClose() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> leaving = subject.owner.retain();
      // It stays open until the race is over, so that a lost retain is not hidden by a lost close.
      var arrived = new AtomicReference<Strong<Subject>>();
      race(
          leaving::close,
          () -> subject.owner.weak().close(),
          () -> arrived.set(subject.owner.retain()));
      subject.visit(arrived.get());
      subject.checkOnlyOwnerLeft();
    });
  }

  @Test
  void promotionAgainstTheLastStrongAndUnownedCloses() {
    explore(() -> {
      var subject = new Subject();
      Unowned<Subject> unowned = subject.owner.unowned();
      race(subject.owner::close, unowned::close, unlessClosed(() -> subject.owner.weak().close()));
      subject.checkDead();
    });
  }

  @Test
  void unownedRetainAndLoadAgainstTheLastCloses() {
    explore(() -> {
      var subject = new Subject();
      Unowned<Subject> unowned = subject.owner.unowned();
      race(
          subject.owner::close,
          unowned::close,
          unlessClosed(() -> {
            try (Unowned<Subject> second = unowned.retain()) {
              check(subject.frees.get() == 0, "freed under an unowned handle");
              subject.visit(second.load());
            }
          }));
      subject.checkDead();
    });
  }

  @Test
  void bothOverflowsAgainstTheFirstWeakHandle() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> owner = subject.owner;
      Privates.addCounts(owner, CountWord.MAX_STRONG - 1, CountWord.MAX_UNOWNED);
      race(() -> owner.retain().close(), () -> owner.unowned().close(), () -> owner.weak().close());
      Privates.addCounts(owner, 1 - CountWord.MAX_STRONG, -CountWord.MAX_UNOWNED);
      subject.checkOnlyOwnerLeft();
    });
  }

  @Test
  void twoChildrenAndTheirParentClose() {
    explore(() -> {
      var subject = new Subject();
      Strong<Subject> first = subject.owner.child(parent -> parent, Subject::checkAlive);
      Strong<Subject> second = subject.owner.child(parent -> parent, Subject::checkAlive);
      race(subject.owner::close, first::close, second::close);
      subject.checkDead();
    });
  }

  /** The broken twin: owners that test a handle and then give up its count, in two steps. */
  @Test
  void theHarnessCatchesACloseThatDoesNotArbitrate() {
    assertThatThrownBy(() ->
            explore(() -> {
              var subject = new Subject();
              Strong<Subject> handle = subject.owner.retain();
              var closed = new AtomicBoolean();
              Runnable careless =
                  () -> {
                    if (!closed.get()) {
                      closed.set(true);
                      Teardown.release(handle.object);
                    }
                  };
              race(careless, careless, () -> {});
              subject.checkOnlyOwnerLeft();
            }))
        .isInstanceOf(LincheckAssertionError.class)
        .hasMessageContaining("deinited under an owner");
  }
}
