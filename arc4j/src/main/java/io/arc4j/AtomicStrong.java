package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Fields;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A variable that owns a value, and that one thread may replace or close while others load it. A
 * value that has been replaced lives until its last reader has finished.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "atomicStrong"}
 *
 * <p>Every method is atomic and lock-free, apart from any deinit that it runs. Storing a value
 * <i>happens-before</i> loading it.
 *
 * @param <T> the type of the value
 */
public final class AtomicStrong<T> implements Owner {
  /*
   * With bare counts, this is the classic use after free: a reader loads the pointer, a writer
   * replaces it and drops the last count, and the reader then retains a dead object. Here the
   * control block outlives the value and a count of zero is final, so that retain fails. The slot
   * held a count for as long as it held the object, so it must have changed, and is read again.
   */

  /** Apart, so that AtomicStrong has no initialiser. See {@link Startup}. */
  private static final class Slot {
    static final VarHandle HANDLE =
        Fields.find(MethodHandles.lookup(), AtomicStrong.class, "slot", Object.class);
    static final Object CLOSED = new Object();
  }

  // Null, an open Strong<T>, or CLOSED, which is final.
  private volatile @Nullable Object slot;

  /** Makes an empty variable. */
  public AtomicStrong() {
    Startup.ensure();
  }

  /**
   * Makes a variable that holds a value.
   *
   * @param initial the variable's owner of the value
   */
  public AtomicStrong(@Consumed Strong<? extends T> initial) {
    slot = requireNonNull(initial, "initial").take();
  }

  /**
   * Becomes an owner of the current value.
   *
   * @return a new handle, or null if the variable is empty or closed
   */
  public @Nullable Strong<T> load() {
    for (Strong<T> held = handleIn(slot); held != null; held = handleIn(slot)) {
      Strong<T> owner = Strong.tryOwn(held.object);
      if (owner != null) {
        return owner;
      }
    }
    return null;
  }

  /**
   * Replaces the value, and then closes the variable's handle to the old one.
   *
   * @param next the new value, or null to empty the variable
   * @throws IllegalStateException if the variable is closed; {@code next} is then closed too
   * @throws DeinitException if the old value's clean-up threw a checked exception; others pass
   *     through
   */
  public void store(@Consumed @Nullable Strong<? extends T> next) {
    Strong<T> old = swap(next);
    if (old != null) {
      old.close();
    }
  }

  /**
   * Replaces the value, and hands over the variable's handle to the old one.
   *
   * @param next the new value, or null to empty the variable
   * @return the old value, or null if the variable was empty
   * @throws IllegalStateException if the variable is closed; {@code next} is then closed too
   */
  public @Nullable Strong<T> swap(@Consumed @Nullable Strong<? extends T> next) {
    Strong<? extends T> moved = next == null ? null : next.take();
    Object old;
    try {
      do {
        old = slot;
      } while (!tryReplace(old, moved));
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    return handleIn(old);
  }

  /**
   * Empties the variable for good. Readers that have loaded the value keep it alive. Does nothing
   * if the variable is already closed.
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    Teardown.run(release());
  }

  /** Closes this variable, and leaves any teardown to the caller. */
  @Nullable Step release() {
    if (slot instanceof Strong) {
      Headroom.require(Headroom.TO_CONTINUE); // Once out of the slot, the handle must be closed.
    }
    Object old = Slot.HANDLE.getAndSet(this, Slot.CLOSED);
    return old instanceof Strong<?> handle ? handle.release() : null;
  }

  @Nullable ControlBlock<T> peekObject() {
    Strong<T> held = handleIn(slot);
    return held == null ? null : held.object;
  }

  boolean isSpent() {
    return Slot.CLOSED.equals(slot);
  }

  private boolean tryReplace(@Nullable Object old, @Nullable Object next) {
    if (Slot.CLOSED.equals(old)) {
      throw Misuse.closedVariable(AtomicStrong.class);
    }
    return Slot.HANDLE.compareAndSet(this, old, next);
  }

  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  private @Nullable Strong<T> handleIn(@Nullable Object content) {
    return content instanceof Strong<?> handle ? (Strong<T>) handle : null;
  }
}
