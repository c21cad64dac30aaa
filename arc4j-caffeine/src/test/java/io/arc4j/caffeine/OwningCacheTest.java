package io.arc4j.caffeine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Expiry;
import com.github.benmanes.caffeine.cache.Scheduler;
import com.github.benmanes.caffeine.cache.stats.CacheStats;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the cache keeps, and when it closes the rest. */
class OwningCacheTest extends Fixture {
  private final AtomicLong now = new AtomicLong();

  @Test
  void aValueStaysOpenForItsUserAndTheNextMissLoadsAnother() {
    var cache = cache(Caffeine.newBuilder());
    try (Strong<Value> first = cache.acquire("a", this::open);
        Strong<Value> hit = cache.acquire("a", this::open)) {
      assertThat(hit.sharesCountsWith(first)).isTrue();

      cache.invalidate("a");

      assertThat(cache.acquireIfPresent("a")).isNull();
      assertThat(nameOf(cache.acquire("a", _ -> open("again")))).isEqualTo("again");
      assertThat(stillOpen()).containsExactly("a", "again");
    }
    assertThat(stillOpen()).containsExactly("again");
  }

  @Test
  void throughASharedMapAnEvictedValueIsFoundAgain() {
    var cache = cache(Caffeine.newBuilder());
    var shared = new SharedMap<String, Value>();
    try (Strong<Value> first = cache.acquire("a", key -> shared.acquire(key, this::open))) {
      assertThat(cache.evictOne()).isTrue();

      try (Strong<Value> second = cache.acquire("a", key -> shared.acquire(key, this::open))) {
        assertThat(second.sharesCountsWith(first)).isTrue();
      }
    }
  }

  @Test
  void putTakesOverItsHandleAndClosesTheOneThatItReplaces() {
    var cache = cache(Caffeine.newBuilder());
    Strong<Value> first = open("first");

    cache.put("a", first);
    cache.put("a", cache.acquireIfPresent("a"));
    assertThat(first.isOpen()).isFalse();
    assertThat(stillOpen()).containsExactly("first");
    cache.put("a", open("second"));

    assertThat(stillOpen()).containsExactly("second");
  }

  @Test
  void whatIsOverTheMaximumIsClosedBeforeTheCallReturns() {
    var cache = cache(Caffeine.newBuilder().maximumSize(3));

    for (int i = 0; i < 100; i++) {
      cache.acquire("loaded " + i, this::open).close();
      assertThat(stillOpen()).hasSizeLessThanOrEqualTo(3);
      cache.put("put " + i, open("put"));
      assertThat(stillOpen()).hasSizeLessThanOrEqualTo(3);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anExpiredValueIsClosedByTheReadThatFindsItAndUnderNoLock(boolean hasScheduler) {
    var settings = Caffeine.newBuilder().ticker(now::get).expireAfterWrite(Duration.ofHours(1));
    var cache = cache(hasScheduler ? settings.scheduler(Scheduler.systemScheduler()) : settings);
    cache.put("a", open("a", () -> useFromAnotherThread(cache)));
    now.addAndGet(Duration.ofHours(2).toNanos());

    assertThat(loggedDuring(() -> assertThat(cache.acquireIfPresent("a")).isNull())).isEmpty();

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void everyOtherRemovalClosesUnderNoLock() {
    var cache = cache(Caffeine.newBuilder().maximumSize(1));
    List<Runnable> removals =
        List.of(
            () -> cache.put("a", open("b")),
            () -> cache.invalidate("a"),
            cache::evictOne,
            cache::close);

    for (Runnable removal : removals) {
      cache.put("a", open("a", () -> useFromAnotherThread(cache)));
      assertThat(loggedDuring(removal)).isEmpty();
      assertThat(stillOpen()).isEmpty();
    }
  }

  /** It takes the key's lock and Caffeine's eviction lock. */
  private static void useFromAnotherThread(OwningCache<String, Value> cache) {
    Future<?> other =
        CompletableFuture.runAsync(
            () -> {
              cache.invalidate("a");
              cache.evictOne();
            },
            Thread::startVirtualThread);
    assertThat(other).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void aSchedulerClosesAnExpiredValueWithNoCall() {
    var scheduled = new ArrayDeque<Runnable>();
    Scheduler scheduler =
        (executor, task, _, _) -> {
          scheduled.add(() -> executor.execute(task));
          return new CompletableFuture<>();
        };
    var cache =
        cache(
            Caffeine.newBuilder()
                .ticker(now::get)
                .scheduler(scheduler)
                .expireAfterWrite(Duration.ofHours(1)));
    cache.put("a", open("a", () -> useFromAnotherThread(cache)));
    now.addAndGet(Duration.ofHours(2).toNanos());

    assertThat(loggedDuring(scheduled.remove())).isEmpty();

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void anExpiryThatReadsAHandleAsItIsRemovedCausesAMissButItsOwnFailurePassesThrough() {
    var duringRead = new AtomicReference<Runnable>(() -> {});
    Expiry<String, Strong<Value>> expiry =
        Expiry.accessing((_, handle) -> {
          duringRead.getAndSet(() -> {}).run();
          return Duration.ofHours(handle.get().name.length());
        });
    var cache = cache(Caffeine.newBuilder().expireAfter(expiry));
    cache.put("a", open("a"));
    var failure = new IllegalStateException();

    duringRead.set(() -> {
      throw failure;
    });
    assertThatThrownBy(() -> cache.acquireIfPresent("a")).isSameAs(failure);
    duringRead.set(() -> useFromAnotherThread(cache));
    assertThat(cache.acquireIfPresent("a")).isNull();
  }

  @ParameterizedTest
  @ValueSource(longs = {-1, 1000})
  void evictOneTakesAnIdleEntryAmongTheColdestAndThenTheColdest(long maximum) {
    var cache =
        cache(maximum < 0 ? Caffeine.newBuilder() : Caffeine.newBuilder().maximumSize(maximum));
    scope.own(cache.acquire("busy", this::open));
    cache.put("hot", open("hot"));
    cache.put("cold", open("cold"));
    cache.acquireIfPresent("hot").close();

    assertThat(cache.evictOne()).isTrue();
    assertThat(stillOpen()).containsExactly("busy", "hot");
    assertThat(cache.evictOne()).isTrue();
    assertThat(stillOpen()).containsExactly("busy");
    assertThat(cache.evictOne()).isTrue();

    assertThat(cache.acquireIfPresent("busy")).isNull();
    assertThat(cache.evictOne()).isFalse();
  }

  @Test
  void aCacheThatOnlyPressureBoundsKeepsItsHotEntries() {
    OffHeap budget = OffHeap.withLimit(200);
    OwningCache<Integer, Block> cache =
        scope.own(OwningCache.of(Caffeine.newBuilder().recordStats()));
    scope.own(budget.onPressure(cache::evictOne));

    for (int i = 0; i < 5000; i++) {
      cache.acquire(i % 50, _ -> budget.allocate(1)).close();
      cache.acquire(-1 - i, _ -> budget.allocate(1)).close();
    }

    assertThat(cache.stats().hitCount()).isGreaterThan(4800);
    assertThat(cache.stats().evictionCount()).isEqualTo(cache.stats().missCount() - 200);
  }

  @Test
  void entriesThatHaveJustExpiredGiveWayToo() {
    var cache =
        cache(
            Caffeine.newBuilder()
                .ticker(now::get)
                .expireAfter(Expiry.creating((_, _) -> Duration.ofMillis(50))));
    cache.put("a", open("a"));
    now.addAndGet(Duration.ofMillis(80).toNanos());

    assertThat(cache.evictOne()).isTrue();

    assertThat(stillOpen()).isEmpty();
    assertThat(cache.evictOne()).isFalse();
  }

  @Test
  void statisticsCountHitsLoadsAndEvictionsOnlyIfAsked() {
    var counting =
        cache(Caffeine.newBuilder().recordStats().maximumWeight(100).weigher((_, _) -> 7));
    var silent = cache(Caffeine.newBuilder());
    for (var cache : List.of(counting, silent)) {
      cache.acquire("a", this::open).close();
      cache.acquire("a", this::open).close();
      assertThat(cache.acquireAsync("b", _ -> CompletableFuture.failedFuture(new IOException())))
          .isDone();
      cache.evictOne();
    }

    long nanos = counting.stats().totalLoadTime();
    assertThat(counting.stats()).isEqualTo(CacheStats.of(1, 2, 1, 1, nanos, 1, 7));
    assertThat(nanos).isPositive();
    assertThat(silent.stats()).isEqualTo(CacheStats.empty());
  }

  @Test
  void aClosedCacheHoldsNothingAndTakesNothing() {
    var cache = cache(Caffeine.newBuilder());
    for (int i = 0; i < 3000; i++) {
      cache.put("key " + i, open("value"));
    }

    cache.close();

    assertThatIllegalStateException().isThrownBy(() -> cache.put("a", open("late")));
    assertThatIllegalStateException().isThrownBy(() -> cache.acquire("a", this::open));
    assertThatIllegalStateException().isThrownBy(() -> cache.acquireAsync("a", _ -> null));
    assertThat(cache.acquireIfPresent("key 0")).isNull();
    assertThat(cache.evictOne()).isFalse();
    cache.invalidate("a");
    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void aPutThatACloseOvertakesKeepsNothing() {
    var self = new AtomicReference<OwningCache<String, Value>>();
    self.set(
        cache(
            Caffeine.newBuilder()
                .maximumWeight(10)
                .weigher((_, _) -> {
                  CompletableFuture.runAsync(self.get()::close, Thread::startVirtualThread).join();
                  return 1;
                })));

    self.get().put("a", open("a"));

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void aFailedCleanUpIsThrownByAWriteAndLoggedByTheRest() {
    var cache = cache(Caffeine.newBuilder().maximumSize(2));
    var failure = new IllegalStateException();
    Runnable fails =
        () -> {
          throw failure;
        };

    cache.put("a", open("a", fails));
    assertThat(loggedDuring(cache::evictOne)).containsExactly(failure);
    cache.put("a", open("a", fails));
    assertThatThrownBy(() -> cache.put("a", open("next", fails))).isSameAs(failure);
    assertThatThrownBy(() -> cache.invalidate("a")).isSameAs(failure);
    cache.put("a", open("a", fails));
    cache.put("b", open("b", fails));
    assertThatThrownBy(cache::close).isSameAs(failure);

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void aWeigherThatThrowsLosesNoValue() {
    var failure = new IllegalStateException();
    var cache =
        cache(
            Caffeine.newBuilder()
                .maximumWeight(10)
                .weigher((_, _) -> {
                  throw failure;
                }));

    assertThatThrownBy(() -> cache.put("a", open("a"))).isSameAs(failure);
    assertThatThrownBy(() -> cache.acquire("a", this::open)).isSameAs(failure);
    assertThat(cache.acquireAsync("a", key -> CompletableFuture.completedFuture(open(key))))
        .failsWithin(Duration.ZERO)
        .withThrowableThat()
        .withCause(failure);

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void aNullIsNamedAndLosesNoValue() {
    var cache = cache(Caffeine.newBuilder());

    assertThatNullPointerException()
        .isThrownBy(() -> cache.put(null, open("a")))
        .withMessage("key");
    assertThatNullPointerException().isThrownBy(() -> cache.put("a", null)).withMessage("value");
    assertThatNullPointerException()
        .isThrownBy(() -> cache.acquire(null, this::open))
        .withMessage("key");
    assertThatNullPointerException()
        .isThrownBy(() -> cache.acquire("a", _ -> null))
        .withMessageContaining("load");
    assertThat(cache.acquireAsync("a", _ -> null)).isCompletedExceptionally();
    assertThat(cache.acquireAsync("a", _ -> CompletableFuture.completedFuture(null)))
        .isCompletedExceptionally();

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void settingsThatItCannotKeepAreNamed() {
    Caffeine<Object, Object> used = Caffeine.newBuilder();
    OwningCache.of(used).close();
    Map.of(
            "executor", Caffeine.newBuilder().executor(Runnable::run),
            "used up", used,
            "removal listener", Caffeine.newBuilder().removalListener((_, _, _) -> {}),
            "eviction listener", Caffeine.newBuilder().evictionListener((_, _, _) -> {}),
            "refresh", Caffeine.newBuilder().refreshAfterWrite(Duration.ofHours(1)),
            "weak", Caffeine.newBuilder().weakValues(),
            "soft", Caffeine.newBuilder().softValues())
        .forEach((word, settings) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> OwningCache.of(settings))
                .withMessageContaining(word));
  }

  @Test
  void theValueOfAWeakKeyIsClosedOnceThatHasBeenCollected() {
    OwningCache<Object, Value> cache = scope.own(OwningCache.of(Caffeine.newBuilder().weakKeys()));
    cache.put(new Object(), open("a"));

    while (!stillOpen().isEmpty() && !Thread.currentThread().isInterrupted()) {
      System.gc();
      assertThat(cache.evictOne() && !stillOpen().isEmpty()).isFalse();
    }

    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void theManualsExamplesRun(@TempDir Path directory) throws IOException {
    Path path = Files.writeString(directory.resolve("file"), "abc");
    OffHeap budget = OffHeap.pooled(1 << 20);
    var pages = CacheSnippets.underPressure(budget, scope);

    assertThat(CacheSnippets.sizeOf(path)).isEqualTo(3);
    try (var file = FileChannel.open(path);
        Strong<Block> page = CacheSnippets.page(pages, 1, budget, file, Runnable::run).join()) {
      assertThat(View.<String, RuntimeException>use(page, bytes -> bytes.getString(0)))
          .isEqualTo("bc");
    }
    budget.allocate(budget.limit() - 64).close();
    assertThat(pages.acquireIfPresent(1L)).isNull();
  }
}
