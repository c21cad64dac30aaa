package io.arc4j.internal;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A thread that remembers having been cancelled. Its interrupt flag does not: the exception that
 * ends a wait clears it.
 */
public abstract class Cancellable {
  // Not a ThreadLocal, whose first use on a thread allocates. A teardown looks here.
  private static final Map<Thread, Cancellable> RUNNING = new ConcurrentHashMap<>();

  // How many of those are cancelled. While none is, a teardown does not look.
  private static final AtomicInteger CANCELLED = new AtomicInteger();

  protected final Thread thread = Platform.newForkThread(this::runThenEnd);

  // Each goes from false to true, under this object's monitor.
  private volatile boolean cancelled;
  private boolean ended;

  // The thread is inside a deinit that began after the cancellation. Only the thread touches this.
  boolean hidden;

  // An interrupt is held back while `defers` says so. The lock guards both, and is held during an
  // interrupt, so that none arrives after the thread has asked for that.
  private final Object interruptLock = new Object();
  private @Nullable BooleanSupplier defers;
  private boolean isDeferred;

  /** Returns the one that this thread runs, if any. */
  public static @Nullable Cancellable current() {
    return RUNNING.get(Thread.currentThread());
  }

  /** Returns the one that this thread runs, if it is cancelled and that is not hidden. */
  static @Nullable Cancellable currentIfCancelled() {
    Cancellable current = CANCELLED.get() == 0 ? null : current();
    return current != null && current.cancelled && !current.hidden ? current : null;
  }

  protected abstract void run();

  /** Starts the thread. If this throws, it has not started. */
  public final void start() {
    try {
      RUNNING.put(thread, this);
      thread.start();
    } catch (RuntimeException | Error failure) {
      end();
      throw failure;
    }
  }

  /** Records the cancellation, and leaves the interrupt to the caller. True the first time. */
  public final synchronized boolean markCancelled() {
    if (cancelled) {
      return false;
    }
    if (!ended) {
      CANCELLED.incrementAndGet();
    }
    cancelled = true;
    return true;
  }

  public final boolean isCancelled() {
    return cancelled;
  }

  /**
   * Interrupts the thread. That closes a channel which it is using, and a failure there is logged.
   */
  public final void interrupt() {
    try {
      synchronized (interruptLock) {
        isDeferred = defers != null && defers.getAsBoolean();
        if (!isDeferred) {
          thread.interrupt();
        }
      }
    } catch (RuntimeException | Error failure) {
      LockSupport.unpark(thread); // The interrupt has set the flag, but may not have come to this.
      Log.unclaimed(failure);
    }
  }

  /**
   * Holds back an interrupt that comes while a condition is true, as it would close a shared
   * channel. Only the thread itself calls this.
   *
   * @return what to pass to {@link #restoreDeferral}
   */
  public final @Nullable BooleanSupplier deferInterruptWhile(BooleanSupplier condition) {
    synchronized (interruptLock) {
      BooleanSupplier outer = defers;
      defers = outer == null ? condition : () -> outer.getAsBoolean() || condition.getAsBoolean();
      return outer;
    }
  }

  /** Ends the latest {@link #deferInterruptWhile}, and delivers an interrupt that it held back. */
  public final void restoreDeferral(@Nullable BooleanSupplier outer) {
    synchronized (interruptLock) {
      defers = outer;
      if (isDeferred) {
        interrupt();
      }
    }
  }

  private void runThenEnd() {
    try {
      run();
    } finally {
      end();
    }
  }

  private synchronized void end() {
    ended = true;
    if (cancelled) {
      CANCELLED.decrementAndGet();
    }
    RUNNING.remove(thread);
  }
}
