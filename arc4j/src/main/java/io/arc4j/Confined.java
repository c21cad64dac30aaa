package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Counted;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import org.jspecify.annotations.Nullable;

/**
 * An owner that stays on one thread, and so retains and closes without atomics. To let the value
 * reach another thread, {@link #share} it.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "confined"}
 *
 * <p>On any thread but the one that made the handle, every method but {@code toString} throws
 * {@link WrongThreadException} and changes nothing. (Before Java 21 it throws {@link
 * IllegalStateException}.) Confined handles that were retained from one another hold one strong
 * count between them. The {@linkplain io.arc4j package documentation} has the rules that all
 * handles keep.
 *
 * @param <T> the type of the value
 * @see Strong#confine
 */
public final class Confined<T> implements Owner {
  final Family<T> family;
  private final @Nullable Trace trace;
  private boolean closed;

  /** Makes a handle that the caller is about to count, or to give a count to. */
  private Confined(Family<T> family) {
    this.family = family;
    this.trace = Tracking.opened(Confined.class, /* owns= */ true, family);
  }

  /** Makes the first confined handle, for a strong count that the caller holds or will take. */
  static <T> Confined<T> holding(ControlBlock<T> object, T value) {
    return new Confined<>(new Family<>(value, /* deinit= */ null, object));
  }

  /**
   * Takes ownership of a resource, which the last close will close.
   *
   * @param resource the resource; from now on only its handles may close it
   * @param <T> the type of the resource
   * @return the first owner, confined to this thread
   */
  public static <T extends AutoCloseable> Confined<T> of(@Consumed T resource) {
    Startup.ensure();
    return of(requireNonNull(resource, "resource"), CleanUp.CLOSE);
  }

  /**
   * Takes ownership of a value, which the last close will pass to {@code deinit}.
   *
   * @param value the value
   * @param deinit its clean-up
   * @param <T> the type of the value
   * @return the first owner, confined to this thread
   */
  public static <T> Confined<T> of(@Consumed T value, Deinit<? super T> deinit) {
    Startup.ensure();
    boolean isPlain = Consuming.isPlain(value, deinit);
    T taken = isPlain ? value : Consuming.take(value, deinit);
    try {
      return isPlain
          ? new Confined<>(new Family<>(taken, deinit, /* object= */ null))
          : holding(Consuming.manage(taken, deinit), taken);
    } catch (RuntimeException | Error failure) {
      CleanUp.runAfter(failure, deinit, taken);
      throw failure;
    }
  }

  /**
   * Lends the value for as long as this handle is open.
   *
   * @return the value, which the caller must not close
   */
  @Borrowed
  public T get() {
    checkOpen();
    return requireNonNull(family.value);
  }

  /**
   * Adds an owner on this thread.
   *
   * @return a new confined handle to the same value
   */
  public Confined<T> retain() {
    checkOpen();
    var copy = new Confined<T>(family);
    family.handles++;
    return copy;
  }

  /**
   * Adds an owner that any thread may use.
   *
   * @return a new strong handle to the same value
   */
  public Strong<T> share() {
    checkOpen();
    return family.share();
  }

  /**
   * Tells whether this handle is open. Other handles to the value make no difference.
   *
   * @return false once this handle has been closed or consumed
   */
  public boolean isOpen() {
    family.checkThread();
    return !closed;
  }

  /**
   * Gives up this handle's count and, if it was the last of any owner's, runs the deinit before
   * returning. Does nothing if the handle is already closed.
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    Step last = release();
    if (last != null) {
      Teardown.run(last);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Misuse.describe(Confined.class, family.type, !closed);
  }

  Confined<T> move() {
    checkOpen();
    var moved = new Confined<T>(family);
    Tracking.closed(trace);
    closed = true;
    return moved;
  }

  /** Closes this handle, and leaves the teardown of a shared value to the caller. */
  @Nullable Step release() {
    if (!isOpen()) {
      return null;
    }
    Tracking.closed(trace);
    ControlBlock<T> shared = family.handles == 1 ? family.object : null;
    Step last = shared == null ? null : shared.decrementToStep();
    closed = true; // Only now, so that the handle stays open if the stack has overflowed.
    if (--family.handles == 0) {
      family.lastHandleLeft();
    }
    return last;
  }

  /** For a handle that never got its count. */
  void untrack() {
    Tracking.discard(trace);
  }

  /** Another thread may get a stale false. */
  boolean isSpent() {
    return closed;
  }

  private void checkOpen() {
    if (!isOpen()) {
      throw Misuse.closed(Confined.class, family.type, trace);
    }
  }

  /** What handles that were retained from one another share. Only its thread writes it. */
  static final class Family<T> implements Counted {
    final Thread thread = Thread.currentThread();
    final Class<?> type;

    // Cannot wrap: 2^63 increments take centuries.
    long handles = 1;

    // Until the value is first shared, the family has its deinit. From then on it has one strong
    // count of the object instead. All three are null once the last handle has left.
    @Nullable T value;
    @Nullable Deinit<? super T> deinit;
    @Nullable ControlBlock<T> object;

    Family(T value, @Nullable Deinit<? super T> deinit, @Nullable ControlBlock<T> object) {
      this.type = value.getClass();
      this.value = value;
      this.deinit = deinit;
      this.object = object;
    }

    @SuppressWarnings("ReferenceEquality")
    void checkThread() {
      if (thread != Thread.currentThread()) {
        throw Misuse.wrongThread(Misuse.name(Confined.class, type), thread);
      }
    }

    Strong<T> share() {
      if (object == null) {
        object = new Managed<>(requireNonNull(value), deinit);
        deinit = null;
      }
      return requireNonNull(Strong.tryOwn(object)); // The family holds a count.
    }

    @Override
    public Class<?> type() {
      return type;
    }

    @Override
    public Counted canonical() {
      ControlBlock<T> shared = object;
      return shared == null ? this : shared;
    }

    @Override
    public @Nullable Object peekValue() {
      return value;
    }

    @Override
    public @Nullable Object peekCleanUp() {
      return deinit;
    }

    void lastHandleLeft() {
      T last = requireNonNull(value);
      Deinit<? super T> ownDeinit = deinit;
      value = null;
      deinit = null;
      object = null;
      if (ownDeinit != null) {
        CleanUp.run(ownDeinit, last);
      }
    }
  }
}
