package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Hook;
import io.arc4j.internal.Trace;
import io.arc4j.internal.Tracer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides who is interested in each new handle. {@link Hook} makes the one instance. */
final class Recorder implements Tracer {
  /*
   * A sampled handle costs a few microseconds, mostly for its two stacks. At this rate that is less
   * than half of what creating and closing an object costs.
   */
  private static final int SAMPLING_INTERVAL = 1024;

  private static final String MODE = System.getProperty(Hook.PROPERTY, "off");
  private static final boolean SAMPLE = MODE.equals("sample");
  private static final boolean ALL = MODE.equals("all");
  private static final boolean VALID = SAMPLE || ALL || MODE.equals("off");

  // The ledger of the innermost LeakTracker.startHere() that this thread descends from.
  private static final InheritableThreadLocal<@Nullable Ledger> ACCOUNT =
      new InheritableThreadLocal<>() {
        // A test that blocks makes JUnit's pool start a worker, which goes on to run other tests.
        @Override
        protected @Nullable Ledger childValue(@Nullable Ledger parent) {
          String worker = ForkJoinWorkerThread.class.getName();
          return parent == null
                  || StackWalker.getInstance()
                      .walk(frames ->
                          frames.anyMatch(frame ->
                              frame.getClassName().equals(worker)
                                  && frame.getMethodName().equals("<init>")))
              ? null
              : parent;
        }
      };

  // The ledgers of the trackers that are open. Replaced whole at each change.
  private static final AtomicReference<List<Ledger>> OPEN = new AtomicReference<>(List.of());

  static void start(Ledger ledger) {
    checkMode();
    OPEN.updateAndGet(open -> Stream.concat(open.stream(), Stream.of(ledger)).toList());
    Hook.turnOn();
  }

  /** Puts this thread on a new ledger's account, until that is stopped. */
  static void enter(Ledger ledger) {
    ledger.outer = ACCOUNT.get();
    ACCOUNT.set(ledger);
  }

  static void stop(Ledger ledger) {
    OPEN.updateAndGet(open -> open.stream().filter(other -> !other.equals(ledger)).toList());
    if (ledger.equals(ACCOUNT.get())) {
      Ledger outer = ledger.outer;
      while (outer != null && !OPEN.get().contains(outer)) {
        outer = outer.outer; // Trackers may overlap, so it can have stopped first.
      }
      ACCOUNT.set(outer);
    }
  }

  @Override
  public @Nullable Trace opened(Class<?> kind, boolean owns, Counted target) {
    checkMode();
    boolean chosen = ALL || (SAMPLE && ThreadLocalRandom.current().nextInt(SAMPLING_INTERVAL) == 0);
    boolean watched = chosen && Watchdog.patrol();
    List<Ledger> open = OPEN.get();
    return watched || !open.isEmpty() ? record(kind, owns, target, watched, open) : null;
  }

  @Override
  public @Nullable Object account() {
    return OPEN.get().isEmpty() ? null : ACCOUNT.get();
  }

  @Override
  public @Nullable Object switchAccount(@Nullable Object account) {
    if (account == null && OPEN.get().isEmpty()) {
      return null; // Spares each thread a map. Any account that this one is on has been closed.
    }
    Ledger previous = ACCOUNT.get();
    ACCOUNT.set((Ledger) account);
    return previous;
  }

  private static @Nullable Trace record(
      Class<?> kind, boolean owns, Counted target, boolean watched, List<Ledger> open) {
    List<Ledger> interested = new ArrayList<>(open.size());
    for (Ledger ledger : open) {
      if (ledger.followsEveryThread || ledger.equals(ACCOUNT.get())) {
        interested.add(ledger);
      }
    }
    return watched || !interested.isEmpty()
        ? Handle.opened(kind, owns, target, interested, watched)
        : null;
  }

  private static void checkMode() {
    if (!VALID) {
      throw new IllegalArgumentException(
          "-D" + Hook.PROPERTY + " must be off, sample or all, but is \"" + MODE + "\".");
    }
  }
}
