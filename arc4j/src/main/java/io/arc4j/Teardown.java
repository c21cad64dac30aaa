package io.arc4j;

import org.jspecify.annotations.Nullable;

/** Runs users' clean-up code: deinit, then free, then the same for each parent left unowned. */
final class Teardown {
  /** The deinit of a value that closes itself. */
  static final Deinit<AutoCloseable> CLOSE = AutoCloseable::close;

  private Teardown() {}

  /**
   * Tears down an object whose strong count the caller took to zero. Parents are released in a
   * loop, so that a chain of children may be any length.
   */
  static void lastOwnerLeft(HeapObject<?> first) {
    Throwable failure = null;
    HeapObject<?> object = first;
    do {
      HeapObject<?> parent = object.parent;
      object.parent = null;
      failure = deinitAndMaybeFree(object, failure);
      object = parent;
    } while (object != null && object.decrement(/* stopAt= */ 0) == Release.LAST);
    Failures.throwIfAny(failure);
  }

  /** Frees a deinited object whose unowned count the caller took to zero. */
  static void lastUnownedLeft(HeapObject<?> object) {
    Failures.throwIfAny(free(object, /* earlier= */ null));
  }

  /** Runs the clean-up of a value that has no control block. */
  static <T> void run(Deinit<? super T> step, T value) {
    Failures.throwIfAny(Failures.add(/* first= */ null, attempt(step, value), value.getClass()));
  }

  private static <T> @Nullable Throwable deinitAndMaybeFree(
      HeapObject<T> object, @Nullable Throwable earlier) {
    Throwable thrown = attempt(object.deinit, object.ownedValue());
    object.deinit = null;
    boolean mustFree = object.finishDeinit(thrown);
    Throwable failure = Failures.add(earlier, thrown, object.type());
    return mustFree ? free(object, failure) : failure;
  }

  private static <T> @Nullable Throwable free(HeapObject<T> object, @Nullable Throwable earlier) {
    T value = object.ownedValue();
    Deinit<? super T> free = object.free;
    object.value = null;
    object.free = null;
    return Failures.add(earlier, attempt(free, value), object.type());
  }

  /** Runs one step with no interrupt pending, and returns what it threw. */
  private static <T> @Nullable Throwable attempt(@Nullable Deinit<? super T> step, T value) {
    if (step == null) {
      return null;
    }
    boolean interrupted = Thread.interrupted();
    try {
      step.run(value);
      return null;
    } catch (Throwable thrown) {
      // An InterruptedException is about to be wrapped, which would hide the interrupt it took.
      interrupted |= thrown instanceof InterruptedException;
      return thrown;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
