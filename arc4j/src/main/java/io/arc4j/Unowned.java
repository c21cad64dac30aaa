package io.arc4j;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A handle that does not keep its value alive, for a holder that expects the owners to outlive it.
 * If they do not, using it throws, where a {@link Weak} handle would load null. It needs no side
 * table.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "unowned"}
 *
 * <p>An unowned handle never delays the deinit, but it does hold back the value's {@linkplain
 * Strong#of(Object, Deinit, Deinit) free}. Every method may be called from any thread, and counting
 * is lock-free. The {@linkplain io.arc4j package documentation} has the rules that all handles
 * keep.
 *
 * @param <T> the type of the value
 * @see Strong#unowned
 */
public final class Unowned<T> extends AbstractOwner {
  private static final VarHandle CLOSED =
      Fields.find(MethodHandles.lookup(), "closed", boolean.class);

  final ControlBlock<T> object;
  private final @Nullable Trace trace;
  private volatile boolean closed;

  private Unowned(ControlBlock<T> object) {
    this.object = object;
    this.trace = Tracking.opened(Unowned.class, /* owns= */ false, object);
  }

  /** Adds an unowned count and returns its handle, or returns null if it is too late for one. */
  static <T> @Nullable Unowned<T> tryAdd(ControlBlock<T> object) {
    var handle = new Unowned<T>(object); // First, so that a full heap costs no count.
    boolean added = false;
    try {
      added = object.tryIncrementUnowned();
      return added ? handle : null;
    } finally {
      if (!added) {
        Tracking.discard(handle.trace);
      }
    }
  }

  /**
   * Lends the value, and touches no count. Nothing stops another thread from closing the last owner
   * just afterwards: where that can happen, call {@link #load} instead.
   *
   * @return the value, which the caller must not close
   * @throws IllegalStateException if the deinit has begun
   */
  @Borrowed
  public T get() {
    T value = object.peekValue(); // Null only if the last closes have overtaken us.
    checkOpen();
    if (value == null || !object.hasOwner()) {
      throw ownerless();
    }
    return value;
  }

  /**
   * Becomes an owner.
   *
   * @return a new strong handle
   * @throws IllegalStateException if the deinit has begun
   */
  public Strong<T> load() {
    checkOpen();
    Strong<T> owner = Strong.tryOwn(object);
    if (owner == null) {
      throw ownerless();
    }
    return owner;
  }

  /**
   * Makes another unowned handle, whether or not the value is alive.
   *
   * @return a new unowned handle to the same value
   */
  public Unowned<T> retain() {
    Unowned<T> copy = closed ? null : tryAdd(object);
    if (copy == null) {
      throw usedAfterClose();
    }
    return copy;
  }

  /**
   * Reads the object's counts. This works on a closed handle too.
   *
   * @return a snapshot
   */
  public RefCounts counts() {
    return RefCounts.of(object.counts());
  }

  /**
   * Tells whether this handle is open, which says nothing of the value.
   *
   * @return false once this handle has been closed or consumed
   */
  public boolean isOpen() {
    return !closed;
  }

  /**
   * Gives up this handle's unowned count. If it was the last and the deinit is over, runs {@code
   * free} before returning. Does nothing if the handle is already closed.
   *
   * @throws DeinitException if {@code free} threw a checked exception; others pass through
   */
  @Override
  public void close() {
    if (tryTakeCount() && object.decrementUnowned()) {
      Plan.lastUnownedLeft(object);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Misuse.describe(Unowned.class, object.type(), isOpen());
  }

  @Override
  boolean needsClosing() {
    return isOpen();
  }

  @Override
  Counted target() {
    return object;
  }

  @Override
  Unowned<T> move() {
    var moved = new Unowned<T>(object);
    if (!tryTakeCount()) {
      Tracking.discard(moved.trace);
      throw usedAfterClose();
    }
    return moved;
  }

  private boolean tryTakeCount() {
    Tracking.closed(trace);
    return !(boolean) CLOSED.getAndSet(this, true);
  }

  private void checkOpen() {
    if (closed) {
      throw usedAfterClose();
    }
  }

  private IllegalStateException ownerless() {
    return new IllegalStateException(
        Misuse.name(Unowned.class, object.type())
            + " was used after the last Strong handle closed."
            + " Keep an owner open for longer, or hold a Weak handle and test what it loads.");
  }

  private IllegalStateException usedAfterClose() {
    return Misuse.closed(Unowned.class, object.type(), trace);
  }
}
