package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Managed;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import io.arc4j.leaks.record.LeakLog;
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
public final class Confined<T> extends AbstractOwner {
  private final Family<T> family;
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
    T taken = Consuming.take(value, deinit, /* free= */ null);
    try {
      // A value that the leak log may watch needs a control block, as one does that holds others.
      boolean isOffered = LeakLog.considers(taken.getClass());
      ControlBlock<T> object =
          isOffered || taken instanceof AbstractOwner ? Consuming.manage(taken, deinit) : null;
      var handle = new Confined<T>(new Family<>(taken, object == null ? deinit : null, object));
      if (isOffered) {
        LeakLog.offer(requireNonNull(object));
      }
      return handle;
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
    Teardown.run(release());
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Misuse.describe(Confined.class, family.type, !closed);
  }

  @Override
  Confined<T> move() {
    checkOpen();
    var moved = new Confined<T>(family);
    Tracking.closed(trace);
    closed = true;
    return moved;
  }

  @Override
  @Nullable Step release() {
    if (!isOpen()) {
      return null;
    }
    Tracking.closed(trace);
    closed = true;
    return --family.handles == 0 ? family.lastHandleLeft() : null;
  }

  /** For a handle that never got its count. */
  void untrack() {
    Tracking.discard(trace);
  }

  @Override
  boolean needsClosing() {
    return !closed; // Another thread may get a stale true.
  }

  @Override
  Counted target() {
    return family;
  }

  @Override
  boolean ownsTarget() {
    return !closed;
  }

  @Override
  boolean isConfined() {
    return true;
  }

  private void checkOpen() {
    if (!isOpen()) {
      throw Misuse.closed(Confined.class, family.type, trace);
    }
  }

  /** What handles that were retained from one another share. Only its thread writes it. */
  private static final class Family<T> implements Counted {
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

    /** Runs the family's own deinit, or returns the shared object if that must be torn down. */
    @Nullable Step lastHandleLeft() {
      T last = requireNonNull(value);
      Deinit<? super T> ownDeinit = deinit;
      ControlBlock<T> shared = object;
      value = null;
      deinit = null;
      object = null;
      CleanUp.run(ownDeinit, last);
      return shared != null && shared.decrement() ? shared : null;
    }
  }
}
