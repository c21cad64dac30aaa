package io.arc4j;

import io.arc4j.internal.Inspector;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Disposes of results that nobody will receive. */
final class Results {
  private Results() {}

  /** Returns the result if it must be closed. Any other may be borrowed, and is left alone. */
  static @Nullable AutoCloseable ownerIn(@Nullable Object result) {
    if (result instanceof Owner owner) {
      return owner;
    }
    // A drop-in's proxy cannot implement Owner if no class loader sees both of its interfaces.
    return result instanceof Proxy && Proxy.getInvocationHandler(result) instanceof Owner
        ? (AutoCloseable) result
        : null;
  }

  static void discard(@Consumed @Nullable Object result) {
    AutoCloseable owner = ownerIn(result);
    if (owner != null) {
      CleanUp.run(CleanUp.CLOSE, owner);
    }
  }

  /** Does as {@link #discard} on the way out of a failure, which stays the one to be thrown. */
  static void discardAfter(Throwable failure, @Consumed @Nullable Object result) {
    CleanUp.reject(ownerIn(result), failure);
  }

  /** Closes and refuses an owner that another thread would have to close, and could not. */
  static void refuseIfConfined(@Nullable Object result, String where) {
    if (!(result instanceof Owner owner)) {
      return;
    }
    try {
      if (Inspector.isConfined(owner)) {
        throw Misuse.confined(owner, where);
      }
    } catch (RuntimeException | Error refusal) {
      CleanUp.reject(owner, refusal);
      throw refusal;
    }
  }

  /**
   * Tears down an object whose last owner was a call that borrowed it. If the call has failed, that
   * failure stays the one to be thrown. If only the teardown fails, the result has no receiver.
   */
  static void tearDownAfter(@Nullable Object result, @Nullable Throwable failure, Step object) {
    if (failure != null) {
      Teardown.runAfter(failure, object);
      return;
    }
    try {
      Teardown.loop(object); // Not run(), which would make every borrow too large to inline.
    } catch (RuntimeException | Error later) {
      discardAfter(later, result);
      throw later;
    }
  }
}
