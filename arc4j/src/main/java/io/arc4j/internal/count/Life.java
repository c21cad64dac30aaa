package io.arc4j.internal.count;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.trace.Tracking;
import org.jspecify.annotations.Nullable;

/** The stages that end an object's life. Those that run the user's code return what it threw. */
final class Life {
  private Life() {}

  static <T> @Nullable Throwable deinit(ControlBlock<T> object) {
    T value = object.ownedValue();
    Throwable thrown = null;
    int hidden = Interrupts.hide();
    try {
      object.deinit(value);
    } catch (Throwable e) {
      thrown = e;
    }
    return after(value, hidden, thrown);
  }

  static <T> @Nullable Throwable free(ControlBlock<T> object) {
    T value = object.ownedValue();
    object.clearValue();
    if (!object.hasFree()) {
      return null;
    }
    Throwable thrown = null;
    int hidden = Interrupts.hide();
    try {
      object.free(value);
    } catch (Throwable e) {
      thrown = e;
    }
    return after(value, hidden, thrown);
  }

  /** Gives up the object's count of its parent. Returns the parent if that was the last. */
  static @Nullable Step releaseParent(ControlBlock<?> object) {
    ControlBlock<?> parent = object.takeParent();
    return parent == null ? null : parent.decrementToStep();
  }

  private static @Nullable Throwable after(Object value, int hidden, @Nullable Throwable thrown) {
    Interrupts.restore(hidden, thrown);
    if (thrown instanceof VirtualMachineError) {
      Tracking.lost(value.getClass());
    }
    return thrown;
  }
}
