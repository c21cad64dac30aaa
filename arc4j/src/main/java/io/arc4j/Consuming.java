package io.arc4j;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** What the factories do to keep the promise of {@link Consumed}. */
final class Consuming {
  private Consuming() {}

  /** Takes a value. If it is itself a handle, moves it, so that the caller's reads as closed. */
  @SuppressWarnings({
    "unchecked", // The handle classes are final, and move() keeps the type.
    "IfChainToSwitch" // A pattern switch would spin a class when the first handle is made.
  })
  static <T> T take(@Consumed T value) {
    if (value instanceof Strong<?> handle) {
      return (T) handle.move();
    } else if (value instanceof Weak<?> handle) {
      return (T) handle.move();
    } else if (value instanceof Unowned<?> handle) {
      return (T) handle.move();
    } else if (value instanceof Confined<?> handle) {
      return (T) handle.move();
    }
    return value;
  }

  /** Takes a value that comes with its deinit, or closes it if the deinit is missing. */
  static <T> T take(@Consumed T value, @Nullable Deinit<? super T> deinit) {
    requireNonNull(value, "value");
    if (deinit == null) {
      throw refuse(value, /* deinit= */ null, /* free= */ null);
    }
    return take(value);
  }

  /**
   * Cleans up a value with as much as its caller did supply, and returns the complaint about the
   * first step that is missing.
   */
  static <T> NullPointerException refuse(
      @Consumed T value, @Nullable Deinit<? super T> deinit, @Nullable Deinit<? super T> free) {
    var refusal = new NullPointerException(deinit == null ? "deinit" : "free");
    Deinit<? super T> close = deinit == null ? Consuming::closeIfPossible : deinit;
    new HeapObject.Linked<T>(value, close, free, /* parent= */ null).decrementAfter(refusal);
    return refusal;
  }

  private static void closeIfPossible(Object value) throws Exception {
    if (value instanceof AutoCloseable resource) {
      resource.close();
    }
  }
}
