package io.arc4j.internal;

import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.DeinitException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** Runs the user's clean-up code, by the rules that every deinit follows. */
public final class CleanUp {
  /** The deinit of a value that closes itself. */
  public static final Deinit<AutoCloseable> CLOSE = AutoCloseable::close;

  private CleanUp() {}

  /** Runs a step, if there is one, with no interrupt pending. Returns what it threw. */
  @SuppressWarnings("ReferenceEquality")
  public static <T> @Nullable Throwable attempt(@Nullable Deinit<? super T> step, T value) {
    if (step == null) {
      return null;
    }
    Throwable thrown = null;
    Trampoline deepened = Trampoline.allowDeeper();
    int hidden = Interrupts.hide();
    try {
      if (step == CLOSE) {
        ((AutoCloseable) value).close(); // The usual case, with one virtual call and not two.
      } else {
        step.run(value);
      }
    } catch (Throwable e) {
      thrown = e;
    }
    Trampoline.restore(deepened);
    Interrupts.restore(hidden, thrown);
    return thrown;
  }

  /** Runs a step, if there is one, and throws its failure unchecked. */
  public static <T> void run(@Nullable Deinit<? super T> step, T value) {
    Throwable thrown = attempt(step, value);
    if (thrown != null) {
      throw Suppression.rethrow(unchecked(thrown, value.getClass()));
    }
  }

  /** Runs a step, if there is one, and adds what it throws to an earlier failure. */
  public static <T> void runAfter(Throwable failure, @Nullable Deinit<? super T> step, T value) {
    try {
      run(step, value);
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  /** Closes a resource, if there is one. Returns its failure, unchecked. */
  public static @Nullable Throwable tryClose(@Consumed @Nullable AutoCloseable resource) {
    Throwable thrown = resource == null ? null : attempt(CLOSE, resource);
    return resource == null || thrown == null ? null : unchecked(thrown, resource.getClass());
  }

  /** Closes a resource, if there is one, that a call cannot keep. Returns the reason to throw. */
  public static <X extends Throwable> X reject(
      @Consumed @Nullable AutoCloseable resource, X reason) {
    if (resource != null) {
      runAfter(reason, CLOSE, resource);
    }
    return reason;
  }

  /** Returns what a close throws for a failure of a value's clean-up. */
  public static Throwable unchecked(Throwable thrown, Type valueType) {
    try {
      return Suppression.isUnchecked(thrown)
          ? thrown
          : new DeinitException(failed(valueType), thrown);
    } catch (OutOfMemoryError noRoom) {
      return noRoom;
    }
  }

  public static String failed(Type valueType) {
    return "The clean-up of " + valueType.getTypeName() + " failed. It will not run again.";
  }
}
