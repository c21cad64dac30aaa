package io.arc4j.internal.owner;

import static java.util.Objects.requireNonNull;

import io.arc4j.AbstractOwner;
import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.count.Frame;
import io.arc4j.internal.count.Managed;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Step;
import org.jspecify.annotations.Nullable;

/** What a call does with a {@linkplain Consumed consumed} value: keep it, or clean it up. */
public final class Consuming {
  private Consuming() {}

  /** Takes a resource. A handle or a scope is moved, so that the caller's reads as closed. */
  public static <T extends AutoCloseable> T take(@Consumed T resource) {
    return take(resource, CleanUp.CLOSE, /* free= */ null);
  }

  /** Takes a value that comes with its clean-up. If it cannot, it runs that clean-up. */
  public static <T> T take(
      @Consumed T value, Deinit<? super T> deinit, @Nullable Deinit<? super T> free) {
    boolean needsMove = requireNonNull(value, "value") instanceof AbstractOwner;
    T taken;
    try {
      taken = needsMove ? Owners.get().move(value) : value;
    } catch (OutOfMemoryError failure) {
      throw cleanUpAfter(failure, value, deinit, free);
    }
    if (deinit == null) {
      throw cleanUpAfter(new NullPointerException("deinit"), taken, /* deinit= */ null, free);
    }
    return taken;
  }

  /** Cleans up a value that a call cannot keep, with as much as its caller has supplied. */
  public static <T, X extends Throwable> X cleanUpAfter(
      X failure,
      @Consumed T value,
      @Nullable Deinit<? super T> deinit,
      @Nullable Deinit<? super T> free) {
    if (deinit == null && value instanceof AutoCloseable resource) {
      CleanUp.reject(resource, failure);
    }
    CleanUp.runAfter(failure, deinit, value);
    CleanUp.runAfter(failure, free, value);
    return failure;
  }

  /** Returns a new object with one strong count, which is the caller's. */
  public static <T> Managed<T> manage(T value, Deinit<? super T> deinit) {
    var object = new Managed<T>(value, deinit);
    closeWithoutRecursion(object, value);
    return object;
  }

  /**
   * If a new object's deinit would only close one of the library's own owners, has the teardown's
   * loop do that instead. Then a chain of such values may be any length.
   */
  public static <T> void closeWithoutRecursion(Managed<T> object, T value) {
    if (value instanceof AbstractOwner owner && object.onlyCloses()) {
      Plan.of(object).setParts(new OnePart(owner));
      object.setDeinit(null);
    }
  }

  private static final class OnePart extends Frame {
    private final AbstractOwner owner;
    private boolean isClosed;

    OnePart(AbstractOwner owner) {
      this.owner = owner;
    }

    @Override
    protected boolean advance() {
      return !isClosed;
    }

    @Override
    protected @Nullable Step closePart() {
      isClosed = true;
      return Owners.get().release(owner);
    }
  }
}
