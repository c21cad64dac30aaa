package io.arc4j.offheap;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.Logged;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.dropin.Comparison;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Drop-ins for executors. They are here because an executor is AutoCloseable only from Java 19 on.
 */
class ExecutorDropInTest {
  private static final Duration FOR_EVER = Duration.ofMinutes(1);

  private final CountDownLatch release = new CountDownLatch(1);
  private final CountDownLatch started = new CountDownLatch(1);

  private String block() throws InterruptedException {
    started.countDown();
    release.await();
    return "released";
  }

  private static <T extends ExecutorService> Comparison<T> withTasks(Comparison<T> comparison) {
    return comparison
        .call(
            "submit",
            (pool, random) -> {
              int number = random.nextInt();
              return pool.submit(() -> number).get();
            })
        .call(
            "a task that throws", (pool, random) -> pool.submit(() -> Integer.parseInt("x")).get())
        .call("execute", (pool, random) -> CompletableFuture.supplyAsync(() -> 1, pool).get())
        .call(
            "invokeAll",
            (pool, random) ->
                pool.invokeAll(List.<Callable<Integer>>of(() -> 1, () -> 2)).get(1).get())
        .call("invokeAny", (pool, random) -> pool.invokeAny(List.<Callable<Integer>>of(() -> 1)))
        .command("null", (pool, random) -> pool.execute(null))
        .call("isShutdown", (pool, random) -> pool.isShutdown())
        .call("isTerminated", (pool, random) -> pool.isTerminated())
        .call("awaitTermination", (pool, random) -> pool.awaitTermination(0, MILLISECONDS))
        .call(
            "a shutdown, now and then",
            (pool, random) -> {
              int choice = random.nextInt(8);
              if (choice > 1) {
                return null;
              } else if (choice == 0) {
                pool.shutdown();
              } else {
                assertThat(pool.shutdownNow()).isEmpty();
              }
              return pool.awaitTermination(1, MINUTES);
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"fixed", "cached", "virtual", "fork-join"})
  void anExecutorBehavesAsTheResource(String kind) throws Exception {
    Callable<ExecutorService> open =
        () ->
            switch (kind) {
              case "fixed" -> Executors.newSingleThreadExecutor();
              case "cached" -> Executors.newCachedThreadPool();
              case "virtual" -> Executors.newVirtualThreadPerTaskExecutor();
              default -> new ForkJoinPool(2);
            };
    withTasks(new Comparison<>(ExecutorService.class, open))
        .check(15, pool -> pool.submit(() -> {}).get());
  }

  @Test
  void aScheduledExecutorBehavesAsTheResource() throws Exception {
    withTasks(
            new Comparison<>(
                ScheduledExecutorService.class, () -> new ScheduledThreadPoolExecutor(1)))
        .call(
            "schedule",
            (pool, random) -> pool.schedule(() -> 1, random.nextInt(-1, 2), MILLISECONDS).get())
        .call(
            "cancel",
            (pool, random) -> {
              ScheduledFuture<?> late = pool.schedule(() -> {}, 2, HOURS);
              return List.of(
                  late.getDelay(HOURS),
                  Integer.signum(late.compareTo(pool.schedule(() -> {}, 0, HOURS))),
                  late.cancel(false),
                  late.isDone());
            })
        .call(
            "repeat until it throws",
            (pool, random) -> {
              var left = new AtomicInteger(3);
              Runnable task = () -> Objects.checkIndex(left.decrementAndGet(), 3);
              Future<?> repeated =
                  random.nextBoolean()
                      ? pool.scheduleAtFixedRate(task, 0, 1, TimeUnit.MICROSECONDS)
                      : pool.scheduleWithFixedDelay(task, 0, 1, TimeUnit.MICROSECONDS);
              return List.of(catchThrowable(repeated::get).getCause().getClass(), left.get());
            })
        .call(
            "a bad period",
            (pool, random) -> pool.scheduleAtFixedRate(() -> {}, 0, 0, HOURS).isDone())
        .call(
            "a shutdown, now and then",
            (pool, random) -> {
              if (random.nextInt(4) == 0) {
                pool.shutdown(); // Not shutdownNow(), which in the JDK also returns the cancelled
                // tasks.
              }
              return pool.isShutdown() && pool.awaitTermination(1, MINUTES);
            })
        .check(15, pool -> pool.submit(() -> {}).get());
  }

  @Test
  void aShutdownConcernsOnlyItsOwnTasksAndKeepsTheCountUntilTheyEnd() throws Exception {
    try (Strong<ExecutorService> owner = Strong.of(Executors.newCachedThreadPool())) {
      ExecutorService mine = owner.as(ExecutorService.class);
      var forOthers = new CountDownLatch(1);
      Future<?> ofOthers = owner.get().submit(() -> forOthers.await(1, MINUTES));
      Future<String> ofMine = mine.submit(this::block);

      mine.shutdown();

      assertThatThrownBy(() -> mine.execute(() -> {}))
          .isInstanceOf(RejectedExecutionException.class);
      assertThat(mine.awaitTermination(1, MILLISECONDS)).isFalse();
      assertThat(owner.counts().strong()).isEqualTo(2);
      release.countDown();
      mine.close();
      assertThat(ofMine).isDone();
      assertThat(owner.counts().strong()).isOne();
      assertThat(ofOthers).isNotDone();
      forOthers.countDown();
    }
  }

  @Test
  void shutdownNowInterruptsAndReturnsItsOwnTasksAndTouchesNoOthers() throws Exception {
    try (Strong<ExecutorService> owner =
        Strong.of(
            new ForkJoinPool(
                1,
                ForkJoinPool.defaultForkJoinWorkerThreadFactory,
                null,
                true,
                1,
                1,
                1,
                _ -> true,
                1,
                HOURS))) {
      ExecutorService mine = owner.as(ExecutorService.class);
      var ran = new AtomicBoolean();
      Runnable queued = () -> ran.set(true);
      mine.execute(() -> {
        started.countDown();
        while (!Thread.currentThread()
            .isInterrupted()) { // It leaves the flag set, and so does this pool.
          Thread.onSpinWait();
        }
      });
      Threads.await(started);
      mine.execute(queued);
      var ofOthers = CompletableFuture.supplyAsync(Thread::interrupted, owner.get());

      assertThat(mine.shutdownNow()).containsExactly(queued);

      assertThat(mine.awaitTermination(1, MINUTES)).isTrue();
      assertThat(ofOthers).succeedsWithin(FOR_EVER).isEqualTo(false);
      assertThat(ran).isFalse();
    }
  }

  @Test
  void anInterruptDuringTheCloseStopsItsTasksAndIsKept() throws Exception {
    ExecutorService mine =
        Comparison.onlyOwner(Executors.newSingleThreadExecutor(), ExecutorService.class);
    Future<String> task = mine.submit(this::block);
    Threads.await(started);

    Thread.currentThread().interrupt();
    mine.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThatThrownBy(task::get).hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void theLastOwnersShutdownDoesNotWaitAndItsWorkerDoesNotWaitForItself() throws Exception {
    ExecutorService real = Executors.newSingleThreadExecutor();
    ExecutorService mine = Comparison.onlyOwner(real, ExecutorService.class);
    var _ = mine.submit(this::block);

    mine.shutdown();
    release.countDown();

    assertThat(mine.awaitTermination(1, MINUTES)).isTrue();
    assertThat(real.isTerminated()).isTrue();
  }

  @Test
  void aDeinitsFailureGoesToTheCloseOrElseToTheLog() throws Exception {
    var failure = new IllegalStateException();
    Supplier<ExecutorService> failing =
        () -> {
          try (Strong<ExecutorService> owner =
              Strong.of(
                  Executors.newCachedThreadPool(),
                  _ -> {
                    throw failure;
                  })) {
            return owner.as(ExecutorService.class);
          }
        };

    assertThatThrownBy(failing.get()::close).isSameAs(failure);
    try (var logged = new Logged()) {
      failing.get().shutdown();
      assertThat(logged.awaitNext().getThrown()).isSameAs(failure);
    }
  }

  @Test
  void aTaskThatTheRealExecutorRefusesOrDropsIsNotWaitedFor() throws Exception {
    var real = new ThreadPoolExecutor(1, 1, 0, HOURS, new SynchronousQueue<>());
    try (Strong<ExecutorService> owner = Strong.of(real);
        ExecutorService mine = owner.as(ExecutorService.class)) {
      real.shutdown();
      assertThatThrownBy(() -> mine.execute(() -> {}))
          .isInstanceOf(RejectedExecutionException.class);
      real.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());

      Future<?> dropped = mine.submit(() -> {});
      Threads.collectUntilDone(dropped);

      assertThat(dropped).isCancelled();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aShutdownCancelsWhatTheRealOnesPolicyWould(boolean runsDelayedTasks) throws Exception {
    var real = new ScheduledThreadPoolExecutor(1);
    real.setExecuteExistingDelayedTasksAfterShutdownPolicy(runsDelayedTasks);
    try (Strong<ScheduledExecutorService> owner = Strong.of(real);
        ScheduledExecutorService mine = owner.as(ScheduledExecutorService.class)) {
      Future<?> ofOthers = real.scheduleAtFixedRate(() -> {}, 1, 1, HOURS);
      Future<?> repeating = mine.scheduleAtFixedRate(() -> {}, 0, 1, HOURS);
      Future<?> delayed = mine.schedule(() -> {}, 1, HOURS);

      mine.shutdown();

      assertThat(List.of(ofOthers.isCancelled(), repeating.isCancelled(), delayed.isCancelled()))
          .containsExactly(false, true, !runsDelayedTasks);
      assertThat(mine.shutdownNow()).hasSize(runsDelayedTasks ? 1 : 0);
    } // The real one's close would wait for an hour if that task were still in its queue.
  }

  private static ExecutorService onlyOwnerOf(ExecutorService real) {
    try (Strong<ExecutorService> handle = Strong.of(real)) {
      return handle.as(ExecutorService.class);
    }
  }

  @Test
  void aTaskOfAForkJoinPoolMayWaitForAnother() throws Exception {
    try (ExecutorService pool = onlyOwnerOf(new ForkJoinPool(1))) {
      assertThat(pool.submit(() -> pool.submit(() -> 1).get()).get(1, MINUTES)).isOne();
    }
  }

  @Test
  void shutdownNowEndsTheFuturesThatAForkJoinPoolWould() throws Exception {
    try (ExecutorService pool = onlyOwnerOf(new ForkJoinPool(1))) {
      var _ = pool.submit(this::block);
      started.await();
      Future<Integer> queued = pool.submit(() -> 1);

      assertThat(pool.shutdownNow()).isEmpty();

      assertThat(queued.isCancelled()).isTrue();
    }
  }

  @Test
  void shutdownNowEndsARunningTaskThatWouldOutliveAShutdown() throws Exception {
    var real = new ScheduledThreadPoolExecutor(1);
    real.setContinueExistingPeriodicTasksAfterShutdownPolicy(true);
    try (Strong<ScheduledExecutorService> handle = Strong.of(real);
        ScheduledExecutorService timer = handle.as(ScheduledExecutorService.class)) {
      Future<?> repeating =
          timer.scheduleAtFixedRate(
              () -> assertThat(catchThrowable(this::block)).isNotNull(), 0, 1, MINUTES);
      started.await();

      timer.shutdownNow();

      assertThat(timer.awaitTermination(1, MINUTES)).isTrue();
      assertThat(repeating.isCancelled()).isTrue();
    }
    assertThat(real.isTerminated()).isTrue();
  }

  @Test
  void anInterruptOfTheLastCloseStopsTasksThatCameAnotherWay() throws Exception {
    ExecutorService real = Executors.newFixedThreadPool(1);
    Future<String> direct = real.submit(this::block);
    started.await();
    ExecutorService pool = onlyOwnerOf(real);

    Thread.currentThread().interrupt();
    pool.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(catchThrowable(direct::get)).hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void aCancelledTaskDoesNotHoldUpTheClose() throws Exception {
    try (Strong<ExecutorService> handle = Strong.of(Executors.newFixedThreadPool(1))) {
      Future<String> others = handle.get().submit(this::block);
      try (ExecutorService pool = handle.as(ExecutorService.class)) {
        pool.submit(() -> 1).cancel(true);
      }

      assertThat(others.isDone()).isFalse();
      release.countDown();
    }
  }

  @Test
  void shutdownNowLeavesAloneTheCallerThatRunsItsOwnTask() {
    var real =
        new ThreadPoolExecutor(
            1, 1, 0, MINUTES, new SynchronousQueue<>(), new ThreadPoolExecutor.CallerRunsPolicy());
    var _ = real.submit(this::block);
    try (ExecutorService pool = onlyOwnerOf(real)) {
      pool.execute(() -> {
        Thread.currentThread().interrupt();
        pool.shutdownNow();
      });

      assertThat(Thread.interrupted()).as("the caller's own interrupt").isTrue();
      release.countDown();
    }
  }

  @Test
  void aPriorityQueueOrdersTheTasks() throws Exception {
    record Ranked(int rank, List<Integer> order) implements Runnable, Comparable<Ranked> {
      @Override
      public void run() {
        order.add(rank);
      }

      @Override
      public int compareTo(Ranked other) {
        return Integer.compare(rank, other.rank);
      }
    }
    List<Integer> order = new ArrayList<>();
    try (ExecutorService pool =
        onlyOwnerOf(new ThreadPoolExecutor(1, 1, 0, MINUTES, new PriorityBlockingQueue<>()))) {
      var _ = pool.submit(this::block);
      List.of(3, 1, 2).forEach(rank -> pool.execute(new Ranked(rank, order)));
      release.countDown();
    }

    assertThat(order).containsExactly(1, 2, 3);
  }

  @Test
  void anotherKindOfExecutorIsRefused() {
    interface Vendor extends ExecutorService {}
    class Pool extends ForkJoinPool implements Vendor {}
    try (Strong<Pool> handle = Strong.of(new Pool())) {
      assertThat(catchThrowable(() -> handle.as(Vendor.class)))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining("Name ExecutorService");
    }
  }
}
