package io.arc4j.internal;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the depth of callbacks that set one another off, as the futures of a long chain do. The
 * first few nest as usual. A deeper one runs when the one that set it off has returned.
 */
public final class Trampoline {
  private static final int MAX_DEPTH = 16;

  // Set only during a run, so that an idle thread keeps nothing.
  private static final ThreadLocal<@Nullable Trampoline> CURRENT = new ThreadLocal<>();

  // How many threads are at the greatest depth. While none is, isFull touches no thread's map.
  private static final AtomicInteger FULL = new AtomicInteger();

  private final Queue<Runnable> deferred = new ArrayDeque<>(0);
  private int depth;

  private Trampoline() {}

  /** Runs a callback. It has no caller to throw to, so a failure is logged. */
  public static void run(Runnable callback) {
    Trampoline current = CURRENT.get();
    if (current != null) {
      current.nest(callback);
      return;
    }
    try {
      var outermost = new Trampoline();
      CURRENT.set(outermost);
      outermost.nest(callback);
    } finally {
      CURRENT.remove();
    }
  }

  /** Runs a stage's callback: at once, if there is no memory to queue it. */
  public static <R extends @Nullable Object> void run(
      BiConsumer<R, @Nullable Throwable> callback, R result, @Nullable Throwable failure) {
    try {
      run(() -> callback.accept(result, failure));
    } catch (OutOfMemoryError beforeItRan) {
      callback.accept(result, failure);
    }
  }

  /** Tells whether {@link #run} would defer a callback. */
  public static boolean isFull() {
    Trampoline current = FULL.get() == 0 ? null : CURRENT.get();
    return current != null && current.depth == MAX_DEPTH;
  }

  /** Lets callbacks nest afresh, until {@link #resume}, for code that may wait for them. */
  public static @Nullable Trampoline suspend() {
    if (!isFull()) {
      return null;
    }
    Trampoline suspended = requireNonNull(CURRENT.get());
    CURRENT.remove();
    return suspended;
  }

  public static void resume(@Nullable Trampoline suspended) {
    if (suspended != null) {
      CURRENT.set(suspended);
    }
  }

  /** Runs the deferred callbacks, for a caller that is about to wait for one. */
  public static void catchUp() {
    if (isFull()) {
      requireNonNull(CURRENT.get()).runDeferred();
    }
  }

  private void nest(Runnable callback) {
    if (depth == MAX_DEPTH) {
      deferred.add(callback);
      return;
    }
    boolean isFull = ++depth == MAX_DEPTH;
    try {
      if (isFull) {
        FULL.incrementAndGet();
      }
      runOrLog(callback);
      runDeferred();
    } finally {
      depth--;
      if (isFull) {
        FULL.decrementAndGet();
      }
    }
  }

  private void runDeferred() {
    for (Runnable next = deferred.poll(); next != null; next = deferred.poll()) {
      runOrLog(next);
    }
  }

  private static void runOrLog(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException | Error failure) {
      Log.unclaimed(failure);
    }
  }
}
