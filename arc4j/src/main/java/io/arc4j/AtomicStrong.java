package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Fields;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.ReaderSlots;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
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
public final class AtomicStrong<T> implements Owner {
  /*
   * With bare counts, this is the classic use after free: a reader loads the pointer, a writer
   * replaces it and drops the last count, and the reader then retains a dead object. Here the
   * control block outlives the value and a count of zero is final, so that retain fails. The slot
   * held a count for as long as it held the object, so it must have changed, and is read again.
   */

  /** Apart, so that AtomicStrong has no initialiser. See {@link Startup}. */
  private static final class Slot {
    static final VarHandle HANDLE =
        Fields.find(MethodHandles.lookup(), AtomicStrong.class, "slot", Object.class);
    static final Object CLOSED = new Object();
    static final Object AGAIN = new Object();
  }

  /**
   * What the first {@link #read} of a value puts in its handle's place. See {@link ReaderSlots}.
   */
  private record Stamped<T>(Strong<T> handle, long stamp) {}

  // Null, an open Strong<T>, a Stamped<T>, or CLOSED, which is final.
  private volatile @Nullable Object slot;

  /** Makes an empty variable. */
  public AtomicStrong() {
    Startup.ensure();
  }

  /**
   * Makes a variable that holds a value.
   *
   * @param initial the variable's owner of the value
   */
  public AtomicStrong(@Consumed Strong<? extends T> initial) {
    slot = requireNonNull(initial, "initial").take();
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
  @SuppressWarnings({"unchecked", "NullAway", "ReferenceEquality", "Finally"})
  public <R extends @Nullable Object, X extends Throwable> R read(
      Use<? super T, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    while (true) {
      Object content = slot;
      int reader =
          content instanceof Stamped<?> it ? ReaderSlots.tryEnter(it.stamp) : ReaderSlots.NONE;
      if (reader == ReaderSlots.NONE) {
        Object result = readWithoutASlot(content, body);
        if (result == Slot.AGAIN) {
          continue;
        }
        return (R) result;
      }
      long stamp = ((Stamped<?>) content).stamp;
      ControlBlock<T> object = ((Stamped<T>) content).handle.object;
      // A value that has just been replaced is safe too, if its writer has paid for this reader.
      if (slot != content && ReaderSlots.tryLeave(reader, stamp)) {
        continue;
      }
      Object result = null;
      Throwable failure = null;
      try {
        result = body.apply(object.ownedValue());
        return (R) result;
      } catch (Throwable e) {
        failure = e;
        throw e;
      } finally {
        // No helper can hold these lines, because there may be no stack to call it.
        boolean wasLast = false;
        try {
          wasLast = ReaderSlots.leave(reader, stamp, object);
        } catch (StackOverflowError noRoom) {
          ReaderSlots.WORDS[reader + ReaderSlots.MARK] = stamp;
          if (ReaderSlots.WORDS[reader] != stamp) {
            throw noRoom; // The writer has been here already, and its count is lost.
          }
        }
        if (wasLast) {
          Results.tearDownAfter(result, failure, object);
        }
      }
    }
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
    Headroom.require(Headroom.TO_CONTINUE);
    boolean replaced = false;
    while (!replaced) {
      try (Strong<T> current = load()) {
        if (isSpent()) {
          throw Misuse.closedVariable(AtomicStrong.class);
        }
        Strong<? extends T> next = step.apply(current);
        replaced = replaceIf(current, next == null ? null : next.take());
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
    Strong<? extends T> moved = next == null ? null : next.take();
    Object old;
    try {
      do {
        old = slot;
      } while (!tryReplace(old, moved));
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    return handleIn(old);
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

  /** Closes this variable, and leaves any teardown to the caller. */
  @Nullable Step release() {
    if (handleIn(slot) != null) {
      Headroom.require(Headroom.TO_CONTINUE); // Once out of the slot, the handle must be closed.
    }
    Object old = Slot.HANDLE.getAndSet(this, Slot.CLOSED);
    payReaders(old);
    Strong<T> held = handleIn(old);
    return held == null ? null : held.release();
  }

  @Nullable ControlBlock<T> peekObject() {
    Strong<T> held = handleIn(slot);
    return held == null ? null : held.object;
  }

  boolean isSpent() {
    return Slot.CLOSED.equals(slot);
  }

  /** Closes the old handle if it replaces that, and otherwise the new one. */
  @SuppressWarnings("ReferenceEquality")
  private boolean replaceIf(
      @Nullable Strong<?> expected, @Consumed @Nullable Strong<? extends T> next) {
    Strong<?> spare = next;
    boolean replaced = false;
    try {
      while (!replaced) {
        Object old = slot;
        Strong<T> held = handleIn(old);
        if (!Slot.CLOSED.equals(old)
            && (held == null ? null : held.object) != (expected == null ? null : expected.object)) {
          break;
        } else if (tryReplace(old, next)) {
          replaced = true;
          spare = held;
        }
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(next, failure);
      throw failure;
    }
    if (spare != null) {
      spare.close();
    }
    return replaced;
  }

  private boolean tryReplace(@Nullable Object old, @Nullable Object next) {
    if (Slot.CLOSED.equals(old)) {
      throw Misuse.closedVariable(AtomicStrong.class);
    }
    if (old instanceof Stamped) {
      Headroom.require(
          Headroom.TO_CONTINUE); // Once it is out of the slot, its readers must be paid.
    }
    boolean replaced = Slot.HANDLE.compareAndSet(this, old, next);
    if (replaced && old instanceof Stamped) {
      payReaders(old);
    }
    return replaced;
  }

  /**
   * Reads by a count, or stamps the value so that the next attempt can take a slot. Until a value
   * has its stamp, no writer looks for readers.
   *
   * @return the body's result, or AGAIN
   */
  private <X extends Throwable> @Nullable Object readWithoutASlot(
      @Nullable Object content, Use<? super T, ?, X> body) throws X {
    Strong<T> held = handleIn(content);
    if (held == null) {
      throw new IllegalStateException(
          "AtomicStrong was read while "
              + (content == null ? "empty" : "closed")
              + ". Where that can happen, call load() and test for null.");
    }
    if (content instanceof Stamped) {
      Object result = held.tryUse(body);
      return held.isMiss(result) ? Slot.AGAIN : result;
    }
    Startup.ensureReaders();
    tryReplace(held, new Stamped<>(held, ReaderSlots.newStamp()));
    return Slot.AGAIN;
  }

  private static void payReaders(@Nullable Object content) {
    if (content instanceof Stamped<?> stamped) {
      ReaderSlots.pay(stamped.stamp, stamped.handle.object);
    }
  }

  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  private @Nullable Strong<T> handleIn(@Nullable Object content) {
    if (content instanceof Strong<?> handle) {
      return (Strong<T>) handle;
    }
    return content instanceof Stamped<?> stamped ? (Strong<T>) stamped.handle : null;
  }
}
