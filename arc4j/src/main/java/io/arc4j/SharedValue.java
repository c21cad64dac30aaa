package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Gate;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Event;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One life of a key's value in a {@link SharedMap}: from before the open until after the teardown.
 */
final class SharedValue<V> {
  private static final long FINALIZER_PAUSE_NANOS = 1_000_000;

  private final Consumer<SharedValue<V>> forget;

  // True if the key must never have two open values, even after a refused deinit or a leak.
  private final boolean isExclusive;

  // The first opens when the open is over, and the second when there is nothing more to wait for.
  private final Gate opened = new Gate();
  private final Gate ended = new Gate();

  // The opener and the callers that wait for it. Zero is final. While it is above zero, `held` has
  // a count of the value, which could otherwise die before they woke and be opened again.
  private final AtomicInteger arriving = new AtomicInteger(1);
  private volatile @Nullable ControlBlock<V> held;

  // The thread that is opening the value, which must not wait for itself.
  private volatile @Nullable Thread opener = Thread.currentThread();

  private volatile @Nullable Published<V> published;
  private volatile @Nullable Throwable refusal;

  /**
   * A weak reference, so that the leak log finds a value whose handles have all been lost. That
   * value will never be closed, so an exclusive map goes on sharing it, and keeps all that it
   * needs. Any other map keeps nothing, since a block or a pointer leads back to its own counts.
   */
  private static final class Published<V> extends WeakReference<ControlBlock<V>> {
    final @Nullable V value;

    // Cleared later than this reference, if a finalizer can still reach a handle and close it.
    final Reference<Object> beyondFinalizers;

    @SuppressWarnings("unused") // They only keep objects reachable.
    final @Nullable Object parents, cleanUp;

    Published(ControlBlock<V> object, boolean keepsValue) {
      super(object);
      value = keepsValue ? object.ownedValue() : null;
      beyondFinalizers = new PhantomReference<>(object, /* q= */ null);
      parents = keepsValue ? object.peekParents() : null;
      cleanUp = keepsValue ? object.peekCleanUp() : null;
    }
  }

  SharedValue(Consumer<SharedValue<V>> forget, boolean isExclusive) {
    this.forget = forget;
    this.isExclusive = isExclusive;
  }

  /** Takes the handle that the open returned, and returns the opener's. */
  @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
  Strong<V> publish(@Consumed Strong<? extends V> result) {
    var first = (Strong<V>) Consuming.take(result);
    Published<V> reference;
    try {
      boolean isImmortal = first.object.isImmortal();
      if (isImmortal) {
        first = first.project(value -> value); // This has counts, and so ends with its last user.
      }
      reference = new Published<>(first.object, isExclusive || isImmortal);
      Plan.of(first.object).listeners().add(Event.TORN_DOWN, this::tornDown);
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(first, failure);
      throw failure;
    }
    held = first.object.tryIncrement() ? first.object : null;
    published = reference;
    opener = null;
    leave();
    opened.open();
    return first;
  }

  /** Adds an owner, unless the value is not open yet or has lost its last. */
  @Nullable Strong<V> tryOwn() {
    Published<V> known = published;
    if (known == null) {
      return null;
    }
    ControlBlock<V> object = known.get();
    boolean hasLeaked =
        object == null && known.beyondFinalizers.refersTo(null) && !ended.isReleasable();
    if (!hasLeaked) {
      return Strong.tryOwn(object);
    } else if (known.value != null) {
      return Strong.immortal(known.value);
    }
    end();
    return null;
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isValueOf(Strong<?> handle) {
    Published<V> known = published;
    return known != null
        && (known.get() == handle.object
            || (handle.object.isImmortal() && known.value == handle.object.peekValue()));
  }

  /** Tells whether the map must forget this, which it may have failed to for lack of heap. */
  boolean isOver() {
    return ended.isReleasable() && refusal == null;
  }

  boolean hasLostItsOwners() {
    ControlBlock<V> object = peekObject();
    return object != null && !object.hasOwner();
  }

  /**
   * Waits for the open, or perhaps for the teardown. Returns null if the caller must look again.
   */
  @Nullable Strong<V> await(boolean interruptible, boolean awaitsTeardown) {
    if (refusal != null) {
      throw new IllegalStateException(
          "SharedMap cannot open this key again, because its last value is still open: the executor"
              + " of deinitOn() refused to close it. Close values before their executor, or use"
              + " deinitInBackground().",
          refusal);
    } else if (Thread.currentThread().equals(opener)) {
      throw waitsForItself("open");
    }
    if (published == null && tryArrive()) {
      try {
        opened.await(interruptible);
        return tryOwn();
      } finally {
        leave();
      }
    }
    ControlBlock<V> object = peekObject();
    if (object == null && !ended.isReleasable()) {
      LockSupport.parkNanos(
          FINALIZER_PAUSE_NANOS); // Only a finalizer has a handle, if anything does.
    } else if (awaitsTeardown
        && object != null
        && !object.hasOwner()
        && !Plan.of(object).tryFinishFromCallback()) {
      if (Plan.of(object).isRunningHere()) {
        throw waitsForItself("deinit");
      }
      ended.await(interruptible);
    }
    return null;
  }

  /** Has the map forget this, and wakes all who wait. */
  void end() {
    try {
      forget.accept(this);
    } finally {
      opener = null;
      opened.open();
      ended.open();
    }
  }

  private void tornDown(@Nullable Throwable refused) {
    if (refused != null && isExclusive) {
      refusal = refused;
      ended.open();
    } else {
      end();
    }
  }

  private @Nullable ControlBlock<V> peekObject() {
    Published<V> known = published;
    return known == null ? null : known.get();
  }

  private boolean tryArrive() {
    return arriving.getAndUpdate(callers -> callers == 0 ? 0 : callers + 1) != 0;
  }

  private void leave() {
    if (arriving.decrementAndGet() == 0 && held != null) {
      ControlBlock<V> object = requireNonNull(held);
      held = null;
      Teardown.release(object);
    }
  }

  private static IllegalStateException waitsForItself(String stage) {
    return new IllegalStateException(
        "SharedMap.acquire() was called for a key from that key's own "
            + stage
            + ", and would wait for ever. Acquire it afterwards.");
  }
}
