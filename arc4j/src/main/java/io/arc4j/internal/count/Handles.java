package io.arc4j.internal.count;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The way between a strong handle and its control block, for a package that has a kind of control
 * block of its own. This layer knows no handle, so it calls one an Object.
 */
public abstract class Handles {
  private static volatile @Nullable Handles instance;

  /** Returns a handle that takes over the caller's strong count. */
  public abstract Object wrap(ControlBlock<?> object);

  public abstract ControlBlock<?> unwrap(Object handle);

  /** Closes a handle, and leaves any teardown to the caller. */
  public abstract @Nullable Step release(Object handle);

  public static void register(Handles handles) {
    instance = handles;
  }

  /** It has been registered by the time that any handle exists. */
  public static Handles get() {
    return requireNonNull(instance);
  }
}
