package io.arc4j;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** What the library does to keep the promise of {@link Consumed}. */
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
    } else if (value instanceof Scope scope) {
      return (T) scope.move();
    }
    return value;
  }

  /**
   * Closes a result that nobody will receive, if it is a handle. Anything else may be borrowed, as
   * the result of {@code channel.position(0)} is.
   */
  static void discard(@Consumed @Nullable Object result) {
    switch (result) {
      case Strong<?> handle -> handle.close();
      case Weak<?> handle -> handle.close();
      case Unowned<?> handle -> handle.close();
      case Confined<?> handle -> handle.close();
      case Scope scope -> scope.close();
      case null, default -> {}
    }
  }

  /** Closes a resource that a call cannot keep, and returns the reason for it to throw. */
  static <X extends Throwable> X reject(@Consumed @Nullable AutoCloseable resource, X reason) {
    if (resource != null) {
      Failures.cleanUpAfter(reason, () -> Teardown.run(Teardown.CLOSE, resource));
    }
    return reason;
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
