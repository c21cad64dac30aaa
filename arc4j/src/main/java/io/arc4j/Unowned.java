package io.arc4j;

import io.arc4j.internal.Trace;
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
public final class Unowned<T> implements AutoCloseable {
  private static final VarHandle CLOSED =
      Fields.find(MethodHandles.lookup(), "closed", boolean.class);

  private final HeapObject<T> object;
  private final @Nullable Trace trace;
  private volatile boolean closed;

  /** Makes the handle for an unowned count that the caller holds. */
  Unowned(HeapObject<T> object) {
    this.object = object;
    this.trace = Tracing.opened(Unowned.class, /* owns= */ false, object);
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
    T value = object.value; // Null only if the last closes have overtaken us.
    checkOpen();
    if (value == null || !object.hasOwner()) {
      throw Failures.ownerless(object.type());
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
    if (!object.tryIncrement()) {
      throw Failures.ownerless(object.type());
    }
    return new Strong<>(object);
  }

  /**
   * Makes another unowned handle, whether or not the value is alive.
   *
   * @return a new unowned handle to the same value
   */
  public Unowned<T> retain() {
    if (closed || !object.tryIncrementUnowned()) {
      throw usedAfterClose();
    }
    return new Unowned<>(object);
  }

  /**
   * Reads the object's counts. This works on a closed handle too.
   *
   * @return a snapshot
   */
  public RefCounts counts() {
    return object.counts();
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
      Teardown.lastUnownedLeft(object);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Failures.describe(Unowned.class, object.type(), isOpen());
  }

  Unowned<T> move() {
    if (!tryTakeCount()) {
      throw usedAfterClose();
    }
    return new Unowned<>(object);
  }

  private boolean tryTakeCount() {
    Tracing.closed(trace);
    return !(boolean) CLOSED.getAndSet(this, true);
  }

  private void checkOpen() {
    if (closed) {
      throw usedAfterClose();
    }
  }

  private IllegalStateException usedAfterClose() {
    return Failures.closed(Unowned.class, object.type(), trace);
  }
}
