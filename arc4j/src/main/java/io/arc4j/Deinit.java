package io.arc4j;

/**
 * The clean-up of a value. It runs once, on the thread that closed the last handle, with no
 * interrupt pending.
 *
 * @param <T> the type of the value
 */
@FunctionalInterface
public interface Deinit<T> {
  /**
   * Cleans up the value.
   *
   * @param value the value, which has no owner left
   * @throws Exception on failure, which the last close reports; there is no second attempt
   */
  void run(T value) throws Exception;
}
