package io.arc4j;

import org.jspecify.annotations.Nullable;

/** Runs users' clean-up code: deinit, then free, then the same for each parent left ownerless. */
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
    HeapObject<Object> object = erase(first);
    do {
      Object value = object.ownedValue();
      Object cleanUp = object.takeCleanUp();
      if (Unwinding.isNeededFor(cleanUp)) {
        failure = Unwinding.tearDown(object, cleanUp, failure);
        break;
      }
      // Not through attempt(): deinits that close handles nest, and each frame here costs depth.
      Throwable thrown = null;
      boolean interrupted = Thread.interrupted();
      try {
        if (cleanUp != null) {
          asDeinit(cleanUp).run(value);
        }
      } catch (Throwable e) {
        thrown = e;
      }
      restoreInterrupt(interrupted, thrown);
      failure = finish(object, value, thrown, failure);
      object = releaseParent(object);
    } while (object != null);
    Failures.throwIfAny(failure);
  }

  /** Frees a deinited object whose unowned count the caller took to zero. */
  static <T> void lastUnownedLeft(HeapObject<T> object) {
    Failures.throwIfAny(free(object, object.ownedValue(), /* earlier= */ null));
  }

  /** Runs a step of clean-up that no control block knows of. */
  static <T> void run(Deinit<? super T> step, T value) {
    Failures.throwIfAny(Failures.add(/* first= */ null, attempt(step, value), value.getClass()));
  }

  /** Ends a deinit, and frees the object if nothing holds that back. Returns the first failure. */
  static <T> @Nullable Throwable finish(
      HeapObject<T> object, T value, @Nullable Throwable thrown, @Nullable Throwable earlier) {
    boolean mustFree = object.finishDeinit(thrown);
    Throwable failure = Failures.add(earlier, thrown, value.getClass());
    return mustFree ? free(object, value, failure) : failure;
  }

  private static <T> @Nullable Throwable free(
      HeapObject<T> object, T value, @Nullable Throwable earlier) {
    object.clearValue();
    if (!(object instanceof HeapObject.Linked<T> linked) || linked.free == null) {
      return earlier;
    }
    Deinit<? super T> free = linked.free;
    linked.free = null;
    return Failures.add(earlier, attempt(free, value), value.getClass());
  }

  /** Gives up an object's count of its parent. Returns the parent if that was the last. */
  static @Nullable HeapObject<Object> releaseParent(HeapObject<?> object) {
    if (!(object instanceof HeapObject.Linked<?> child) || child.parent == null) {
      return null;
    }
    HeapObject<?> parent = child.parent;
    child.parent = null;
    return release(parent);
  }

  /** Gives up the caller's strong count. Returns the object if that was the last. */
  static @Nullable HeapObject<Object> release(HeapObject<?> object) {
    return object.decrement(/* stopAt= */ 0) == HeapObject.LAST ? erase(object) : null;
  }

  /** Runs one step with no interrupt pending. Returns what it threw. */
  static <T> @Nullable Throwable attempt(Deinit<? super T> step, T value) {
    Throwable thrown = null;
    boolean interrupted = Thread.interrupted();
    try {
      step.run(value);
    } catch (Throwable e) {
      thrown = e;
    }
    restoreInterrupt(interrupted, thrown);
    return thrown;
  }

  static void restoreInterrupt(boolean wasPending, @Nullable Throwable thrown) {
    // An InterruptedException is about to be wrapped, which would hide the interrupt that it took.
    if (wasPending || thrown instanceof InterruptedException) {
      Thread.currentThread().interrupt();
    }
  }

  @SuppressWarnings("unchecked") // An object's deinit is only ever given that object's value.
  static Deinit<Object> asDeinit(Object cleanUp) {
    return (Deinit<Object>) cleanUp;
  }

  @SuppressWarnings("unchecked") // Likewise.
  private static HeapObject<Object> erase(HeapObject<?> object) {
    return (HeapObject<Object>) object;
  }
}
