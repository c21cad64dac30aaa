package io.arc4j;

import java.io.Serial;

/**
 * Thrown by the last close when a {@link Deinit} failed with a checked exception, which is the
 * {@linkplain #getCause cause}. The handle is closed and the deinit counts as run. A {@link Scope}
 * reports the checked failures of its resources and forks in the same way.
 */
public final class DeinitException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1;

  /**
   * Wraps the checked failure of a clean-up.
   *
   * @param message says whose clean-up failed
   * @param cause what it threw
   */
  public DeinitException(String message, Throwable cause) {
    super(message, cause);
  }
}
