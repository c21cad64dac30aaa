package io.arc4j.internal;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the depth of callbacks that set one another off, as the futures of a long chain do. The
 * first few nest as usual. A deeper one is deferred until the one that set it off has returned.
 *
 * <p>Nobody must wait for a callback that their own thread has deferred. So the library's waits
 * first {@linkplain #catchUp catch up}, and a deinit or a task, which may wait for anything, is
 * given {@linkplain #allowDeeper another level}.
 */
public final class Trampoline {
  private static final int USUAL_LIMIT = 16;

  // A chain that runs through a deinit at every link must not overflow the stack either.
  private static final int HARD_LIMIT = 64;

  // Set only during a run, so that an idle thread keeps nothing.
  private static final ThreadLocal<@Nullable Trampoline> CURRENT = new ThreadLocal<>();

  // How many threads have reached the usual limit. While none has, nobody looks in a thread's map.
  private static final AtomicInteger DEEP = new AtomicInteger();

  private final Queue<Runnable> deferred = new ArrayDeque<>(0);
  private int depth;
  private int limit = USUAL_LIMIT;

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

  /**
   * Runs the deferred callbacks, and makes sure that none which the caller sets off is left
   * deferred.
   *
   * @return what to pass to {@link #restore}
   */
  public static @Nullable Trampoline allowDeeper() {
    Trampoline full = ifFull();
    if (full == null || full.limit == HARD_LIMIT) {
      return null;
    }
    full.limit++;
    if (!full.deferred.isEmpty()) {
      full.nest(full.deferred.remove()); // And the rest of them, at the new level.
    }
    return full;
  }

  public static void restore(@Nullable Trampoline deepened) {
    if (deepened != null) {
      deepened.limit--;
    }
  }

  /** Runs this thread's deferred callbacks, for a caller that is about to wait. */
  public static void catchUp() {
    Trampoline current = DEEP.get() == 0 ? null : CURRENT.get();
    if (current != null) {
      current.runDeferred();
    }
  }

  private static @Nullable Trampoline ifFull() {
    Trampoline current = DEEP.get() == 0 ? null : CURRENT.get();
    return current != null && current.depth == current.limit ? current : null;
  }

  private void nest(Runnable callback) {
    if (depth == limit) {
      deferred.add(callback);
      return;
    }
    boolean becomesDeep = ++depth == USUAL_LIMIT;
    try {
      if (becomesDeep) {
        DEEP.incrementAndGet();
      }
      runOrLog(callback);
      runDeferred();
    } finally {
      depth--;
      if (becomesDeep) {
        DEEP.decrementAndGet();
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
