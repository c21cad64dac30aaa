package io.arc4j.internal.owner;

import io.arc4j.Consumed;
import io.arc4j.Owner;
import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.trace.Activity;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Disposes of results that nobody will receive. */
public final class Results {
  private Results() {}

  /** Returns the result if it must be closed. Any other may be borrowed, and is left alone. */
  public static @Nullable AutoCloseable ownerIn(@Nullable Object result) {
    if (result instanceof Owner owner) {
      return owner;
    }
    // A drop-in's proxy cannot implement Owner if no class loader sees both of its interfaces.
    return result instanceof Proxy && Proxy.getInvocationHandler(result) instanceof Owner
        ? (AutoCloseable) result
        : null;
  }

  public static void discard(@Consumed @Nullable Object result) {
    AutoCloseable owner = ownerIn(result);
    if (owner != null) {
      CleanUp.run(CleanUp.CLOSE, owner);
    }
  }

  /** Closes and refuses an owner that another thread would have to close, and could not. */
  public static void refuseIfConfined(@Nullable Object result, String where) {
    if (result instanceof Owner owner && Owners.get().isConfined(owner)) {
      try {
        throw Misuse.confined(owner, where);
      } catch (RuntimeException | Error refusal) {
        CleanUp.reject(owner, refusal);
        throw refusal;
      }
    }
  }

  /**
   * Applies a function to an object's value, and then gives up the strong count that the caller
   * took for it.
   */
  public static <T, R extends @Nullable Object, X extends Throwable> R applyAndRelease(
      ControlBlock<T> object, Use<? super T, ? extends R, X> body) throws X {
    Trace running = Tracking.began(Activity.RunningBorrow.class, object);
    R result;
    try {
      result = body.apply(object.ownedValue());
    } catch (Throwable failure) {
      Tracking.discard(running);
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
    Tracking.discard(running);
    if (object.decrement()) {
      tearDownBeforeReturning(result, object);
    }
    return result;
  }

  /** Tears down what a call was the last to own. If that throws, the result has no receiver. */
  public static void tearDownBeforeReturning(@Nullable Object result, @Nullable Step step) {
    try {
      Teardown.runOutOfLine(step);
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(ownerIn(result), failure);
      throw failure;
    }
  }
}
