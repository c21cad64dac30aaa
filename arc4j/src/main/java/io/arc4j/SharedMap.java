package io.arc4j;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps at most one open value for each key, for resources that must not be opened twice, such as a
 * locked database. The map is not an owner: a value closes with its last user, and its key is then
 * forgotten.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "sharedMap"}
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
  public SharedMap() {}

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
    while (true) {
      Entry entry = entries.get(key);
      if (entry == null) {
        var fresh = new Entry(key);
        entry = entries.putIfAbsent(key, fresh);
        if (entry == null) {
          return fresh.open(open);
        }
      }
      HeapObject<V> object = entry.incrementOrAwaitRemoval();
      if (object != null) {
        return new Strong<>(object);
      }
    }
  }

  /** For tests. */
  int size() {
    return entries.size();
  }

  /** One life of a key's value. It is in the map from before the open until after the teardown. */
  private final class Entry implements Unwinding.Watcher {
    private static final int OPENING = 0;
    private static final int OPENED = 1;
    private static final int NO_MORE = -1;

    private final K key;

    // OPENING -> OPENED -> terminated, or OPENING -> terminated if the open fails.
    private final Phaser phase = new Phaser(1);

    // The callers that wait for the open, then NO_MORE. The opener takes a count for each, or the
    // value could die before they woke, and be opened again.
    private final AtomicInteger waiters = new AtomicInteger();

    // The thread that is opening or tearing down the value, which must not wait for itself.
    private volatile @Nullable Thread worker = Thread.currentThread();

    private volatile @Nullable HeapObject<V> object;

    Entry(K key) {
      this.key = key;
    }

    @SuppressWarnings("unchecked") // A handle only gives its value out, so it is covariant.
    <X extends Throwable> Strong<V> open(Use<? super K, ? extends Strong<? extends V>, X> open)
        throws X {
      Strong<V> first;
      try {
        first = (Strong<V>) Failures.requireResult(open.apply(key), "open").move();
      } catch (Throwable failure) {
        close();
        throw failure;
      }
      first.object.watch(this);
      worker = null;
      object = first.object;
      for (int waiting = waiters.getAndSet(NO_MORE); waiting > 0; waiting--) {
        first.object.tryIncrement(); // Cannot fail: `first` holds a count.
      }
      phase.arrive();
      return first;
    }

    /** Returns the object with a count for the caller, or null if the caller must look again. */
    @Nullable HeapObject<V> incrementOrAwaitRemoval() {
      HeapObject<V> opened = object;
      if (opened != null && opened.tryIncrement()) {
        return opened;
      }
      if (Thread.currentThread().equals(worker)) {
        throw new IllegalStateException(
            "SharedMap.acquire() was called for a key from that key's own "
                + (opened == null ? "open" : "deinit")
                + ", and would wait for ever. Acquire it afterwards.");
      }
      if (opened != null) {
        phase.awaitAdvance(OPENED);
      } else if (waiters.getAndUpdate(n -> n == NO_MORE ? n : n + 1) != NO_MORE) {
        phase.awaitAdvance(OPENING);
        return object;
      }
      return null;
    }

    @Override
    public void beforeDeinit() {
      worker = Thread.currentThread();
    }

    @Override
    public void close() {
      entries.remove(key, this);
      phase.forceTermination();
    }
  }
}
