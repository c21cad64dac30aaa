package io.arc4j.leaks.record;

import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The open ledgers, and which of them each thread's handles are charged to. A ledger that follows
 * one thread's work is an account.
 */
final class Accounts {
  // The id of the thread's account, negated if the thread inherited it. A number, so that a thread
  // which outlives a tracker keeps neither that nor the library's class loader.
  private static final InheritableThreadLocal<@Nullable Long> CURRENT =
      new InheritableThreadLocal<>() {
        @Override
        protected @Nullable Long childValue(@Nullable Long parent) {
          return parent == null || parent == 0 ? null : -Math.abs(parent);
        }
      };

  // For a task whose submitter was on no account, which differs from a thread that has never had
  // one.
  private static final Long NONE = 0L;

  // What switchTo returns for a thread that has never had an account, so that it can be put back.
  private static final Long UNSET = Long.MIN_VALUE;

  // Replaced whole at each change, under the class's monitor.
  private static volatile List<Ledger> open = List.of();
  private static long lastId;

  private Accounts() {}

  static List<Ledger> all() {
    return open;
  }

  static synchronized Ledger open(boolean followsEveryThread) {
    var ledger = new Ledger(++lastId, followsEveryThread);
    List<Ledger> grown = Stream.concat(open.stream(), Stream.of(ledger)).toList();
    if (!followsEveryThread) {
      ledger.outer = current(open);
      CURRENT.set(ledger.id);
    }
    open = grown;
    return ledger;
  }

  static synchronized void close(Ledger ledger) {
    open = open.stream().filter(other -> !other.equals(ledger)).toList();
    Ledger outer = ledger.outer;
    ledger.outer = null;
    for (Ledger other : open) {
      if (ledger.equals(other.outer)) {
        other.outer = outer; // Trackers may overlap, so an outer one can close first.
      }
    }
    if (Long.valueOf(ledger.id).equals(CURRENT.get())) {
      CURRENT.set(outer == null ? null : outer.id);
    }
  }

  /** Returns this thread's account, if it is among the open ledgers. */
  static @Nullable Ledger current(List<Ledger> among) {
    Long id = among.isEmpty() ? null : CURRENT.get();
    ForkJoinPool pool = ForkJoinTask.getPool();
    if (pool != null && (id == null || id < 0) && pool.equals(ForkJoinPool.commonPool())) {
      return soleAccount(among); // Whoever happened to start this worker has no claim to it.
    }
    for (Ledger ledger : among) {
      if (id != null && ledger.id == Math.abs(id)) {
        // When a task blocks, its pool starts a worker, which goes on to run unrelated tasks.
        return id < 0 && ledger.isSiblingOfItsStarter() ? null : ledger;
      }
    }
    return null;
  }

  static @Nullable Long currentId() {
    Ledger account = current(open);
    return account == null ? null : account.id;
  }

  static @Nullable Long switchTo(@Nullable Long id) {
    if (id == null && open.isEmpty()) {
      return null; // Spares each thread a map. Any account that this one is on has been closed.
    }
    Long previous = CURRENT.get();
    CURRENT.set(id == null ? NONE : UNSET.equals(id) ? null : id);
    return previous == null ? UNSET : previous;
  }

  /** Returns the innermost account, unless there are several that do not nest. */
  private static @Nullable Ledger soleAccount(List<Ledger> among) {
    Ledger innermost = null;
    for (Ledger ledger : among) {
      if (!ledger.followsEveryThread) {
        if (innermost != null && !innermost.equals(ledger.outer)) {
          return null;
        }
        innermost = ledger;
      }
    }
    return innermost;
  }
}
