package io.arc4j.leaks.record;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.trace.Observer;
import io.arc4j.internal.trace.Tracking;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides who is interested in each new handle: the open trackers, and the watchdog. */
public final class Recorder implements Observer {
  /*
   * A sampled handle costs a few microseconds, mostly for its two stacks. At this rate that is less
   * than half of what creating and closing an object costs.
   */
  private static final int SAMPLING_INTERVAL = 1024;

  private static final String MODE = System.getProperty(Tracking.PROPERTY, "off");
  private static final boolean SAMPLE = MODE.equals("sample");
  private static final boolean ALL = MODE.equals("all");
  private static final boolean VALID = SAMPLE || ALL || MODE.equals("off");

  /** For the service loader. All of the state is static. */
  public Recorder() {
    // The first handle that needs these may be made with little stack.
    Fields.initialize(MethodHandles.lookup(), Handle.class, Watchdog.class);
  }

  /** Opens a ledger, which follows every thread or this thread's work, until it is stopped. */
  public static Ledger start(boolean followsEveryThread) {
    checkMode();
    Tracking.turnOn(new Recorder());
    return Accounts.open(followsEveryThread);
  }

  public static void stop(Ledger ledger) {
    Accounts.close(ledger);
  }

  @Override
  public @Nullable Trace opened(Class<?> kind, boolean owns, Counted target) {
    checkMode();
    boolean chosen = ALL || (SAMPLE && ThreadLocalRandom.current().nextInt(SAMPLING_INTERVAL) == 0);
    boolean watched = chosen && Watchdog.patrol();
    if ((!watched && Accounts.all().isEmpty())
        || Library.UNREPORTED.equals(Library.reportedAs(target.type()))) {
      return null;
    }
    return record(kind, owns, target, watched);
  }

  @Override
  public boolean followsAll() {
    List<Ledger> open = Accounts.all();
    for (Ledger ledger : open) {
      if (ledger.followsEveryThread) {
        return true;
      }
    }
    return ALL || Accounts.current(open) != null;
  }

  @Override
  public @Nullable Object account() {
    return Accounts.currentId();
  }

  @Override
  public @Nullable Object switchAccount(@Nullable Object account) {
    return Accounts.switchTo((Long) account);
  }

  private static @Nullable Trace record(
      Class<?> kind, boolean owns, Counted target, boolean watched) {
    List<Ledger> open = Accounts.all();
    List<Set<Handle>> interested = new ArrayList<>(open.size());
    Ledger account = Accounts.current(open);
    for (Ledger ledger : open) {
      if (ledger.followsEveryThread || ledger.equals(account)) {
        interested.add(ledger.open);
      }
    }
    return watched || !interested.isEmpty()
        ? Handle.opened(kind, owns, target, interested, watched)
        : null;
  }

  private static void checkMode() {
    if (!VALID) {
      throw new IllegalArgumentException(
          "-D" + Tracking.PROPERTY + " must be off, sample or all, but is \"" + MODE + "\".");
    }
  }
}
