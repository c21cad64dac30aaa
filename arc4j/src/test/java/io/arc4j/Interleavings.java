package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;

import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.jetbrains.lincheck.LincheckSettings;

/** Runs three racers under Lincheck, which interleaves them at every shared access. */
final class Interleavings {
  static volatile Object shared;
  static final int INTERLEAVINGS = Integer.getInteger("lincheck.interleavings", 300);
  // Lincheck takes anything longer for a livelock. Backoff and Headroom pass its defaults.
  static final int LONGEST_LOOP = 130;
  static final int DEEPEST_RECURSION = 40;

  private static final int FEWEST_THAT_A_RACE_HAS = 2_000;

  static {
    // A search whose runs include the library's first-use work ends after three of them.
    Startup.ensure();
  }

  /**
   * An object under test. Its checks are plain, so that Lincheck has no library to step through.
   */
  static final class Subject {
    final AtomicInteger deinits = new AtomicInteger();
    final AtomicInteger frees = new AtomicInteger();
    final Strong<Subject> owner = Strong.of(this, Subject::deinit, Subject::free);

    Subject() {
      share(this);
    }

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

  private Interleavings() {}

  /**
   * Lincheck does not switch threads at the plain and volatile fields of an object that it takes
   * for one thread's own, and it cannot see what a lambda captures. A static field convinces it.
   */
  static void share(Object root) {
    shared = root;
  }

  /** Fails if the search gives up early, which Lincheck reports as a success. */
  static void explore(Runnable scenario) {
    var runs = new AtomicInteger();
    // The public method takes no settings.
    Lincheck.runConcurrentTestInternal$lincheck(
        INTERLEAVINGS,
        new LincheckSettings(
            /* analyzeStdLib= */ true,
            LONGEST_LOOP,
            /* loopBound= */ 10 * LONGEST_LOOP,
            DEEPEST_RECURSION),
        () -> {
          runs.incrementAndGet();
          scenario.run();
        });
    check(
        runs.get() >= Math.min(INTERLEAVINGS, FEWEST_THAT_A_RACE_HAS),
        "the search ended after " + runs + " runs");
  }

  static void race(Runnable onThisThread, Runnable second, Runnable third) {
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
  static Runnable unlessClosed(Runnable racer) {
    return () -> {
      try {
        racer.run();
      } catch (IllegalStateException refused) {
        check(refused.getMessage().contains("Subject> was used after"), refused.getMessage());
      }
    };
  }

  static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
