package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.isCollected;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.start;
import static io.arc4j.Threads.startUntilBlocked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedMapTest {
  private final SharedMap<Object, Probe> map = new SharedMap<>();
  private final AtomicInteger opens = new AtomicInteger();
  private final CountDownLatch inside = new CountDownLatch(1);
  private final CountDownLatch go = new CountDownLatch(1);

  private Strong<Probe> open(Object key) {
    opens.incrementAndGet();
    return Strong.of(new Probe());
  }

  private void pause() throws InterruptedException {
    inside.countDown();
    await(go);
  }

  /** Acquires and closes on another thread, and returns once that waits or is over. */
  private Future<Probe> visitor(Object key) {
    var visit =
        new FutureTask<>(() -> {
          try (Strong<Probe> handle = map.acquire(key, this::open)) {
            return handle.get().use();
          }
        });
    startUntilBlocked(visit);
    return visit;
  }

  @Test
  void aValueIsSharedAndClosesWithItsLastUser() {
    Probe value;
    try (Strong<Probe> first = map.acquire("a", this::open)) {
      value = join(visitor("a"));
      assertThat(value == first.get()).isTrue();
      value.assertOpen();
    }
    value.assertClosedOnce();
    assertThat(join(visitor("a")) == value).isFalse();
    assertThat(opens).hasValue(2);
  }

  @Test
  void aDeadKeyIsForgottenThoughAStaleHandleRemains() {
    var key = new Object();
    var reference = new WeakReference<>(key);
    Strong<Probe> stale = map.acquire(key, this::open);
    assertThat(Privates.keysOf(map)).isOne();
    stale.close();
    key = null;

    assertThat(Privates.keysOf(map)).isZero();
    assertThat(isCollected(reference)).isTrue();
    assertThat(stale.isOpen()).isFalse();
  }

  @Test
  void racersShareOneOpenEvenIfTheOpenerLeavesAtOnce() throws Exception {
    Future<?> opener = slowOpener(() -> open("a"));
    List<Future<Probe>> racers = List.of(visitor("a"), visitor("a"), visitor("a"));

    go.countDown();
    join(opener);
    racers.forEach(Threads::join);

    assertThat(opens).hasValue(1);
    join(racers.get(0)).assertClosedOnce();
  }

  private Future<?> slowOpener(Callable<Strong<Probe>> open) throws InterruptedException {
    Future<?> opener =
        start(() -> {
          map.acquire(
                  "a",
                  unused -> {
                    pause();
                    return open.call();
                  })
              .close();
          return null;
        });
    await(inside);
    return opener;
  }

  @Test
  void anotherKeyOpensMeanwhileEvenWithTheSameHash() throws Exception {
    Future<?> opener = slowOpener(() -> open("a"));

    join(visitor("a".hashCode())).assertClosedOnce();

    go.countDown();
    join(opener);
  }

  @Test
  void aFailedOpenReachesItsOwnCallerAndAWaiterTriesAgain() throws Exception {
    var failure = new IOException();
    Future<?> opener =
        slowOpener(() -> {
          throw failure;
        });
    Future<Probe> waiter = visitor("a");

    go.countDown();

    assertThatThrownBy(opener::get).hasCause(failure);
    join(waiter).assertClosedOnce();
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void aWaitGoesOnThroughAnInterruptAndKeepsTheFlag() throws Exception {
    Future<?> opener = slowOpener(() -> open("a"));
    var waiter =
        new FutureTask<>(() -> {
          map.acquire("a", this::open).close();
          return Thread.interrupted();
        });
    startUntilBlocked(waiter).interrupt();

    go.countDown();

    assertThat(join(waiter)).isTrue();
    join(opener);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theNextOpenWaitsForTheEarlierTeardown(boolean projected) throws Exception {
    Strong<Probe> earlier;
    try (Strong<Probe> slow = Strong.of(new Probe(), unused -> pause())) {
      earlier = map.acquire("a", unused -> projected ? slow.project(Probe::use) : slow.retain());
    }
    Future<?> closer = start(Executors.callable(earlier::close));
    await(inside);

    Future<Probe> next = visitor("a");
    assertThat(opens).hasValue(0);
    go.countDown();

    join(closer);
    join(next).assertClosedOnce();
  }

  @Test
  void aValueThatHasAnOwnerOutsideTheMapIsNotOpenedAgain() {
    try (Strong<Probe> outside = Strong.of(new Probe())) {
      map.acquire("a", unused -> outside.retain()).close();
      map.acquire("alias", unused -> outside.retain()).close();

      assertThat(join(visitor("a")) == outside.get()).isTrue();
    }
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void aDeinitMayWaitForAThreadThatAcquiresAnotherKey() {
    map.acquire("a", unused -> Strong.of(new Probe(), unused2 -> join(visitor("b")))).close();

    assertThat(opens).hasValue(1);
  }

  @Test
  void askingForOnesOwnKeyThrowsAndLeavesNoEntry() {
    assertThatIllegalStateException()
        .isThrownBy(() ->
            map.acquire("a", unused -> map.acquire("b", unused2 -> map.acquire("a", this::open))))
        .withMessageContaining("that key's own open");
    Strong<Probe> handle =
        map.acquire(
            "a", unused -> Strong.of(new Probe(), unused2 -> map.acquire("a", this::open).close()));
    assertThatIllegalStateException().isThrownBy(handle::close).withMessageContaining("own deinit");

    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void badArgumentsAndResultsLeaveNoEntry() {
    Strong<Probe> stale = open("a");
    stale.close();

    assertThatIllegalStateException().isThrownBy(() -> map.acquire("a", unused -> stale));
    assertThatNullPointerException()
        .isThrownBy(() -> map.acquire("a", unused -> null))
        .withMessage("open returned null");
    assertThatNullPointerException()
        .isThrownBy(() -> map.acquire(null, this::open))
        .withMessage("key");
    assertThatNullPointerException().isThrownBy(() -> map.acquire("a", null)).withMessage("open");
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  @LeakCheck.Off // It leaks on purpose.
  void anOverlappingMapLetsALostValueGoAndOpensAnother() {
    SharedMap<String, Object> overlapping = SharedMap.overlapping();
    var lost = new AtomicReference<WeakReference<Object>>();
    Threads.onAnotherThread(() ->
        lost.set(
            new WeakReference<>(
                overlapping.acquire("a", key -> Strong.of(new Object(), value -> {})).get())));
    assertThat(Threads.isCollected(lost.get())).isTrue();

    try (Strong<Object> next = overlapping.acquire("a", key -> Strong.of("next", value -> {}))) {
      assertThat(next.get()).isEqualTo("next");
    }
    assertThat(Privates.keysOf(overlapping)).isZero();
  }
}
