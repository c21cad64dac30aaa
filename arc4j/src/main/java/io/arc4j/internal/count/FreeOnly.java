package io.arc4j.internal.count;

import io.arc4j.internal.trace.Tracking;

/** An object that has no deinit, and whose free is the library's own code. */
public abstract class FreeOnly<T> extends ControlBlock<T> {
  protected FreeOnly(T value) {
    super(value);
  }

  @Override
  protected abstract void free(T value);

  @Override
  protected final void deinit(T value) {}

  @Override
  protected final boolean hasFree() {
    return true;
  }

  @Override
  protected final Throwable wrap(Throwable thrown) {
    return thrown;
  }

  @Override
  protected final Throwable unwrap(Throwable unchecked) {
    return unchecked;
  }

  /** The whole teardown of an object that {@link #isUnwatched}. */
  final void freeAlone() {
    try {
      T value = ownedValue();
      clearValue();
      free(value);
    } catch (VirtualMachineError noRoom) {
      Tracking.lost(formerType());
      throw noRoom;
    }
  }
}
