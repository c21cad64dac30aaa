package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.startUntilBlocked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.internal.count.ControlBlock;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HandoffTest {
  private final Probe probe = new Probe();
  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch go = new CountDownLatch(1);
  private final ExecutorService executor = Executors.newSingleThreadExecutor();

  @AfterEach
  void drain() {
    go.countDown();
    new Threads.Pool(executor).close();
  }

  private boolean pause() throws InterruptedException {
    started.countDown();
    await(go);
    return true;
  }

  /** Returns a task that waits in the queue behind another. */
  private CompletableFuture<?> queued(Strong<Probe> handle) throws InterruptedException {
    var unused = executor.submit(this::pause);
    await(started);
    return Handoff.submit(executor, handle, Probe::use);
  }

  @Test
  void tasksThatAPoolDropsAreReleasedByAbandoningTheirFutures() throws Exception {
    var pool = new ForkJoinPool(1);
    var busy = new CountDownLatch(1);
    pool.execute(
        new FutureTask<>(() -> {
          busy.countDown();
          return new CountDownLatch(1).await(2, TimeUnit.MINUTES);
        }));
    Threads.await(busy);
    var future = Handoff.submit(pool, Strong.of(probe), Probe::use);

    pool.shutdownNow();
    new Threads.Pool(pool).close();
    Handoff.abandon(future);

    probe.assertClosedOnce();
  }

  @Test
  void theHandleIsClosedBeforeTheResultArrives() {
    try (var virtual = new Threads.Pool(Executors.newCachedThreadPool(Jdk.virtualThreads()));
        Strong<Probe> handle = Strong.of(probe)) {
      var future = Handoff.submit(virtual, handle, unused -> Thread.currentThread());

      assertThat(handle.isOpen()).isFalse();
      assertThat(future.join()).isSameAs(probe.closer());
      probe.assertClosedOnce();
    }
  }

  @Test
  void aRejectedTaskReleasesAndFailsItsFuture() {
    executor.shutdown();

    var future = Handoff.submit(executor, Strong.of(probe), Probe::use);

    assertThat(Jdk.exceptionNow(future)).isInstanceOf(RejectedExecutionException.class);
    probe.assertClosedOnce();
  }

  @Test
  void anExecutorThatThrowsAfterRunningTheTaskLeavesItsOutcome() {
    var afterwards = new IllegalStateException();
    try (var logged = new Logged()) {
      var future =
          Handoff.submit(
              task -> {
                task.run();
                throw afterwards;
              },
              Strong.of(probe),
              unused -> 7);

      assertThat(future.cancel(false)).isFalse();
      assertThat(Jdk.resultNow(future)).isEqualTo(7);
      assertThat(logged.failures()).containsExactly(afterwards);
    }
    probe.assertClosedOnce();
  }

  @Test
  void aTaskCancelledInTheQueueReleasesAtOnceAndNeverRuns() throws Exception {
    assertThat(queued(Strong.of(probe)).cancel(false)).isTrue();

    assertThat(probe.closer()).isSameAs(Thread.currentThread());
    drain();
    probe.assertClosedOnce();
  }

  @Test
  void aTaskFromShutdownNowCanBeCancelled() throws Exception {
    var future = queued(Strong.of(probe));

    List<Runnable> left = executor.shutdownNow();
    probe.assertOpen();
    left.forEach(task -> ((Future<?>) task).cancel(false));
    left.forEach(Runnable::run);

    assertThat(future).isCancelled();
    probe.assertClosedOnce();
  }

  @Test
  void aTimeOutInTheQueueReleasesToo() throws Exception {
    queued(Strong.of(probe)).completeExceptionally(new TimeoutException());

    probe.assertClosedOnce();
    drain();
    probe.assertClosedOnce();
  }

  @Test
  void aTaskDoesNotStartWhileItsFutureIsFailing() throws Exception {
    var ran = new AtomicBoolean();
    var future = Handoff.submit(unused -> {}, Strong.of(probe), unused -> ran.getAndSet(true));
    var unused = future.whenComplete((unused2, unused3) -> ((Runnable) future).run());

    future.completeExceptionally(new TimeoutException());

    assertThat(ran).isFalse();
    probe.assertClosedOnce();
  }

  @Test
  void anInterruptThatEndsATaskIsStillTheThreads() {
    Thread.currentThread().interrupt();

    var future = Handoff.submit(Runnable::run, Strong.of(probe), unused -> pause());

    assertThat(Thread.interrupted()).isTrue();
    assertThat(Jdk.exceptionNow(future)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void aTaskCancelledWhileItRunsKeepsItsValueAndLosesItsResult() throws Exception {
    var result = new Probe();
    var future =
        Handoff.submit(
            executor,
            Strong.of(probe),
            value -> {
              pause();
              value.use();
              return Strong.of(result);
            });
    await(started);

    assertThat(future.cancel(true)).isTrue();
    probe.assertOpen();
    drain();

    probe.assertClosedOnce();
    result.assertClosedOnce();
  }

  @Test
  void theTasksFailureCarriesTheDeinits() {
    var ofTask = new IOException();
    var ofDeinit = new IllegalStateException();

    var future =
        Handoff.submit(
            Runnable::run,
            failingWith(ofDeinit),
            unused -> {
              throw ofTask;
            });

    assertThat(Jdk.exceptionNow(future)).isSameAs(ofTask).hasSuppressedException(ofDeinit);
    probe.assertClosedOnce();
  }

  @Test
  void aDeinitThatFailsFailsTheFutureAndClosesTheResult() {
    var failure = new IllegalStateException();
    var result = new Probe();

    var future = Handoff.submit(Runnable::run, failingWith(failure), unused -> Strong.of(result));

    assertThat(Jdk.exceptionNow(future)).isSameAs(failure);
    result.assertClosedOnce();
  }

  @Test
  void aConfinedResultThatIsLostIsClosedOnTheTasksThread() {
    var result = new Probe();

    var future =
        Handoff.submit(
            executor, failingWith(new IllegalStateException()), unused -> Confined.of(result));

    assertThat(catchThrowable(future::join)).hasCauseInstanceOf(IllegalArgumentException.class);
    result.assertClosedOnce();
    probe.assertClosedOnce();
  }

  @Test
  void failuresThatTheFutureCannotTakeAreLogged() throws Exception {
    var inQueue = new IllegalStateException();
    var afterRunning = new IllegalStateException();
    try (var logged = new Logged()) {
      var running = Handoff.submit(executor, failingWith(afterRunning), unused -> pause());
      await(started);
      assertThat(queued(failingWith(inQueue)).cancel(false)).isTrue();
      assertThat(running.cancel(false)).isTrue();
      drain();

      assertThat(logged.failures()).containsExactly(inQueue, afterRunning);
    }
  }

  private Strong<Probe> failingWith(RuntimeException failure) {
    return Strong.of(
        probe,
        value -> {
          value.close();
          throw failure;
        });
  }

  @Test
  void aNullArgumentStillConsumesTheHandle() {
    try (Strong<Probe> owner = Strong.of(probe)) {
      assertThatNullPointerException()
          .isThrownBy(() -> Handoff.submit(null, owner.retain(), Probe::use))
          .withMessage("executor");
      assertThatNullPointerException()
          .isThrownBy(() -> Handoff.submit(executor, owner.retain(), null))
          .withMessage("task");
      assertThatNullPointerException()
          .isThrownBy(() -> Handoff.complete(null, owner.retain()))
          .withMessage("future");
      assertThat(owner.counts().strong()).isOne();
    }
  }

  @Test
  void aPlannedHandOffLeavesTheOtherHandlesTheirCheapClose() {
    try (Strong<Probe> owner = Strong.of(probe)) {
      Handoff.submit(executor, owner.retain(), unused -> 1).join();

      owner.object.tryIncrement();
      assertThat(owner.object.decrementUnlessHandedOff()).isEqualTo(ControlBlock.SHARED);
    }
  }

  @Test
  void aTransferInterruptedWhileItBlocksClosesTheHandle() {
    var queue = new SynchronousQueue<Strong<Probe>>();
    var offer =
        new FutureTask<>(() ->
            catchThrowable(
                () -> Strong.of(probe).offerTo(moved -> queue.offer(moved, 1, TimeUnit.DAYS))));

    startUntilBlocked(offer).interrupt();

    assertThat(join(offer)).isInstanceOf(InterruptedException.class);
    probe.assertClosedOnce();
  }

  @Test
  void aFutureCancelledBeforeItsCompletionLeavesTheHandleClosed() {
    var future = new CompletableFuture<Strong<Probe>>();
    future.cancel(false);

    assertThat(Handoff.complete(future, Strong.of(probe))).isFalse();

    probe.assertClosedOnce();
  }

  @Test
  void aFutureCancelledDuringOrAfterItsCompletionDeliversAnOpenHandle() {
    var future = new CompletableFuture<Strong<Probe>>();
    var cancelledDuring = future.thenApply(unused -> future.cancel(false));

    try (Strong<Probe> given = Strong.of(probe)) {
      assertThat(Handoff.complete(future, given)).isTrue();
    }

    assertThat(cancelledDuring.join() || future.cancel(false)).isFalse();
    probe.assertOpen();
    future.join().close();
    probe.assertClosedOnce();
  }
}
