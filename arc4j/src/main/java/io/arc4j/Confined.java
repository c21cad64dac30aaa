package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Trace;
import org.jspecify.annotations.Nullable;

/**
 * An owner that stays on one thread, and so retains and closes without atomics. To let the value
 * reach another thread, {@link #share} it.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "confined"}
 *
 * <p>On any thread but the one that made the handle, every method but {@code toString} throws
 * {@link WrongThreadException} and changes nothing. Confined handles that were retained from one
 * another hold one strong count between them. The {@linkplain io.arc4j package documentation} has
 * the rules that all handles keep.
 *
 * @param <T> the type of the value
 * @see Strong#confine
 */
public final class Confined<T> implements AutoCloseable {
  private final Family<T> family;
  private final @Nullable Trace trace;
  private boolean closed;

  private Confined(Family<T> family) {
    this.family = family;
    try {
      this.trace = Tracing.opened(Confined.class, /* owns= */ true, family);
    } catch (RuntimeException | Error failure) {
      Failures.cleanUpAfter(failure, family::handleLeft);
      throw failure;
    }
  }

  /** Makes the first confined handle for a strong count that the caller holds. */
  static <T> Confined<T> holding(HeapObject<T> object) {
    return new Confined<>(new Family<>(object.ownedValue(), /* deinit= */ null, object));
  }

  /**
   * Takes ownership of a resource, which the last close will close.
   *
   * @param resource the resource; from now on only its handles may close it
   * @param <T> the type of the resource
   * @return the first owner, confined to this thread
   */
  public static <T extends AutoCloseable> Confined<T> of(@Consumed T resource) {
    return of(requireNonNull(resource, "resource"), Teardown.CLOSE);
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
    return new Confined<>(new Family<>(Consuming.take(value, deinit), deinit, /* object= */ null));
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
    family.handles++;
    return new Confined<>(family);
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
    if (isOpen()) {
      markClosed();
      family.handleLeft();
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Failures.describe(Confined.class, family.type, !closed);
  }

  Confined<T> move() {
    checkOpen();
    markClosed();
    return new Confined<>(family);
  }

  private void markClosed() {
    closed = true;
    Tracing.closed(trace);
  }

  private void checkOpen() {
    if (!isOpen()) {
      throw Failures.closed(Confined.class, family.type, trace);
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
    @Nullable HeapObject<T> object;

    Family(T value, @Nullable Deinit<? super T> deinit, @Nullable HeapObject<T> object) {
      this.type = value.getClass();
      this.value = value;
      this.deinit = deinit;
      this.object = object;
    }

    @SuppressWarnings("ReferenceEquality")
    void checkThread() {
      if (thread != Thread.currentThread()) {
        throw Failures.wrongThread(type, thread);
      }
    }

    Strong<T> share() {
      if (object == null) {
        object = HeapObject.of(requireNonNull(value), deinit);
        deinit = null;
      }
      object.tryIncrement(); // Cannot fail: the family holds a count.
      return new Strong<>(object);
    }

    @Override
    public Class<?> type() {
      return type;
    }

    @Override
    public Counted canonical() {
      HeapObject<T> shared = object;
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

    void handleLeft() {
      handles--;
      if (handles == 0) {
        lastHandleLeft();
      }
    }

    private void lastHandleLeft() {
      T last = requireNonNull(value);
      Deinit<? super T> ownDeinit = deinit;
      HeapObject<T> shared = object;
      value = null;
      deinit = null;
      object = null;
      if (shared == null) {
        Teardown.run(requireNonNull(ownDeinit), last);
      } else {
        shared.decrementAndMaybeDeinit();
      }
    }
  }
}
