package io.arc4j;

import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileLockInterruptionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.StampedLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A scope's task, its thread, and the question of who gets its outcome: a caller or the scope. */
final class Fork<R extends @Nullable Object> extends FutureTask<R> {
  private static final ThreadLocal<Fork<?>> CURRENT = new ThreadLocal<>();
  private static final int MAX_CAUSES = 32; // A chain of causes may be a loop.

  final ScopeStack stack;

  // What the task has added to its scope, oldest first, and whether it is too late for more.
  // Guarded by the stack.
  final List<Object> additions = new ArrayList<>();
  boolean isPassed;

  private final Thread thread = Thread.ofVirtual().unstarted(this::runOnThread);

  // Set by whoever takes the outcome.
  private final AtomicBoolean taken = new AtomicBoolean();

  // get() shares this lock and the teardown takes it alone, once the task is over. So a caller that
  // was already waiting gets the outcome, whichever of the two wakes first.
  private final StampedLock fetching = new StampedLock();

  // Whether the scope, or the holder of the future, has interrupted the thread.
  private final AtomicBoolean interrupted = new AtomicBoolean();
  private boolean startsInterrupted;

  // The outcome, which FutureTask drops once cancelled. The fork's thread writes these, and the
  // teardown reads them after joining it.
  private @Nullable R result;
  private List<Throwable> failures = List.of();

  // The task itself ran the teardown, so there is none left to come.
  private boolean outlivesScope;

  Fork(Callable<R> task, ScopeStack stack) {
    super(task);
    this.stack = stack;
  }

  /** Returns the fork that this thread is running, if any. */
  static @Nullable Fork<?> current() {
    return Thread.currentThread().isVirtual() ? CURRENT.get() : null;
  }

  void start(boolean interrupted) {
    this.interrupted.set(interrupted);
    startsInterrupted = interrupted;
    thread.start();
  }

  boolean tryMarkInterrupted() {
    return !interrupted.getAndSet(true);
  }

  boolean wasInterrupted() {
    return interrupted.get();
  }

  void interrupt() {
    thread.interrupt();
  }

  /**
   * Waits for the thread to end, through any interrupt, and disposes of an outcome that nobody has
   * fetched. Returns the failures that the scope must throw, all unchecked.
   */
  List<Throwable> awaitEnd(Runnable onInterrupt) {
    if (thread.equals(Thread.currentThread())) {
      outlivesScope = true;
      return List.of();
    }
    boolean wasInterrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        wasInterrupted = true;
        onInterrupt.run();
      }
    }
    Teardown.restoreInterrupt(wasInterrupted, /* thrown= */ null);
    return dispose();
  }

  private List<Throwable> dispose() {
    fetching.unlockWrite(fetching.writeLock());
    if (taken.getAndSet(true)) {
      return List.of();
    }
    try {
      Consuming.discard(result);
    } catch (Throwable failure) {
      return List.of(failure);
    }
    List<Throwable> unchecked = new ArrayList<>();
    for (Throwable failure : failures) {
      unchecked.add(
          Failures.isUnchecked(failure)
              ? failure
              : new DeinitException("A fork failed, and nobody fetched its future.", failure));
    }
    return unchecked;
  }

  private void runOnThread() {
    CURRENT.set(this);
    Teardown.restoreInterrupt(startsInterrupted, /* thrown= */ null);
    super.run();
    if (outlivesScope) {
      dispose().forEach(Failures::log);
    }
  }

  /** Only the fork's own thread runs it, whatever its future is cast to. */
  @Override
  public void run() {}

  @Override
  protected void set(R result) {
    this.result = result;
    super.set(result);
  }

  @Override
  protected void setException(Throwable failure) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MAX_CAUSES)
            .distinct()
            .toList();
    if (interrupted.get() && causes.stream().anyMatch(Fork::isInterruption)) {
      // Clean-up that failed on the way out of an interruption has failed all the same.
      failures = causes.stream().flatMap(cause -> Stream.of(cause.getSuppressed())).toList();
    } else {
      failures = List.of(failure);
    }
    super.setException(failure);
  }

  private static boolean isInterruption(Throwable failure) {
    return switch (failure) {
      case SocketTimeoutException _ -> false;
      case InterruptedException _, InterruptedIOException _ -> true;
      case ClosedByInterruptException _, FileLockInterruptionException _ -> true;
      // How a virtual thread's socket call ends when it is interrupted.
      case SocketException _ -> Thread.currentThread().isInterrupted();
      default -> false;
    };
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    boolean cancelled = super.cancel(/* mayInterruptIfRunning= */ false);
    if (cancelled && mayInterruptIfRunning) {
      interrupted.set(true);
      thread.interrupt();
    }
    return cancelled;
  }

  @Override
  public R get() throws InterruptedException, ExecutionException {
    try {
      return get(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
    } catch (TimeoutException e) {
      throw new AssertionError("292 years have passed", e);
    }
  }

  @Override
  public R get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    long stamp = fetching.readLock();
    try {
      return fetched(super.get(timeout, unit));
    } catch (ExecutionException failure) {
      throw fetched(failure);
    } finally {
      fetching.unlockRead(stamp);
    }
  }

  @Override
  public R resultNow() {
    return fetched(super.resultNow());
  }

  @Override
  public Throwable exceptionNow() {
    return fetched(super.exceptionNow());
  }

  private <O extends @Nullable Object> O fetched(O outcome) {
    taken.set(true);
    return outcome;
  }
}
