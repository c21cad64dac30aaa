package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.start;
import static io.arc4j.Threads.startUntilBlocked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The waits of {@link SharedMap}: in a full pool, and when they are interrupted. */
class SharedMapWaitTest {
  private final SharedMap<String, Probe> map = new SharedMap<>();
  private final Probe probe = new Probe();
  private final CountDownLatch entered = new CountDownLatch(1);
  private final CountDownLatch go = new CountDownLatch(1);

  private Strong<Probe> openSlowly(String key) throws InterruptedException {
    entered.countDown();
    await(go);
    return Strong.of(probe);
  }

  private static Strong<Probe> neverOpens(String key) {
    throw new AssertionError("opened " + key + " twice");
  }

  @Test
  void aPoolThatMayAddNoThreadStillServesEveryCaller() throws Exception {
    Future<Strong<Probe>> opener = start(() -> map.acquire("key", this::openSlowly));
    await(entered);
    var pool =
        new ForkJoinPool(
            2,
            ForkJoinPool.defaultForkJoinWorkerThreadFactory,
            null,
            false,
            2,
            2,
            1,
            null,
            1,
            TimeUnit.MINUTES);
    try (var closing = new Threads.Pool(pool)) {
      var waiting = new CountDownLatch(2);
      var workers = new CopyOnWriteArraySet<Thread>();
      List<? extends Future<Probe>> callers =
          IntStream.range(0, 400)
              .mapToObj(i ->
                  pool.submit(() -> {
                    workers.add(Thread.currentThread());
                    waiting.countDown();
                    try (Strong<Probe> value = map.acquire("key", SharedMapWaitTest::neverOpens)) {
                      return value.get().use();
                    }
                  }))
              .toList();
      await(waiting);
      while (workers.stream().anyMatch(worker -> worker.getState() == Thread.State.RUNNABLE)) {
        Thread.onSpinWait();
      }
      go.countDown();

      try (Strong<Probe> first = join(opener)) {
        assertThat(callers).allMatch(caller -> join(caller).equals(probe));
      }
    }
    probe.assertClosedOnce();
  }

  @Test
  void anInterruptEndsTheWaitForAnOpenAndLeavesNoCount() throws Exception {
    Future<Strong<Probe>> opener = start(() -> map.acquire("key", this::openSlowly));
    await(entered);
    var waiter =
        new FutureTask<>(() -> map.acquireInterruptibly("key", SharedMapWaitTest::neverOpens));

    startUntilBlocked(waiter).interrupt();

    assertThatThrownBy(waiter::get).hasCauseInstanceOf(InterruptedException.class);
    go.countDown();
    join(opener).close();
    probe.assertClosedOnce();
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void anInterruptEndsTheWaitForATeardown() throws Exception {
    Strong<Probe> value =
        map.acquire("key", key -> Strong.of(probe, it -> openSlowly(key).close()));
    Thread closer = Threads.startDaemon(value::close);
    await(entered);
    var waiter =
        new FutureTask<>(() -> map.acquireInterruptibly("key", SharedMapWaitTest::neverOpens));

    startUntilBlocked(waiter).interrupt();

    assertThatThrownBy(waiter::get).hasCauseInstanceOf(InterruptedException.class);
    go.countDown();
    closer.join();
  }

  @Test
  void aPendingInterruptIsThrownAndCleared() throws Exception {
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> map.acquireInterruptibly("key", SharedMapWaitTest::neverOpens))
        .isInstanceOf(InterruptedException.class);

    map.acquireInterruptibly("key", key -> Strong.of(probe)).close();
    probe.assertClosedOnce();
  }

  @Test
  void aProjectionOfALongLivedValueTakesItsKeyWithIt() {
    try (Strong<Probe> shared = Strong.of(probe)) {
      map.acquire("projected", key -> shared.project(value -> value)).close();
      assertThat(Privates.keysOf(map)).isZero();

      map.acquire("retained", key -> shared.retain()).close();
      assertThat(Privates.keysOf(map)).isOne();
    }
    assertThat(Privates.keysOf(map)).isZero();
  }
}
