package io.arc4j.caffeine;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy.CacheEntry;
import com.github.benmanes.caffeine.cache.RemovalCause;
import com.github.benmanes.caffeine.cache.stats.CacheStats;
import com.github.benmanes.caffeine.cache.stats.ConcurrentStatsCounter;
import com.github.benmanes.caffeine.cache.stats.StatsCounter;
import io.arc4j.Consumed;
import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.Use;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A cache that owns its values, and gives each caller an owner of its own. Caffeine decides what to
 * keep. A value that is evicted stays open until its last user has closed it.
 *
 * {@snippet class = "io.arc4j.caffeine.CacheSnippets" region = "cache"}
 *
 * <p>The cache's own handle is closed before the call that removed it returns, and under no lock.
 * If a value's clean-up fails, {@link #put}, {@link #invalidate} and {@link #close} throw that once
 * they have done their work. The other methods log it.
 *
 * <p>After an eviction the next miss loads another value, even if the first is still in use. To
 * find that one again, load through a {@link io.arc4j.SharedMap}.
 *
 * <p>Any thread may use the cache.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class OwningCache<K, V> implements Owner {
  /*
   * Loads are kept apart from Caffeine's entries. Caffeine would run a load under a lock, and may
   * drop its value before any caller has taken a count.
   *
   * Every write of a key is made under the lock of that key's entry in `loads`, and removes the
   * entry. So a load stores its value only if no write has come since it began.
   */
  private static final int COLDEST_FEW = 8;

  private final Cache<K, Strong<V>> cache;
  private final ConcurrentMap<K, Load<V>> loads = new ConcurrentHashMap<>();
  private final Removals removals;

  // For the loads and evictions that Caffeine does not see.
  private final StatsCounter ownStats;

  private volatile boolean isClosed;

  private OwningCache(Caffeine<? super K, ? super Strong<V>> settings) {
    this.removals = new Removals(Settings.hasScheduler(settings));
    this.cache = Settings.build(settings, removals);
    this.ownStats =
        cache.policy().isRecordingStats()
            ? new ConcurrentStatsCounter()
            : StatsCounter.disabledStatsCounter();
  }

  /**
   * Makes an empty cache from Caffeine's settings for sizes, weights, expiry and statistics. A
   * weigher or an expiry borrows the handle that it is given.
   *
   * @param settings a builder, which this uses up
   * @param <K> the type of the keys
   * @param <V> the type of the values
   * @return the cache
   * @throws IllegalArgumentException if the settings have an executor, a listener, refresh, or weak
   *     or soft values
   */
  public static <K, V> OwningCache<K, V> of(Caffeine<? super K, ? super Strong<V>> settings) {
    return new OwningCache<>(requireNonNull(settings, "settings"));
  }

  /**
   * Becomes an owner of the key's value, and loads one if there is none.
   *
   * <p>Callers that race share one load, even if the cache does not keep its value. If the load
   * throws, its own caller gets the failure and another caller tries. The wait for another caller's
   * load goes on through an interrupt, and leaves the flag set.
   *
   * @param key the key
   * @param load makes the value, on the calling thread and under no lock. It may acquire other
   *     keys; as with locks, threads that do so in opposite orders deadlock.
   * @param <X> what {@code load} throws
   * @return a new handle
   * @throws X if {@code load} does
   * @throws IllegalStateException if the cache is closed, or this thread is itself loading the key
   */
  public <X extends Throwable> Strong<V> acquire(K key, Use<? super K, ? extends Strong<V>, X> load)
      throws X {
    requireNonNull(load, "load");
    Strong<V> owner = acquireIfPresent(key);
    while (owner == null) {
      owner = loadOrWait(key, load);
    }
    return owner;
  }

  /**
   * Becomes an owner of the key's value once it has been loaded, with no thread waiting.
   *
   * {@snippet class = "io.arc4j.caffeine.CacheSnippets" region = "async"}
   *
   * <p>Callers that race share one load, and its failure too. Each has a future of its own, and
   * cancelling that affects neither the load nor another caller. The futures complete one after
   * another, on the thread that ends the load, so a callback must not wait for another of them.
   *
   * @param key the key
   * @param load starts the load, on the calling thread and under no lock. The cache takes over the
   *     handle that its future gives. If it throws, the load has failed.
   * @return a future of a new handle
   * @throws IllegalStateException if the cache is closed, or this thread is itself loading the key
   */
  public CompletableFuture<Strong<V>> acquireAsync(
      K key, Function<? super K, ? extends CompletableFuture<Strong<V>>> load) {
    requireNonNull(load, "load");
    Strong<V> owner = acquireIfPresent(key);
    if (owner != null) {
      return CompletableFuture.completedFuture(owner);
    }
    var caller = new CompletableFuture<Strong<V>>();
    Load<V> mine = joinOrBegin(key, caller);
    if (mine != null) {
      try {
        CompletableFuture<Strong<V>> result = requireNonNull(load.apply(key), "load returned null");
        mine.functionReturned();
        var unused = result.whenComplete((value, failure) -> end(key, mine, value, failure));
      } catch (Throwable failure) {
        fail(key, mine, failure);
      }
    }
    return caller;
  }

  /**
   * Becomes an owner of the key's value, if the cache has one. It does not wait for a load.
   *
   * @param key the key
   * @return a new handle, or null if there is no value or the cache is closed
   */
  public @Nullable Strong<V> acquireIfPresent(K key) {
    requireNonNull(key, "key");
    removals.open();
    try {
      return tryRetain(lookUp(key));
    } finally {
      removals.closeAndLog();
    }
  }

  /**
   * Takes over a handle as the key's value. A load of that key which is under way goes to its
   * callers, but is neither kept nor joined by later ones.
   *
   * @param key the key
   * @param value the handle, which is closed if this throws without storing it
   * @throws IllegalStateException if the cache is closed
   */
  public void put(K key, @Consumed Strong<V> value) {
    try (Strong<V> taken = requireNonNull(value, "value").move();
        Removals removed = removals.open()) {
      loads.compute(
          requireNonNull(key, "key"),
          (same, overtaken) -> {
            checkOpen();
            store(key, taken.move());
            return null;
          });
    }
  }

  /**
   * Drops the key's value, which stays open for its users. A load of that key which is under way
   * goes to its callers, but is neither kept nor joined by later ones.
   *
   * @param key the key
   */
  public void invalidate(K key) {
    try (Removals removed = removals.open()) {
      loads.compute(
          requireNonNull(key, "key"),
          (same, overtaken) -> {
            cache.invalidate(key);
            return null;
          });
    }
  }

  /**
   * Drops one entry, to make room for something else. It chooses one that nobody is using among the
   * coldest few, or else the coldest. Give it to a budget as {@code
   * budget.onPressure(cache::evictOne)}.
   *
   * @return false if the cache is empty or closed
   */
  public boolean evictOne() {
    removals.open();
    try {
      for (CacheEntry<K, Strong<V>> victim = chooseVictim();
          victim != null;
          victim = chooseVictim()) {
        if (cache.asMap().remove(victim.getKey(), victim.getValue())) {
          ownStats.recordEviction(victim.weight(), RemovalCause.SIZE);
          return true;
        }
      }
      // Caffeine hides an entry that has expired, and may take a second to remove it.
      boolean hasExpired = !isClosed && cache.estimatedSize() > 0;
      if (hasExpired) {
        cache.invalidateAll();
      }
      return hasExpired;
    } finally {
      removals.closeAndLog();
    }
  }

  /**
   * Returns the statistics so far. What {@link #evictOne} drops counts as an eviction.
   *
   * @return a snapshot, which is all zeroes unless the settings record statistics
   */
  public CacheStats stats() {
    return cache.stats().plus(ownStats.snapshot());
  }

  /**
   * Drops every value, and refuses new ones. A load that is under way goes to its callers, and is
   * not kept. Closing again does nothing.
   */
  @Override
  public void close() {
    isClosed = true;
    try (Removals removed = removals.open()) {
      cache.invalidateAll();
    }
  }

  /** Returns the cache's own handle, which another thread may close at any moment. */
  private @Nullable Strong<V> lookUp(K key) {
    while (true) {
      long generation = removals.generation();
      try {
        return cache.getIfPresent(key);
      } catch (IllegalStateException failure) {
        // Caffeine calls expireAfterRead under no lock, so it may have found its handle closed.
        if (removals.generation() == generation) {
          throw failure;
        }
      }
    }
  }

  /** Returns null if this thread has waited for another's load, and that failed. */
  private <X extends Throwable> @Nullable Strong<V> loadOrWait(
      K key, Use<? super K, ? extends Strong<V>, X> load) throws X {
    var caller = new Load.Blocked<V>();
    Load<V> mine = joinOrBegin(key, caller);
    if (mine != null) {
      try {
        succeed(key, mine, load.apply(key));
      } catch (Throwable failure) {
        fail(key, mine, failure);
        throw failure;
      }
    }
    return caller.await();
  }

  /** Arranges for a caller's future to complete. Returns a new load if the caller must run one. */
  private @Nullable Load<V> joinOrBegin(K key, CompletableFuture<Strong<V>> caller) {
    var fresh = new Load<V>();
    Load<V> current =
        loads.compute(
            key,
            (same, running) -> {
              checkOpen();
              if (running != null) {
                running.join(caller);
                return running;
              }
              Strong<V> justStored = tryRetain(cache.policy().getIfPresentQuietly(key));
              if (justStored != null) {
                caller.complete(justStored); // Nobody has it yet, so this runs no callback.
                return null;
              }
              fresh.add(caller);
              return fresh;
            });
    return fresh.equals(current) ? fresh : null;
  }

  private void end(K key, Load<V> load, @Nullable Strong<V> value, @Nullable Throwable failure) {
    try {
      if (failure == null) {
        succeed(key, load, value);
      } else {
        fail(key, load, failure);
      }
    } catch (Throwable notStored) {
      fail(key, load, notStored);
    }
  }

  /** If this throws, as a weigher may, it has closed the value, and the load must fail. */
  private void succeed(K key, Load<V> load, @Consumed @Nullable Strong<V> result) {
    Runnable completeFutures;
    removals.open();
    try {
      Strong<V> value = requireNonNull(result, "load gave null for a handle").move();
      removals.add(value);
      loads.compute(
          key,
          (same, current) -> {
            if (!load.equals(current)) {
              return current;
            }
            store(key, value.retain().move());
            return null;
          });
      completeFutures = load.share(value);
    } finally {
      removals.closeAndLog();
    }
    ownStats.recordLoadSuccess(System.nanoTime() - load.startNanos);
    completeFutures.run();
  }

  private void fail(K key, Load<V> load, Throwable failure) {
    loads.remove(key, load);
    ownStats.recordLoadFailure(System.nanoTime() - load.startNanos);
    load.fail(failure);
  }

  /** The handle has been moved, so that a close on another thread does not slow its object down. */
  private void store(K key, @Consumed Strong<V> moved) {
    try {
      cache.put(key, moved);
    } catch (Throwable failure) {
      removals.add(moved);
      throw failure;
    }
    // We store and then read the flag; close() does the reverse. So one of us drops the value.
    if (isClosed) {
      cache.invalidate(key);
    }
  }

  private @Nullable CacheEntry<K, Strong<V>> chooseVictim() {
    if (isClosed) {
      return null;
    }
    List<CacheEntry<K, Strong<V>>> coldest =
        cache.policy().eviction().orElseThrow().coldest(all -> all.limit(COLDEST_FEW).toList());
    for (CacheEntry<K, Strong<V>> entry : coldest) {
      if (entry.getValue().counts().strong() == 1) {
        return entry;
      }
    }
    return coldest.isEmpty() ? null : coldest.get(0);
  }

  private void checkOpen() {
    if (isClosed) {
      throw new IllegalStateException("OwningCache was used after close(). Close it last.");
    }
  }

  private static <V> @Nullable Strong<V> tryRetain(@Nullable Strong<V> held) {
    return held == null ? null : held.tryRetain();
  }
}
