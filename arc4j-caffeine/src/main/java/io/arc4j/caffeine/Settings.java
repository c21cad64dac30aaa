package io.arc4j.caffeine;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import io.arc4j.Strong;

/**
 * Checks and completes a user's settings. Caffeine's builder has no getters, but each of its
 * setters throws IllegalStateException if that setting has been made already.
 */
final class Settings {
  private Settings() {}

  /** Tells whether they have a scheduler. They have one afterwards, which may do nothing. */
  static boolean hasScheduler(Caffeine<?, ?> settings) {
    return !trySet(() -> settings.scheduler(Scheduler.disabledScheduler()));
  }

  @SuppressWarnings("unchecked") // A builder only consumes keys and values, so it is contravariant.
  static <K, V> Cache<K, Strong<V>> build(
      Caffeine<? super K, ? super Strong<V>> settings, Removals removals) {
    var builder = (Caffeine<K, Strong<V>>) settings;
    // For evictOne, Caffeine must keep its entries in order of use. It does that only if it has a
    // maximum, and until it is half full only if it has an initial capacity too.
    if (!trySet(() -> builder.maximumSize(Long.MAX_VALUE))) {
      trySet(() -> builder.maximumWeight(Long.MAX_VALUE));
    }
    trySet(() -> builder.initialCapacity(16));

    require(
        () -> builder.executor(removals),
        "an executor, or that another cache has used up. It does its work on its callers' threads");
    require(
        () -> builder.removalListener((key, handle, cause) -> removals.add(handle)),
        "a removal listener. Put that work in the value's deinit");
    // An asynchronous cache refuses just these. The one that this builds is dropped.
    require(
        () -> {
          var unused = builder.buildAsync();
        },
        "refresh, weak or soft values, weak keys with a listener, or a weight without a weigher");
    require(
        () -> builder.evictionListener((key, handle, cause) -> {}),
        "an eviction listener. Put that work in the value's deinit");
    return builder.build();
  }

  private static boolean trySet(Runnable setter) {
    try {
      setter.run();
      return true;
    } catch (IllegalStateException alreadySet) {
      return false;
    }
  }

  private static void require(Runnable step, String refused) {
    try {
      step.run();
    } catch (IllegalStateException cause) {
      throw new IllegalArgumentException(
          "OwningCache cannot take settings that have " + refused + ".", cause);
    }
  }
}
