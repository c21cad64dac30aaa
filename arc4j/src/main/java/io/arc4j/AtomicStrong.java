package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.ReaderSlots;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.trace.Activity;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * A variable that owns a value, and that one thread may replace or close while others load it. A
 * value that has been replaced lives until its last reader has finished.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "atomicStrong"}
 *
 * <p>Every method is atomic and lock-free, apart from any deinit that it runs. Storing a value
 * <i>happens-before</i> loading it.
 *
 * @param <T> the type of the value
 */
public final class AtomicStrong<T> extends AbstractOwner {
  /*
   * With bare counts, this is the classic use after free: a reader loads the pointer, a writer
   * replaces it and drops the last count, and the reader then retains a dead object. Here the
   * control block outlives the value and a count of zero is final, so that retain fails. The slot
   * held a count for as long as it held the object, so it must have changed, and is read again.
   */

  private static final VarHandle SLOT = Fields.find(MethodHandles.lookup(), "slot", Object.class);
  private static final Object CLOSED = new Object();

  /**
   * What the first {@link #read} of a value puts in its handle's place. See {@link ReaderSlots}.
   */
  private record Stamped<T>(Strong<T> handle, ControlBlock<T> object, long stamp) {}

  // Null, an open Strong<T>, a Stamped<T>, or CLOSED, which is final.
  private volatile @Nullable Object slot;

  /** Makes an empty variable. */
  public AtomicStrong() {}

  /**
   * Makes a variable that holds a value.
   *
   * @param initial the variable's owner of the value
   */
  public AtomicStrong(@Consumed Strong<? extends T> initial) {
    slot = Consuming.take(requireNonNull(initial, "initial"));
  }

  /**
   * Becomes an owner of the current value.
   *
   * @return a new handle, or null if the variable is empty or closed
   */
  public @Nullable Strong<T> load() {
    for (Strong<T> held = handleIn(slot); held != null; held = handleIn(slot)) {
      Strong<T> owner = Strong.tryOwn(held.object);
      if (owner != null) {
        return owner;
      }
    }
    return null;
  }

  /**
   * Applies a function to the current value, which stays alive throughout. If the value is replaced
   * meanwhile and this is the last of its readers and owners to finish, this call runs its deinit.
   *
   * <p>A reader takes no count. It writes only to a cache line that its thread's id chooses, so
   * reads scale with the number of cores where {@link #load} does not. In return, replacing a value
   * that has been read takes a little longer. The body may block, read again, or replace or close
   * this variable.
   *
   * @param body borrows the value
   * @param <R> the type of the result
   * @param <X> what {@code body} throws
   * @return what {@code body} returned
   * @throws X if {@code body} does
   * @throws IllegalStateException if the variable is empty or closed
   */
  public <R extends @Nullable Object, X extends Throwable> R read(
      Use<? super T, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    Stamped<T> current = stamped();
    int reader = current == null ? ReaderSlots.NONE : tryEnter(current);
    ControlBlock<T> object =
        current == null || reader == ReaderSlots.NONE ? incrementCurrent() : current.object;
    Trace running = Tracking.began(Activity.RunningBorrow.class, object);
    R result;
    try {
      result = body.apply(object.ownedValue());
    } catch (Throwable failure) {
      Tracking.discard(running);
      if (hasCountOnLeaving(reader)) {
        Teardown.releaseAfter(failure, object);
      }
      throw failure;
    }
    Tracking.discard(running);
    if (hasCountOnLeaving(reader) && object.decrement()) {
      Results.tearDownBeforeReturning(result, object);
    }
    return result;
  }

  /**
   * Replaces the value if it is the expected one, and then closes the variable's handle to the old
   * one. Both arguments stay the caller's.
   *
   * @param expected a handle, open or closed, that {@linkplain Strong#sharesCountsWith shares
   *     counts with} the value to replace; or null if the variable must be empty
   * @param next the new value, which the variable retains; or null to empty the variable
   * @return whether the value was replaced
   * @throws IllegalStateException if the variable is closed
   * @throws DeinitException if the old value's clean-up threw a checked exception; others pass
   *     through
   */
  public boolean compareAndSet(@Nullable Strong<?> expected, @Nullable Strong<? extends T> next) {
    return replaceIf(expected, next == null ? null : next.retainForHolder());
  }

  /**
   * Replaces the value by a function of it, so that no other writer's update is lost.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "update"}
   *
   * <p>If another writer comes between, this closes what {@code step} returned and runs it again.
   * If {@code step} throws, the variable stays as it is.
   *
   * @param step borrows a handle to the current value, or gets null if there is none. It returns a
   *     handle for the variable to own, or null to empty it.
   * @param <X> what {@code step} throws
   * @throws X if {@code step} does
   * @throws IllegalStateException if the variable is closed
   * @throws DeinitException if a clean-up threw a checked exception; others pass through
   */
  @SuppressWarnings("NullAway") // It does not see that a lower bound allows null.
  public <X extends Throwable> void update(
      Use<? super @Nullable Strong<T>, ? extends @Nullable Strong<? extends T>, X> step) throws X {
    requireNonNull(step, "step");
    boolean replaced = false;
    while (!replaced) {
      try (Strong<T> current = load()) {
        if (CLOSED.equals(slot)) {
          throw Misuse.closedVariable(AtomicStrong.class);
        }
        Strong<? extends T> next = step.apply(current);
        replaced = replaceIf(current, next == null ? null : Consuming.take(next));
      }
    }
  }

  /**
   * Replaces the value, and then closes the variable's handle to the old one.
   *
   * @param next the new value, or null to empty the variable
   * @throws IllegalStateException if the variable is closed; {@code next} is then closed too
   * @throws DeinitException if the old value's clean-up threw a checked exception; others pass
   *     through
   */
  public void store(@Consumed @Nullable Strong<? extends T> next) {
    Strong<T> old = swap(next);
    if (old != null) {
      old.close();
    }
  }

  /**
   * Replaces the value, and hands over the variable's handle to the old one.
   *
   * @param next the new value, or null to empty the variable
   * @return the old value, or null if the variable was empty
   * @throws IllegalStateException if the variable is closed; {@code next} is then closed too
   */
  public @Nullable Strong<T> swap(@Consumed @Nullable Strong<? extends T> next) {
    Strong<? extends T> moved = next == null ? null : Consuming.take(next);
    while (true) {
      Object old = slot;
      if (CLOSED.equals(old)) {
        throw refuse(moved);
      } else if (tryReplace(old, moved)) {
        return handleIn(old);
      }
    }
  }

  /**
   * Empties the variable for good. Readers that have loaded the value keep it alive. Does nothing
   * if the variable is already closed.
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    Teardown.run(release());
  }

  @Override
  @Nullable Step release() {
    Object old;
    do {
      old = slot;
    } while (!tryReplace(old, CLOSED));
    Strong<T> held = handleIn(old);
    return held == null ? null : held.release();
  }

  @Override
  @Nullable Counted target() {
    Strong<T> held = handleIn(slot);
    return held == null ? null : held.object;
  }

  @Override
  boolean ownsTarget() {
    return true;
  }

  @Override
  boolean needsClosing() {
    return !CLOSED.equals(slot);
  }

  /** Closes the old handle if it replaces that, and otherwise the new one. */
  @SuppressWarnings("ReferenceEquality")
  private boolean replaceIf(
      @Nullable Strong<?> expected, @Consumed @Nullable Strong<? extends T> next) {
    while (true) {
      Object old = slot;
      if (CLOSED.equals(old)) {
        throw refuse(next);
      }
      Strong<T> held = handleIn(old);
      if ((held == null ? null : held.object) != (expected == null ? null : expected.object)) {
        Results.discard(next);
        return false;
      } else if (tryReplace(old, next)) {
        Results.discard(held);
        return true;
      }
    }
  }

  /** The only write of the slot. Readers of a value that it takes out get counts of their own. */
  private boolean tryReplace(@Nullable Object old, @Nullable Object next) {
    boolean replaced = SLOT.compareAndSet(this, old, next);
    if (replaced && old instanceof Stamped<?> stamped) {
      ReaderSlots.countReaders(stamped.stamp, stamped.object);
    }
    return replaced;
  }

  /** Closes a handle that came after this variable's close, and returns the error to throw. */
  private static IllegalStateException refuse(@Consumed @Nullable Strong<?> next) {
    try {
      return CleanUp.reject(next, Misuse.closedVariable(AtomicStrong.class));
    } catch (OutOfMemoryError noRoomForTheError) {
      throw CleanUp.reject(next, noRoomForTheError);
    }
  }

  /** Returns a reader's slot that keeps the value alive, or NONE. */
  @SuppressWarnings("ReferenceEquality")
  private int tryEnter(Stamped<?> stamped) {
    int reader = ReaderSlots.tryEnter(stamped.stamp);
    // A value that has just been replaced is safe too, if its writer has counted this reader.
    return reader == ReaderSlots.NONE
            || slot == stamped
            || !ReaderSlots.tryLeave(reader, stamped.stamp)
        ? reader
        : ReaderSlots.NONE;
  }

  private static boolean hasCountOnLeaving(int reader) {
    return reader == ReaderSlots.NONE || ReaderSlots.leave(reader);
  }

  /**
   * Returns the current value with its stamp, or null if there is none or it has just changed. A
   * value gets its stamp at its first read. Until then, no writer looks for readers.
   */
  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  private @Nullable Stamped<T> stamped() {
    Object content = slot;
    if (content instanceof Strong<?> unread) {
      tryStamp(unread);
      content = slot;
    }
    return content instanceof Stamped ? (Stamped<T>) content : null;
  }

  private <V> void tryStamp(Strong<V> held) {
    tryReplace(held, new Stamped<>(held, held.object, ReaderSlots.newStamp()));
  }

  /** Takes a count of the current value, for a reader that has no slot. */
  private ControlBlock<T> incrementCurrent() {
    for (Strong<T> held = handleIn(slot); held != null; held = handleIn(slot)) {
      if (held.object.tryIncrement()) {
        return held.object;
      }
    }
    throw new IllegalStateException(
        "AtomicStrong was read while "
            + (needsClosing() ? "empty" : "closed")
            + ". Where that can happen, call load() and test for null.");
  }

  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  private @Nullable Strong<T> handleIn(@Nullable Object content) {
    if (content instanceof Strong<?> handle) {
      return (Strong<T>) handle;
    }
    return content instanceof Stamped<?> stamped ? (Strong<T>) stamped.handle : null;
  }
}
