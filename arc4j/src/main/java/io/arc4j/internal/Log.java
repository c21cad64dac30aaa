package io.arc4j.internal;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** Reports what has no caller or future to go to. */
public final class Log {
  private static volatile boolean hasStarted;

  private Log() {}

  public static void unclaimed(Throwable failure) {
    try {
      write(
          Level.WARNING,
          "A task or its clean-up failed, and no caller is left to throw to.",
          failure);
    } catch (OutOfMemoryError noRoom) {
      // Even a constant needs heap at its first use.
    }
  }

  /** Never throws: a broken logger must not stop a clean-up, or reach native code. */
  public static void write(Level level, String message, @Nullable Throwable failure) {
    try {
      // The first message starts the JDK's logging and its file system.
      if (hasStarted || Headroom.isEnoughToInitialize()) {
        System.getLogger("io.arc4j").log(level, message, failure);
        hasStarted = true;
      }
    } catch (RuntimeException | Error broken) {
      // There is nowhere else to report it.
    }
  }
}
