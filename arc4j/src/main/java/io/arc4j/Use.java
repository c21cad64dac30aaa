package io.arc4j;

import org.jspecify.annotations.Nullable;

/**
 * A function that may throw a checked exception, which reaches the caller as it is.
 *
 * @param <T> the type of the argument
 * @param <R> the type of the result
 * @param <X> what the function throws
 */
@FunctionalInterface
public interface Use<T extends @Nullable Object, R extends @Nullable Object, X extends Throwable> {
  /**
   * Applies the function.
   *
   * @param value the argument, borrowed for the length of the call
   * @return the result
   * @throws X on failure
   */
  R apply(T value) throws X;
}
