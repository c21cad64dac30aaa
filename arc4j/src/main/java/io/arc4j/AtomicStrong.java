package io.arc4j;

import static java.util.Objects.requireNonNull;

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
public final class AtomicStrong<T> implements AutoCloseable {
  /*
   * With bare counts, this is the classic use after free: a reader loads the pointer, a writer
   * replaces it and drops the last count, and the reader then retains a dead object. Here the
   * control block outlives the value and a count of zero is final, so that retain fails. The slot
   * held a count for as long as it held the object, so it must have changed, and is read again.
   */

  private static final VarHandle SLOT = Fields.find(MethodHandles.lookup(), "slot", Object.class);
  private static final Object CLOSED = new Object();

  // Null, an open Strong<T>, or CLOSED, which is final.
  private volatile @Nullable Object slot;

  /** Makes an empty variable. */
  public AtomicStrong() {}

  /**
   * Makes a variable that holds a value.
   *
   * @param initial the variable's owner of the value
   */
  public AtomicStrong(@Consumed Strong<? extends T> initial) {
    slot = requireNonNull(initial, "initial").move();
  }

  /**
   * Becomes an owner of the current value.
   *
   * @return a new handle, or null if the variable is empty or closed
   */
  public @Nullable Strong<T> load() {
    for (Strong<T> held = handleIn(slot); held != null; held = handleIn(slot)) {
      HeapObject<T> object = held.object;
      if (object.tryIncrement()) {
        return new Strong<>(object);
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
    Consuming.discard(swap(next));
  }

  /**
   * Replaces the value, and hands over the variable's handle to the old one.
   *
   * @param next the new value, or null to empty the variable
   * @return the old value, or null if the variable was empty
   * @throws IllegalStateException if the variable is closed; {@code next} is then closed too
   */
  public @Nullable Strong<T> swap(@Consumed @Nullable Strong<? extends T> next) {
    Strong<? extends T> moved = next == null ? null : next.move();
    for (Object old = slot; !CLOSED.equals(old); old = slot) {
      if (SLOT.compareAndSet(this, old, moved)) {
        return handleIn(old);
      }
    }
    throw Consuming.reject(moved, Failures.closedVariable(AtomicStrong.class));
  }

  /**
   * Empties the variable for good. Readers that have loaded the value keep it alive. Does nothing
   * if the variable is already closed.
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    Consuming.discard(SLOT.getAndSet(this, CLOSED));
  }

  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  private @Nullable Strong<T> handleIn(@Nullable Object content) {
    return content instanceof Strong<?> handle ? (Strong<T>) handle : null;
  }
}
