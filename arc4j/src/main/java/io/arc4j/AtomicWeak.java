package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Fields;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Results;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A variable that refers to a value without keeping it alive, like a Swift {@code weak var}. One
 * thread may reassign or close it while others load it.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "atomicWeak"}
 *
 * <p>Every method is atomic and lock-free. Storing a value <i>happens-before</i> loading it.
 *
 * @param <T> the type of the value
 */
public final class AtomicWeak<T> extends AbstractOwner {
  private static final VarHandle SLOT = Fields.find(MethodHandles.lookup(), "slot", Object.class);
  private static final Object CLOSED = new Object();

  // Null, an open Weak<T> that is stored only once, or CLOSED, which is final.
  private volatile @Nullable Object slot;

  /** Makes an empty variable. */
  public AtomicWeak() {}

  /**
   * Makes a variable that refers to a value.
   *
   * @param target an owner of the value, which stays the caller's
   */
  public AtomicWeak(Strong<? extends T> target) {
    slot = requireNonNull(target, "target").weak();
  }

  /**
   * Refers to another value.
   *
   * @param target an owner of the value, which stays the caller's; or null to empty the variable
   * @throws IllegalStateException if the variable is closed
   */
  public void store(@Nullable Strong<? extends T> target) {
    Weak<? extends T> next = target == null ? null : target.weak();
    Object old;
    try {
      do {
        old = slot;
        if (CLOSED.equals(old)) {
          throw Misuse.closedVariable(AtomicWeak.class);
        }
      } while (!SLOT.compareAndSet(this, old, (Object) next));
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(next, failure);
      throw failure;
    }
    Results.discard(old);
  }

  /**
   * Becomes an owner of the current value, if that still has one.
   *
   * @return a new handle, or null if the variable is empty or closed, or its value has gone
   */
  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  public @Nullable Strong<T> load() {
    while (slot instanceof Weak<?> held) {
      var owner = (Strong<T>) Strong.tryOwn(held.table);
      if (owner != null) {
        return owner;
      }
      // The value may have died only after it was replaced, and then null was never the answer.
      if (held.equals(slot)) {
        break;
      }
    }
    return null;
  }

  /** Empties the variable for good. Does nothing if it is already closed. */
  @Override
  public void close() {
    Results.discard(SLOT.getAndSet(this, CLOSED));
  }

  @Override
  boolean needsClosing() {
    return !CLOSED.equals(slot);
  }
}
