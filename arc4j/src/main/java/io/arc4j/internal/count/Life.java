package io.arc4j.internal.count;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Suppression;
import org.jspecify.annotations.Nullable;

/**
 * The stages that end an object's life: its deinit and its free. A stage that runs a clean-up
 * returns what that threw, so that the next stage still runs.
 */
final class Life {
  private Life() {}

  static <T> @Nullable Throwable deinit(ControlBlock<T> object) {
    return object.deinit(object.ownedValue());
  }

  /** Records the deinit's outcome. Returns false if an unowned handle holds back the free. */
  static boolean finishDeinit(ControlBlock<?> object, @Nullable Throwable thrown) {
    Plan plan = object.plan();
    Throwable outcome = plan == null ? thrown : plan.recordDeinit(thrown);
    boolean mustFree = object.finishDeinit(outcome);
    plan = object.plan(); // A thread that has begun to wait may have made one meanwhile.
    if (plan != null) {
      plan.listeners().fire(Event.DEINITED, outcome);
    }
    return mustFree;
  }

  static <T> @Nullable Throwable free(ControlBlock<T> object) {
    T value = object.ownedValue();
    object.clearValue();
    Throwable thrown = object.free(value);
    Plan plan = object.plan();
    if (plan != null) {
      plan.recordFree(thrown);
    }
    return thrown;
  }

  static @Nullable Throwable unchecked(@Nullable Throwable thrown, ControlBlock<?> object) {
    return thrown == null ? null : CleanUp.unchecked(thrown, object.type());
  }

  /** Frees an object whose deinit was over before, and throws what the free does. */
  static void freeLate(ControlBlock<?> object) {
    Suppression.throwIfAny(unchecked(free(object), object));
  }
}
