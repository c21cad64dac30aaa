package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Gate;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Event;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps at most one open value for each key, for resources that must not be opened twice, such as a
 * locked database. The map is not an owner: a value closes with its last user, and its key is then
 * forgotten.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "sharedMap"}
 *
 * <p>A key is kept for as long as its value has any owner, whether or not that owner came through
 * the map. So if {@code open} returns a handle to a value that is immortal, or that something else
 * keeps open, the map keeps about 200 bytes for that key. For keys without bound, return a new
 * object such as {@code shared.project(value -> value)}, which ends with the key's last user.
 *
 * <p>Any thread may use the map. Acquiring a live value is lock-free, and keys never wait for one
 * another.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class SharedMap<K, V> {
  private final ConcurrentMap<K, Entry> entries = new ConcurrentHashMap<>();

  /** Makes an empty map. */
  public SharedMap() {
    Startup.ensure();
  }

  /**
   * Becomes an owner of the key's value, and opens one if there is none.
   *
   * <p>Callers that race share one call of {@code open}. If that throws, its own caller gets the
   * failure and another caller tries. {@code open} does not run until the key's earlier value has
   * been torn down, with any parents that only it kept alive.
   *
   * <p>These waits go on through an interrupt, and leave the flag set. {@code open} may acquire
   * other keys; as with locks, threads that do so in opposite orders deadlock. So does a deinit
   * that waits for another thread, such as one of its forks, while that acquires the same key.
   *
   * <p>If the value {@linkplain Strong#deinitOn has an executor}, the next {@code open} waits for
   * that executor's task. So do not acquire the key on the executor's only thread. It does not wait
   * for a parent that has an executor of its own, nor for a deinit that its executor has refused.
   *
   * @param key the key, whose {@code equals} and {@code hashCode} must not change
   * @param open makes the key's value, on the calling thread and under no lock
   * @param <X> what {@code open} throws
   * @return a new handle
   * @throws X if {@code open} does
   * @throws IllegalStateException if this thread is itself opening or tearing down the key's value
   */
  public <X extends Throwable> Strong<V> acquire(
      K key, Use<? super K, ? extends Strong<? extends V>, X> open) throws X {
    requireNonNull(key, "key");
    requireNonNull(open, "open");
    Strong<V> owner;
    do {
      owner = tryAcquire(key, open, /* interruptible= */ false);
    } while (owner == null);
    return owner;
  }

  /**
   * Becomes an owner of the key's value, unless this thread is interrupted. It is {@link #acquire},
   * except that an interrupt ends the wait for another thread's open or teardown.
   *
   * @param key the key, whose {@code equals} and {@code hashCode} must not change
   * @param open makes the key's value, on the calling thread and under no lock
   * @param <X> what {@code open} throws
   * @return a new handle
   * @throws X if {@code open} does
   * @throws InterruptedException if this thread is interrupted on entry or while it waits. It then
   *     holds no count, and other callers are not affected.
   * @throws IllegalStateException if this thread is itself opening or tearing down the key's value
   */
  public <X extends Throwable> Strong<V> acquireInterruptibly(
      K key, Use<? super K, ? extends Strong<? extends V>, X> open) throws X, InterruptedException {
    requireNonNull(key, "key");
    requireNonNull(open, "open");
    Strong<V> owner;
    do {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      owner = tryAcquire(key, open, /* interruptible= */ true);
    } while (owner == null);
    return owner;
  }

  /** Returns null, perhaps after a wait, if the caller must look again. */
  private <X extends Throwable> @Nullable Strong<V> tryAcquire(
      K key, Use<? super K, ? extends Strong<? extends V>, X> open, boolean interruptible)
      throws X {
    Entry entry = entries.get(key);
    Strong<V> owner = entry == null ? null : Strong.tryOwn(entry.object);
    if (owner != null) {
      return owner;
    }
    Headroom.require(); // From here on, other threads may depend on this one.
    return entry == null ? new Entry(key).tryOpen(open) : entry.await(interruptible);
  }

  /** One life of a key's value. It is in the map from before the open until after the teardown. */
  private final class Entry {
    private final K key;

    // The first opens when the open is over, and the second when the value has gone.
    private final Gate opened = new Gate();
    private final Gate gone = new Gate();

    // The opener and the callers that wait for it. Zero is final. While it is above zero, the entry
    // holds a count of the value, which could otherwise die before they woke and be opened again.
    private final AtomicInteger arriving = new AtomicInteger(1);
    private volatile boolean holdsCount;

    // The thread that is opening the value, which must not wait for itself.
    private volatile @Nullable Thread opener = Thread.currentThread();

    private volatile @Nullable ControlBlock<V> object;

    Entry(K key) {
      this.key = key;
    }

    /** Returns null if another caller's entry came first. */
    @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
    <X extends Throwable> @Nullable Strong<V> tryOpen(
        Use<? super K, ? extends Strong<? extends V>, X> open) throws X {
      Strong<V> first = null;
      try {
        if (entries.putIfAbsent(key, this) != null) {
          return null;
        }
        first = (Strong<V>) Consuming.take(Misuse.requireResult(open.apply(key), "open"));
        if (!first.object.isImmortal()) {
          Plan.of(first.object).listeners().add(Event.TORN_DOWN, failure -> end());
        }
        holdsCount = first.object.tryIncrement();
      } catch (Throwable failure) {
        CleanUp.reject(first, failure);
        end();
        throw failure;
      }
      opener = null;
      object = first.object;
      leave();
      opened.open();
      return first;
    }

    /** Waits for the open or the teardown. Returns null if the caller must look again. */
    @Nullable Strong<V> await(boolean interruptible) {
      ControlBlock<V> known = object;
      if (known == null ? Thread.currentThread().equals(opener) : Plan.of(known).isRunningHere()) {
        throw new IllegalStateException(
            "SharedMap.acquire() was called for a key from that key's own "
                + (known == null ? "open" : "deinit")
                + ", and would wait for ever. Acquire it afterwards.");
      }
      if (gone.isReleasable()) {
        entries.remove(key, this); // The teardown had no memory to.
      } else if (known == null && tryArrive()) {
        try {
          opened.await(interruptible);
          return Strong.tryOwn(object);
        } finally {
          leave();
        }
      } else if (known != null && !known.hasOwner()) {
        gone.await(interruptible);
      }
      return null;
    }

    private boolean tryArrive() {
      return arriving.getAndUpdate(callers -> callers == 0 ? 0 : callers + 1) != 0;
    }

    private void leave() {
      if (arriving.decrementAndGet() == 0 && holdsCount) {
        Teardown.release(requireNonNull(object));
      }
    }

    private void end() {
      try {
        entries.remove(key, this);
      } finally {
        opened.open();
        gone.open();
      }
    }
  }
}
