package io.arc4j.internal;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the depth of callbacks that set one another off, as the futures of a long chain do. The
 * first few nest as usual. A deeper one runs when the one that set it off has returned.
 */
public final class Trampoline {
  private static final int MAX_DEPTH = 16;

  // Set only during a run, so that an idle thread keeps nothing.
  private static final ThreadLocal<@Nullable Trampoline> CURRENT = new ThreadLocal<>();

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

  private void nest(Runnable callback) {
    if (depth == MAX_DEPTH) {
      deferred.add(callback);
      return;
    }
    depth++;
    try {
      for (Runnable next = callback; next != null; next = deferred.poll()) {
        try {
          next.run();
        } catch (RuntimeException | Error failure) {
          Log.unclaimed(failure);
        }
      }
    } finally {
      depth--;
    }
  }
}
