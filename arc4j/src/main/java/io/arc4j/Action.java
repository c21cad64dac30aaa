package io.arc4j;

/**
 * A {@link Use} with no result.
 *
 * @param <T> the type of the argument
 * @param <X> what the action throws
 */
@FunctionalInterface
public interface Action<T, X extends Throwable> {
  /**
   * Runs the action.
   *
   * @param value the argument
   * @throws X on failure
   */
  void run(T value) throws X;
}
