package io.arc4j.caffeine;

import io.arc4j.Consumed;
import io.arc4j.Owner;
import io.arc4j.Strong;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Closes the handles that Caffeine removes. Caffeine reports them from under its locks, where no
 * deinit may run. So each thread keeps a list, and closes it at the end of its call of the cache.
 *
 * <p>This is also Caffeine's executor, and runs each task at once. So the thread that removes a
 * handle is the one that hears of it.
 */
final class Removals implements Executor, AutoCloseable {
  @SuppressWarnings("ThreadLocalUsage") // It is set only during a call.
  private final ThreadLocal<@Nullable List<Strong<?>>> removed = new ThreadLocal<>();

  // How many threads have a list. While none has, a hit does not look in its thread's map.
  private final AtomicInteger lists = new AtomicInteger();
  private final AtomicLong listsClosed = new AtomicLong();

  // A scheduler's thread comes to execute() with no call of the cache around it, and so must close
  // its own list. To tell it from the others, each call then makes its list at the start.
  private final boolean hasScheduler;

  Removals(boolean hasScheduler) {
    this.hasScheduler = hasScheduler;
  }

  /** Starts a call of the cache, which must end with {@link #close} or {@link #closeAndLog}. */
  Removals open() {
    if (hasScheduler) {
      var unused = list();
    }
    return this;
  }

  void add(@Consumed @Nullable Strong<?> handle) {
    if (handle != null) {
      list().add(handle);
    }
  }

  /** Closes what this thread has removed. One failure skips no other, and the first is thrown. */
  @Override
  public void close() {
    List<Strong<?>> mine = lists.get() == 0 ? null : removed.get();
    if (mine != null) {
      removed.remove();
      lists.decrementAndGet();
      if (!mine.isEmpty()) {
        listsClosed.incrementAndGet();
        Owner.closeAll(mine);
      }
    }
  }

  /** For a call that only chanced to remove something, and whose own result must not be lost. */
  void closeAndLog() {
    try {
      close();
    } catch (RuntimeException | Error failure) {
      log(failure);
    }
  }

  static void log(Throwable failure) {
    System.getLogger("io.arc4j")
        .log(Level.WARNING, "The clean-up of a value that a cache had dropped failed.", failure);
  }

  /** Returns a number that changes before any removed handle is closed. */
  long generation() {
    return listsClosed.get();
  }

  @Override
  public void execute(Runnable task) {
    if (!hasScheduler || removed.get() != null) {
      task.run();
      return;
    }
    open();
    try {
      task.run();
    } finally {
      closeAndLog();
    }
  }

  private List<Strong<?>> list() {
    List<Strong<?>> mine = removed.get();
    if (mine == null) {
      mine = new ArrayList<>();
      removed.set(mine);
      lists.incrementAndGet();
    }
    return mine;
  }
}
