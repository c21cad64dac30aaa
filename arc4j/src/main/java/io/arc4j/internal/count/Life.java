package io.arc4j.internal.count;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Suppression;
import org.jspecify.annotations.Nullable;

/**
 * The stages that end an object's life: deinit, free, and the release of its parent. A stage that
 * runs a clean-up returns its failure, unchecked, so that the next stage still runs.
 */
final class Life {
  private Life() {}

  /** Runs the deinit, and then the free unless an unowned handle holds that back. */
  static <T> @Nullable Throwable end(ControlBlock<T> object) {
    Throwable thrown = object.deinit(object.ownedValue());
    Plan plan = object.plan();
    Throwable outcome = plan == null ? thrown : plan.recordDeinit(thrown);
    boolean mustFree = object.finishDeinit(outcome);

    plan = object.plan(); // A thread that has begun to wait may have made one meanwhile.
    if (plan != null) {
      plan.listeners().fire(Event.DEINITED, outcome);
    }
    Throwable failure = unchecked(thrown, object);
    return mustFree ? Suppression.first(failure, free(object)) : failure;
  }

  static <T> @Nullable Throwable free(ControlBlock<T> object) {
    T value = object.ownedValue();
    object.clearValue();
    Throwable thrown = object.free(value);
    Plan plan = object.plan();
    if (plan != null) {
      plan.recordFree(thrown);
    }
    return unchecked(thrown, object);
  }

  /** Gives up the object's count of its parent. Returns the parent if that was the last. */
  static @Nullable Step releaseParent(ControlBlock<?> object) {
    ControlBlock<?> parent = object.takeParent();
    return parent != null && parent.decrement() ? parent : null;
  }

  private static @Nullable Throwable unchecked(@Nullable Throwable thrown, ControlBlock<?> object) {
    return thrown == null ? null : CleanUp.unchecked(thrown, object.type());
  }
}
