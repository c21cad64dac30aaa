package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.owner.Misuse;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps at most one open value for each key, for resources that must not be opened twice, such as a
 * locked database. The map is not an owner: a value closes with its last user, and its key is then
 * forgotten.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "sharedMap"}
 *
 * <p>A key is kept for as long as its value has any owner, whether or not that owner came through
 * the map. So if {@code open} returns a handle to a value that something else keeps open, the map
 * keeps a few hundred bytes for that key. For keys without bound, return a new object such as
 * {@code shared.project(value -> value)}, which ends with the key's last user.
 *
 * <p>Any thread may use the map. Acquiring a live value is lock-free, and keys never wait for one
 * another.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class SharedMap<K, V> {
  private final ConcurrentMap<K, SharedValue<V>> entries = new ConcurrentHashMap<>();
  private final boolean overlaps;

  /** Makes an empty map, in which a key never has two open values. */
  public SharedMap() {
    this(/* overlaps= */ false);
  }

  private SharedMap(boolean overlaps) {
    Startup.ensure();
    this.overlaps = overlaps;
  }

  /**
   * Makes an empty map that never waits for the deinit of a key's earlier value. So a new value may
   * open while the old one closes. That suits wrappers of C objects that have counts of their own.
   *
   * @param <K> the type of the keys
   * @param <V> the type of the values
   * @return the map
   */
  public static <K, V> SharedMap<K, V> overlapping() {
    return new SharedMap<>(/* overlaps= */ true);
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
   * that executor's task, though not for a parent's. To acquire on the executor's own thread, use
   * an {@linkplain #overlapping overlapping} map. If the executor refuses the deinit, the value is
   * still open, so this method throws until the key is {@linkplain #invalidate invalidated}.
   *
   * @param key the key, whose {@code equals} and {@code hashCode} must not change
   * @param open makes the key's value, on the calling thread and under no lock
   * @param <X> what {@code open} throws
   * @return a new handle
   * @throws X if {@code open} does
   * @throws IllegalStateException if this thread is itself opening or tearing down the key's value,
   *     or if that value's deinit was refused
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
   * @throws IllegalStateException if this thread is itself opening or tearing down the key's value,
   *     or if that value's deinit was refused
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

  /**
   * Forgets the key's value if it is this handle's, as when a connection has died. Later callers
   * open a new one at once. The old value stays open for its owners.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "invalidate"}
   *
   * @param key the key
   * @param handle a handle, open or closed, to the value that is no longer wanted
   * @return false if the key has another value by now, or none
   */
  public boolean invalidate(K key, Strong<?> handle) {
    requireNonNull(handle, "handle");
    SharedValue<V> entry = entries.get(requireNonNull(key, "key"));
    if (entry == null || !entry.isValueOf(handle) || !entries.remove(key, entry)) {
      return false;
    }
    entry.end(); // Callers that are waiting for its deinit need wait no longer.
    return true;
  }

  /** Returns null, perhaps after a wait, if the caller must look again. */
  private <X extends Throwable> @Nullable Strong<V> tryAcquire(
      K key, Use<? super K, ? extends Strong<? extends V>, X> open, boolean interruptible)
      throws X {
    SharedValue<V> entry = entries.get(key);
    Strong<V> owner = entry == null ? null : entry.tryOwn();
    if (owner != null) {
      return owner;
    }
    Headroom.require(); // From here on, other threads may depend on this one.
    if (entry == null) {
      return tryOpen(key, open);
    } else if (entry.isOver() || (overlaps && entry.hasLostItsOwners())) {
      entries.remove(key, entry);
      return null;
    }
    return entry.await(interruptible, /* awaitsTeardown= */ !overlaps);
  }

  /** Returns null if another caller came first. */
  private <X extends Throwable> @Nullable Strong<V> tryOpen(
      K key, Use<? super K, ? extends Strong<? extends V>, X> open) throws X {
    var entry = new SharedValue<V>(over -> entries.remove(key, over), /* isExclusive= */ !overlaps);
    try {
      return entries.putIfAbsent(key, entry) == null
          ? entry.publish(Misuse.requireResult(open.apply(key), "open"))
          : null;
    } catch (Throwable failure) {
      entry.end();
      throw failure;
    }
  }
}
