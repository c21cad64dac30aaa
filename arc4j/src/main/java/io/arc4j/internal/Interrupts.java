package io.arc4j.internal;

import org.jspecify.annotations.Nullable;

/**
 * Keeps an earlier interrupt from clean-up code. It could arrive in two ways: as the thread's flag,
 * or as the memory of a {@link Cancellable}.
 */
public final class Interrupts {
  /** What {@link #hide} returns if there was nothing to hide. */
  public static final int NONE = 0;

  private static final int FLAG = 1;
  private static final int CANCELLATION = 2;

  private Interrupts() {}

  public static boolean isPending() {
    return Thread.currentThread().isInterrupted() || Cancellable.currentIfCancelled() != null;
  }

  /** Returns what it has hidden, for {@link #restore}. */
  public static int hide() {
    Cancellable cancelled = Cancellable.currentIfCancelled();
    int flag = Thread.interrupted() ? FLAG : NONE;
    if (cancelled == null) {
      return flag;
    }
    cancelled.hidden = true;
    return flag | CANCELLATION;
  }

  /**
   * Brings back what was hidden. If the clean-up threw {@link InterruptedException}, this sets the
   * flag as well, because the caller is about to wrap that exception.
   */
  public static void restore(int hidden, @Nullable Throwable thrown) {
    Cancellable cancelled = (hidden & CANCELLATION) == 0 ? null : Cancellable.current();
    if (cancelled != null) {
      cancelled.hidden = false;
    }
    if ((hidden & FLAG) != 0 || thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
  }
}
