package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.count.SideTable;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * A handle that does not keep its value alive, and that loads null once the value has gone. Use one
 * for back pointers, caches and listeners, and to wait for a deinit.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "weak"}
 *
 * <p>Every method may be called from any thread, and all but {@link #awaitDeinit} are lock-free.
 * The {@linkplain io.arc4j package documentation} has the rules that all handles keep.
 *
 * @param <T> the type of the value
 * @see Strong#weak
 */
public final class Weak<T> extends AbstractOwner {
  private static final VarHandle CLOSED =
      Fields.find(MethodHandles.lookup(), "closed", boolean.class);

  final SideTable<T> table;
  private final @Nullable Trace trace;
  private volatile boolean closed;

  private Weak(SideTable<T> table) {
    this.table = table;
    this.trace = Tracking.opened(Weak.class, /* owns= */ false, table);
  }

  /** Adds a weak count, and returns its handle. */
  static <T> Weak<T> to(SideTable<T> table) {
    var weak = new Weak<T>(table);
    table.addWeak(1);
    return weak;
  }

  /**
   * Becomes an owner, if the value still has one.
   *
   * @return a new strong handle; or null, for ever, once the last owner has left
   */
  public @Nullable Strong<T> load() {
    checkOpen();
    return Strong.tryOwn(table);
  }

  /**
   * Makes another weak handle, whether or not the value is alive.
   *
   * @return a new weak handle to the same value
   */
  public Weak<T> retain() {
    checkOpen();
    return to(table);
  }

  /**
   * Waits until the value's deinit is over, on whichever thread it runs. The deinit
   * <i>happens-before</i> a return of true.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "await"}
   *
   * <p>This does not wait for {@code free}, nor for the deinit of a child's parent. To wait until a
   * file is unmapped, use {@link Strong#whenFreed}.
   *
   * @param timeout how long to wait; zero or less only looks
   * @return true if the deinit is over, false if the time ran out
   * @throws InterruptedException if this thread is interrupted before the deinit is over
   * @throws ExecutionException if the deinit failed; the cause is what it threw
   */
  public boolean awaitDeinit(Duration timeout) throws InterruptedException, ExecutionException {
    requireNonNull(timeout, "timeout");
    checkOpen();
    if (!table.awaitDeinit(timeout)) {
      return false;
    }
    Throwable failure = table.failure();
    if (failure != null) {
      throw new ExecutionException(CleanUp.failed(table.type()), failure);
    }
    return true;
  }

  /**
   * Reads the object's counts. This works on a closed handle too.
   *
   * @return a snapshot
   */
  public RefCounts counts() {
    return RefCounts.of(table.counts());
  }

  /**
   * Tells whether this handle is open, which says nothing of the value.
   *
   * @return false once this handle has been closed or consumed
   */
  public boolean isOpen() {
    return !closed;
  }

  /** Gives up this handle's weak count. Does nothing if the handle is already closed. */
  @Override
  public void close() {
    if (tryTakeCount()) {
      table.addWeak(-1);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Misuse.describe(Weak.class, table.type(), isOpen());
  }

  @Override
  boolean needsClosing() {
    return isOpen();
  }

  @Override
  Counted target() {
    return table;
  }

  @Override
  Weak<T> move() {
    var moved = new Weak<T>(table);
    if (!tryTakeCount()) {
      Tracking.discard(moved.trace);
      throw Misuse.closed(Weak.class, table.type(), trace);
    }
    return moved;
  }

  private boolean tryTakeCount() {
    Tracking.closed(trace);
    return !(boolean) CLOSED.getAndSet(this, true);
  }

  private void checkOpen() {
    if (closed) {
      throw Misuse.closed(Weak.class, table.type(), trace);
    }
  }
}
