package io.arc4j.leaks.record;

import io.arc4j.internal.Counted;
import io.arc4j.internal.trace.Observer.Trace;
import java.io.Serial;
import java.lang.ref.Reference;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What is known of one tracked handle. */
public final class Handle implements Trace {
  // Most handles close at once, and their stacks are never read. Past this many that have not, a
  // stack is read at once, so that equal ones share their memory.
  private static final int MAX_UNREAD_STACKS = 4096;

  private static final AtomicLong SERIALS = new AtomicLong();

  public final long serial = SERIALS.getAndIncrement();
  public final Class<?> kind;
  public final boolean owns;
  public final Counted target;
  public final Site site = new Site();

  private final List<Set<Handle>> ledgers;
  private final Watchdog.@Nullable Watch watch;
  private final AtomicReference<@Nullable Site> closedAt = new AtomicReference<>();
  private boolean isClosed; // Only to spare a second close the work.

  private Handle(
      Class<?> kind, boolean owns, Counted target, List<Set<Handle>> ledgers, boolean watched) {
    this.kind = kind;
    this.owns = owns;
    this.target = target;
    this.ledgers = ledgers;
    this.watch = watched ? Watchdog.watch(this, kind, target.type(), site) : null;
  }

  static Handle opened(
      Class<?> kind, boolean owns, Counted target, List<Set<Handle>> ledgers, boolean watched) {
    var handle = new Handle(kind, owns, target, ledgers, watched);
    try {
      int open = watched ? Watchdog.watching() : 0;
      for (Set<Handle> ledger : ledgers) {
        ledger.add(handle);
        open = Math.max(open, ledger.size());
      }
      if (open > MAX_UNREAD_STACKS) {
        var unused = handle.site.stack();
      }
    } catch (OutOfMemoryError noRoom) {
      handle.discard();
      throw noRoom;
    }
    return handle;
  }

  @Override
  public void closed() {
    if (isClosed) {
      return;
    }
    try {
      closedAt.compareAndSet(null, new Site());
    } catch (OutOfMemoryError noRoom) {
      // The close must go on. A later use of the handle will not say where it was.
    }
    discard();
  }

  @Override
  public void discard() {
    try {
      for (int i = 0; i < ledgers.size(); i++) { // An iterator would need memory.
        ledgers.get(i).remove(this);
      }
      if (watch != null) {
        watch.cancel();
      }
      isClosed = true;
    } finally {
      Reference.reachabilityFence(this); // Or the collector could find it first, and cry leak.
    }
  }

  @Override
  public @Nullable Throwable closeSite() {
    Site close = closedAt.get();
    if (close == null) {
      return null;
    }
    var cause =
        new ClosedHere("by " + close.stack().via() + " on thread " + Text.quoted(close.thread));
    cause.setStackTrace(close.stack().frames().toArray(StackTraceElement[]::new));
    return cause;
  }

  /** The cause of a use after close. */
  private static final class ClosedHere extends Exception {
    @Serial private static final long serialVersionUID = 1;

    ClosedHere(String message) {
      super(message);
    }
  }
}
