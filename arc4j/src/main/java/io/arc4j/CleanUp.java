package io.arc4j;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.trace.Tracking;
import org.jspecify.annotations.Nullable;

/** Runs clean-up code for a value that has no control block, by the same rules as a deinit. */
final class CleanUp {
  /** The deinit of a value that closes itself. */
  static final Deinit<AutoCloseable> CLOSE = AutoCloseable::close;

  private CleanUp() {}

  /** Runs one step with no interrupt pending, and throws its failure unchecked. */
  static <T> void run(Deinit<? super T> step, T value) {
    Throwable thrown = null;
    int hidden = Interrupts.hide();
    try {
      step.run(value);
    } catch (Throwable e) {
      thrown = e;
    }
    Interrupts.restore(hidden, thrown);
    if (thrown instanceof VirtualMachineError) {
      Tracking.lost(value.getClass());
    }
    if (thrown != null) {
      throw Suppression.rethrow(unchecked(thrown, value.getClass()));
    }
  }

  /** Runs a step, if there is one, on the way out of a failure, which stays the one to throw. */
  static <T> void runAfter(Throwable failure, @Nullable Deinit<? super T> step, T value) {
    try {
      if (step != null) {
        run(step, value);
      }
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  /** Closes a resource, if there is one, that a call cannot keep. Returns the reason to throw. */
  static <X extends Throwable> X reject(@Consumed @Nullable AutoCloseable resource, X reason) {
    if (resource != null) {
      runAfter(reason, CLOSE, resource);
    }
    return reason;
  }

  /** Returns what a close throws for a failure of a value's clean-up. */
  static Throwable unchecked(Throwable thrown, Class<?> valueType) {
    try {
      return Suppression.isUnchecked(thrown)
          ? thrown
          : new DeinitException(failed(valueType), thrown);
    } catch (VirtualMachineError noRoom) {
      return noRoom;
    }
  }

  static String failed(Class<?> valueType) {
    return "The clean-up of " + valueType.getTypeName() + " failed. It will not run again.";
  }
}
