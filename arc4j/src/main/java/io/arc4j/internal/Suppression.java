package io.arc4j.internal;

import org.jspecify.annotations.Nullable;

/** The rule for several failures: the first is thrown, and it carries the rest as suppressed. */
public final class Suppression {
  private Suppression() {}

  /** Returns the first of two failures, either of which may be missing. */
  public static @Nullable Throwable first(@Nullable Throwable earlier, @Nullable Throwable later) {
    if (earlier == null) {
      return later;
    }
    if (later != null) {
      add(earlier, later);
    }
    return earlier;
  }

  /** Adds a later failure to the first, if there is memory to do so. */
  @SuppressWarnings("ReferenceEquality")
  public static void add(Throwable first, Throwable later) {
    try {
      if (later != first) { // A broken resource may throw one stored exception again and again.
        first.addSuppressed(later);
      }
    } catch (OutOfMemoryError noRoom) {
      // The clean-up that is still to come matters more than this record.
    }
  }

  public static boolean isUnchecked(Throwable failure) {
    return failure instanceof RuntimeException || failure instanceof Error;
  }

  /**
   * Throws a failure that is known to be unchecked. It is declared to return for `throw`'s sake.
   */
  public static RuntimeException rethrow(Throwable unchecked) {
    if (unchecked instanceof Error error) {
      throw error;
    }
    throw (RuntimeException) unchecked;
  }

  /** Throws a failure that is known to be unchecked, if there is one. */
  public static void throwIfAny(@Nullable Throwable unchecked) {
    if (unchecked != null) {
      throw rethrow(unchecked);
    }
  }
}
