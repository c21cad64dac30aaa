package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.jetbrains.lincheck.LincheckAssertionError;
import org.junit.jupiter.api.Test;

/**
 * Races of three threads on the real classes, which Lincheck interleaves at every shared access.
 * The thread that sets a race up takes part in it, so a handle's maker is always a racer.
 */
class ThreeThreadLincheckTest {
  private static final int INTERLEAVINGS = Integer.getInteger("lincheck.interleavings", 2_000);

  /**
   * An object under test. Its checks are plain, so that Lincheck has no library to step through.
   */
  private static final class Subject {
    final AtomicInteger deinits = new AtomicInteger();
    final AtomicInteger frees = new AtomicInteger();
    final Strong<Subject> owner = Strong.of(this, Subject::deinit, Subject::free);

    void deinit() {
      check(frees.get() == 0, "deinit after free");
      deinits.incrementAndGet();
    }

    void free() {
      check(deinits.get() == 1, "free without one deinit");
      frees.incrementAndGet();
    }

    void checkAlive() {
      check(deinits.get() == 0, "deinited under an owner");
    }

    /** Uses and closes a handle that a load may have won. */
    void visit(Strong<Subject> handle) {
      if (handle != null) {
        checkAlive();
        handle.close();
      }
    }

    void checkOnlyOwnerLeft() {
      checkAlive();
      check(owner.counts().strong() == 1, "a count was lost or leaked");
      owner.close();
      checkDead();
    }

    void checkDead() {
      check(deinits.get() == 1 && frees.get() == 1, "not deinited and freed once each");
      RefCounts counts = owner.counts();
      check(counts.state() == DEAD && counts.strong() == 0, "counts remain");
    }
  }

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
      race(
          leaving::close,
          () -> subject.owner.weak().close(),
          () -> subject.visit(subject.owner.retain()));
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
      owner.object.addPhantomCounts(CountWord.MAX_STRONG - 1, CountWord.MAX_UNOWNED);
      race(() -> owner.retain().close(), () -> owner.unowned().close(), () -> owner.weak().close());
      owner.object.addPhantomCounts(1 - CountWord.MAX_STRONG, -CountWord.MAX_UNOWNED);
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
                      handle.object.decrementAndMaybeDeinit();
                    }
                  };
              race(careless, careless, () -> {});
              subject.checkOnlyOwnerLeft();
            }))
        .isInstanceOf(LincheckAssertionError.class)
        .hasMessageContaining("deinited under an owner");
  }

  private static void explore(Runnable scenario) {
    Lincheck.runConcurrentTest(INTERLEAVINGS, scenario);
  }

  private static void race(Runnable onThisThread, Runnable second, Runnable third) {
    var failures = new Throwable[2];
    Thread[] others = {start(second, failures, 0), start(third, failures, 1)};
    onThisThread.run();
    for (int i = 0; i < others.length; i++) {
      try {
        others[i].join();
      } catch (InterruptedException e) {
        throw new AssertionError(e);
      }
      if (failures[i] != null) {
        throw new AssertionError(failures[i]);
      }
    }
  }

  private static Thread start(Runnable racer, Throwable[] failures, int index) {
    var thread =
        new Thread(() -> {
          try {
            racer.run();
          } catch (AssertionError | RuntimeException e) {
            failures[index] = e;
          }
        });
    thread.start();
    return thread;
  }

  /** For a racer that may lose to a close, and then is rightly refused. */
  private static Runnable unlessClosed(Runnable racer) {
    return () -> {
      try {
        racer.run();
      } catch (IllegalStateException refused) {
        check(refused.getMessage().contains("Subject> was used after"), refused.getMessage());
      }
    };
  }

  private static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
