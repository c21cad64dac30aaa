package io.arc4j;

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

  static IllegalStateException closed(Class<?> kind, Class<?> valueType) {
    return new IllegalStateException(
        name(kind, valueType)
            + " was used after close(), or after it was moved or consumed."
            + " Give each owner its own handle with retain().");
  }

  static String closedDropIn(Class<?> shape, Class<?> valueType) {
    return name(shape, valueType)
        + " was used after close(). Give each owner its own with Strong.as().";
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
    Throwable unchecked =
        thrown instanceof RuntimeException || thrown instanceof Error
            ? thrown
            : new DeinitException(cleanUpFailed(valueType), thrown);
    if (first == null) {
      return unchecked;
    }
    suppress(first, unchecked);
    return first;
  }

  /** Throws a result of {@link #add}. */
  static void throwIfAny(@Nullable Throwable failure) {
    if (failure instanceof Error error) {
      throw error;
    } else if (failure != null) {
      throw (RuntimeException) failure;
    }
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
