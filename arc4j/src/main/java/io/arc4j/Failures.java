package io.arc4j;

import io.arc4j.internal.Trace;
import org.jspecify.annotations.Nullable;

/** The library's error messages, and the rule that the first failure carries the rest. */
final class Failures {
  private Failures() {}

  /** Names a handle without calling any of the user's code: {@code Strong<java.io.File>}. */
  static String name(Class<?> kind, Class<?> valueType) {
    return kind.getSimpleName() + '<' + valueType.getTypeName() + '>';
  }

  static String describe(Class<?> kind, Class<?> valueType, boolean open) {
    return name(kind, valueType) + (open ? "[open]" : "[closed]");
  }

  static IllegalStateException closed(Class<?> kind, Class<?> valueType, @Nullable Trace trace) {
    return new IllegalStateException(
        name(kind, valueType)
            + " was used after close(), or after it was moved or consumed."
            + " Give each owner its own handle with retain().",
        Tracing.closeSite(trace));
  }

  static String closedDropIn(Class<?> shape, Class<?> valueType) {
    return name(shape, valueType)
        + " was used after close(). Give each owner its own with Strong.as().";
  }

  static IllegalStateException closedVariable(Class<?> kind) {
    return new IllegalStateException(
        kind.getSimpleName() + " was written after close(). To empty it for now, store(null).");
  }

  static IllegalStateException closedScope() {
    return new IllegalStateException(
        "Scope was used after close(), or after it was moved or consumed."
            + " Use the scope that move() or own() returned, or open another.");
  }

  static IllegalStateException ownerless(Class<?> valueType) {
    return new IllegalStateException(
        name(Unowned.class, valueType)
            + " was used after the last Strong handle closed."
            + " Keep an owner open for longer, or hold a Weak handle and test what it loads.");
  }

  static WrongThreadException wrongThread(Class<?> valueType, Thread owner) {
    return new WrongThreadException(
        name(Confined.class, valueType)
            + " belongs to "
            + owner
            + " but was used by "
            + Thread.currentThread()
            + ". Give other threads a handle from share().");
  }

  static IllegalStateException tooManyHandles(Class<?> valueType, long limit) {
    return new IllegalStateException(
        valueType.getTypeName()
            + " has too many open handles (limit="
            + limit
            + "). Close each handle when its owner is done.");
  }

  static String cleanUpFailed(Class<?> valueType) {
    return "The clean-up of " + valueType.getTypeName() + " failed. It will not run again.";
  }

  /** Returns {@code result}, which the user's function called {@code parameter} gave. */
  static <T> T requireResult(@Nullable T result, String parameter) {
    if (result == null) {
      throw new NullPointerException(parameter + " returned null");
    }
    return result;
  }

  /** Adds what a clean-up step threw to the failures so far. Returns the first, now unchecked. */
  static @Nullable Throwable add(
      @Nullable Throwable first, @Nullable Throwable thrown, Class<?> valueType) {
    if (thrown == null) {
      return first;
    }
    return add(
        first,
        isUnchecked(thrown) ? thrown : new DeinitException(cleanUpFailed(valueType), thrown));
  }

  /** The same, for a failure that is known to be unchecked. */
  static Throwable add(@Nullable Throwable first, Throwable unchecked) {
    if (first == null) {
      return unchecked;
    }
    suppress(first, unchecked);
    return first;
  }

  static boolean isUnchecked(Throwable failure) {
    return failure instanceof RuntimeException || failure instanceof Error;
  }

  /** Throws a result of {@link #add}. */
  static void throwIfAny(@Nullable Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    } else if (failure != null) {
      throw (RuntimeException) failure;
    }
  }

  /** Reports a failure that has no caller or future left to go to. */
  static void log(Throwable failure) {
    System.getLogger("io.arc4j")
        .log(
            System.Logger.Level.WARNING,
            "A task or its clean-up failed, with nobody left to tell.",
            failure);
  }

  /** Runs a clean-up on the way out of {@code failure}, which stays the one to be thrown. */
  static void cleanUpAfter(Throwable failure, Runnable cleanUp) {
    try {
      cleanUp.run();
    } catch (Throwable later) {
      suppress(failure, later);
    }
  }

  /** A broken resource may throw one stored exception again and again; it cannot carry itself. */
  @SuppressWarnings("ReferenceEquality")
  static void suppress(Throwable first, Throwable later) {
    if (later != first) {
      first.addSuppressed(later);
    }
  }
}
