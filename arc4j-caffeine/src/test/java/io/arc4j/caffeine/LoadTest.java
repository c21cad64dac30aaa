package io.arc4j.caffeine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Strong;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Callers that share a load, and the writes that overtake one. */
class LoadTest extends Fixture {
  private final OwningCache<String, Value> cache = cache(Caffeine.newBuilder());
  private final CompletableFuture<Strong<Value>> pending = new CompletableFuture<>();

  @SuppressWarnings("TypeParameterUnusedInFormals") // It never returns.
  private static <T> T noLoad(String key) {
    throw new AssertionError("A second load of " + key);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 100})
  void racingCallersShareOneLoadWhetherOrNotItIsAdmitted(long maximum) throws Exception {
    var heavy = cache(Caffeine.newBuilder().maximumWeight(maximum).weigher((_, _) -> 10));
    List<Future<Strong<Value>>> callers = new ArrayList<>();
    callers.add(startUntilBlocked(() -> heavy.acquire("a", _ -> pending.join())));
    for (int i = 0; i < 4; i++) {
      callers.add(startUntilBlocked(() -> heavy.acquire("a", LoadTest::noLoad)));
      callers.add(heavy.acquireAsync("a", LoadTest::noLoad));
    }

    pending.complete(open("a"));

    for (Future<Strong<Value>> caller : callers) {
      assertThat(stillOpen()).containsExactly("a");
      assertThat(nameOf(caller.get())).isEqualTo("a");
    }
    assertThat(stillOpen()).hasSize(maximum < 10 ? 0 : 1);
  }

  @Test
  void aFailureGoesToEachAsynchronousCallerAndOneBlockedCallerTriesAgain() throws Exception {
    var failure = new IOException();
    Future<?> first = cache.acquireAsync("a", _ -> pending);
    Future<?> second = cache.acquireAsync("a", LoadTest::noLoad);
    var blocked =
        Stream.generate(() -> startUntilBlocked(() -> cache.acquire("a", this::open)))
            .limit(3)
            .toList();

    pending.completeExceptionally(failure);

    assertThatThrownBy(first::get).hasCause(failure);
    assertThatThrownBy(second::get).hasCause(failure);
    for (Future<Strong<Value>> caller : blocked) {
      assertThat(nameOf(caller.get())).isEqualTo("a");
    }
    assertThat(made).hasSize(1);
  }

  @Test
  void aLoadThatThrowsFailsItsCallersAndIsNotRemembered() {
    var failure = new IOException();
    var joined = new AtomicReference<Future<?>>();

    assertThatThrownBy(() ->
            cache.acquire(
                "a",
                key -> {
                  Thread.startVirtualThread(
                          () -> joined.set(cache.acquireAsync(key, LoadTest::noLoad)))
                      .join();
                  throw failure;
                }))
        .isSameAs(failure);

    assertThatThrownBy(() -> joined.get().get()).hasCause(failure);
    assertThat(cache.acquireAsync("a", LoadTest::noLoad)).isCompletedExceptionally();
    assertThat(nameOf(cache.acquire("a", this::open))).isEqualTo("a");
  }

  @Test
  void aCallerThatCancelsAffectsNoOtherAndIsForgotten() {
    var first = new WeakReference<>(cache.acquireAsync("a", _ -> pending));
    var second = cache.acquireAsync("a", LoadTest::noLoad);

    first.get().cancel(true);
    while (first.get() != null && !Thread.currentThread().isInterrupted()) {
      System.gc();
    }
    pending.complete(open("a"));

    assertThat(first.get()).isNull();
    try (Strong<Value> owner = second.join()) {
      assertThat(owner.counts().strong()).isEqualTo(2);
    }
  }

  @Test
  void aCallerThatCancelsAsItsValueArrivesLeaksNothing() {
    var first = cache.acquireAsync("a", _ -> pending);
    var second = cache.acquireAsync("a", LoadTest::noLoad);
    var _ = first.thenAccept(Strong::close).thenRun(() -> second.cancel(false));
    cache.invalidate("a");

    pending.complete(open("a"));

    assertThat(second).isCancelled();
    assertThat(stillOpen()).isEmpty();
  }

  @Test
  void aLoadThatIsCancelledFailsItsCallersButDoesNotCancelThem() {
    var caller = cache.acquireAsync("a", _ -> pending);

    pending.cancel(false);

    assertThat(caller).isCompletedExceptionally().isNotCancelled();
  }

  enum Write {
    PUT,
    INVALIDATE,
    CLOSE
  }

  @ParameterizedTest
  @EnumSource
  void aLoadThatAWriteOvertakesGoesToItsCallersAlone(Write write) throws Exception {
    Future<Strong<Value>> loader = startUntilBlocked(() -> cache.acquire("a", _ -> pending.join()));
    Future<Strong<Value>> joiner = cache.acquireAsync("a", LoadTest::noLoad);
    switch (write) {
      case PUT -> cache.put("a", open("new"));
      case INVALIDATE -> cache.invalidate("a");
      case CLOSE -> cache.close();
    }
    if (write == Write.CLOSE) {
      assertThatIllegalStateException().isThrownBy(() -> cache.acquire("a", LoadTest::noLoad));
    } else {
      assertThat(nameOf(cache.acquire("a", _ -> open("new")))).isEqualTo("new");
    }

    pending.complete(open("old"));

    assertThat(List.of(nameOf(loader.get()), nameOf(joiner.get()))).containsOnly("old");
    assertThat(stillOpen()).doesNotContain("old");
    assertThat(nameOf(cache.acquireIfPresent("a"))).isEqualTo(write == Write.CLOSE ? null : "new");
  }

  @Test
  void anOvertakenLoadThatEndsLeavesTheNewerOneInPlace() {
    var newer = new CompletableFuture<Strong<Value>>();
    var old = cache.acquireAsync("a", _ -> pending);
    cache.invalidate("a");
    var next = cache.acquireAsync("a", _ -> newer);

    pending.complete(open("old"));
    var joiner = cache.acquireAsync("a", LoadTest::noLoad);
    newer.complete(open("new"));

    assertThat(Stream.of(old, next, joiner).map(future -> nameOf(future.join())))
        .containsExactly("old", "new", "new");
    assertThat(stillOpen()).containsExactly("new");
  }

  @Test
  void aLoadMayAcquireOtherKeysButNotItsOwn() {
    assertThat(nameOf(cache.acquire("a", _ -> cache.acquire("b", this::open)))).isEqualTo("b");

    assertThatIllegalStateException()
        .isThrownBy(() -> cache.acquire("c", key -> cache.acquire(key, this::open)))
        .withMessageContaining("own load");
    assertThat(cache.acquireAsync("c", key -> cache.acquireAsync(key, LoadTest::noLoad)))
        .failsWithin(Duration.ZERO)
        .withThrowableThat()
        .withMessageContaining("own load");
  }

  @Test
  void aBlockedCallerWaitsThroughAnInterruptAndForNoCallback() throws Exception {
    var first = cache.acquireAsync("a", _ -> pending);
    Future<Boolean> blocked =
        startUntilBlocked(() -> {
          Thread.currentThread().interrupt();
          cache.acquire("a", LoadTest::noLoad).close();
          return Thread.interrupted();
        });
    var callback =
        first.thenAccept(Strong::close).thenRun(() -> assertThat(blocked).succeedsWithin(FOR_EVER));

    pending.complete(open("a"));

    callback.join();
    assertThat(blocked.get()).isTrue();
  }
}
