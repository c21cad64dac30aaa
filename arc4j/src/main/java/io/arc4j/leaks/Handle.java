package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Trace;
import java.io.Serial;
import java.lang.ref.Reference;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** What is known of one tracked handle. */
final class Handle implements Trace {
  // Most handles close at once, and their stacks are never read. Past this many that have not, a
  // stack is read at once, so that equal ones share their memory.
  private static final int MAX_UNREAD_STACKS = 4096;

  private static final AtomicLong SERIALS = new AtomicLong();

  final long serial = SERIALS.getAndIncrement();
  final Class<?> kind;
  final boolean owns;
  final Counted target;
  final Site site = new Site();

  private final List<Ledger> ledgers;
  private final Watchdog.@Nullable Watch watch;
  private final AtomicReference<@Nullable Site> closedAt = new AtomicReference<>();

  private Handle(
      Class<?> kind, boolean owns, Counted target, List<Ledger> ledgers, boolean watched) {
    this.kind = kind;
    this.owns = owns;
    this.target = target;
    this.ledgers = ledgers;
    this.watch = watched ? Watchdog.watch(this, kind, target.type(), site) : null;
  }

  static Handle opened(
      Class<?> kind, boolean owns, Counted target, List<Ledger> ledgers, boolean watched) {
    var handle = new Handle(kind, owns, target, ledgers, watched);
    int open = watched ? Watchdog.watching() : 0;
    for (Ledger ledger : ledgers) {
      ledger.open.add(handle);
      open = Math.max(open, ledger.open.size());
    }
    if (open > MAX_UNREAD_STACKS) {
      var _ = handle.site.stack();
    }
    return handle;
  }

  @Override
  public void closed() {
    try {
      if (closedAt.get() == null && closedAt.compareAndSet(null, new Site())) {
        for (Ledger ledger : ledgers) {
          ledger.open.remove(this);
        }
        if (watch != null) {
          watch.cancel();
        }
      }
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
