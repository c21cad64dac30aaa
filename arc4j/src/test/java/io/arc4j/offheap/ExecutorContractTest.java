package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Handoff;
import io.arc4j.Logged;
import io.arc4j.Owner;
import io.arc4j.Probe;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Use;
import io.arc4j.junit.LeakCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Gives every call that takes an executor to every kind of executor, which stops at every point.
 * Each future must end, and each owner must be closed once or delivered once.
 */
@Tag("large")
@LeakCheck.Off // A deinit that is refused leaves its value open.
class ExecutorContractTest {
  enum Call {
    SUBMIT,
    LEND,
    THEN,
    THEN_ALL,
    DEINIT_ON,
    ALLOCATE
  }

  enum Kind {
    ABORTS,
    CALLER_RUNS,
    DISCARDS,
    DISCARDS_OLDEST,
    FORK_JOIN,
    SCHEDULED,
    VIRTUAL,
    DIRECT,
    WRAPS
  }

  enum Point {
    STOPPED_BEFORE,
    FULL_BEFORE,
    FULL_WHILE_QUEUED,
    SHUT_DOWN_WHILE_QUEUED,
    STOPPED_WHILE_QUEUED,
    CANCELLED_WHILE_QUEUED,
    STOPPED_WHILE_RUNNING,
    STOPPED_AFTER
  }

  static Stream<Arguments> everyCase() {
    return Stream.of(Kind.values())
        .flatMap(kind -> Stream.of(Point.values()).map(point -> Arguments.of(kind, point)));
  }

  /** The calls share a run of the collector, which is most of the time that this takes. */
  @ParameterizedTest
  @MethodSource("everyCase")
  void everyFutureEndsAndNothingIsLost(Kind kind, Point point) throws Exception {
    try (var _ = new Logged()) {
      List<Trial> trials = new ArrayList<>();
      for (Call call : Call.values()) {
        trials.add(new Trial(call).run(kind, point));
      }
      for (Trial trial : trials) {
        trial.check();
      }
    }
  }

  private static final class Trial {
    private final Call call;
    private final Probe probe = new Probe();
    private final OffHeap budget = OffHeap.withLimit(8);
    private final CountDownLatch release = new CountDownLatch(1);
    private CompletableFuture<?> future;

    Trial(Call call) {
      this.call = call;
    }

    Trial run(Kind kind, Point point) throws Exception {
      ExecutorService service = newService(kind);
      Executor executor =
          switch (kind) {
            case DIRECT -> Runnable::run;
            case WRAPS -> task -> service.execute(new FutureTask<>(task, null));
            default -> service;
          };
      var running = new CountDownLatch(1);
      boolean blocks = point == Point.STOPPED_WHILE_RUNNING && kind != Kind.DIRECT;
      Runnable work = blocks ? () -> block(running) : () -> {};
      switch (point) {
        case STOPPED_BEFORE -> service.shutdown();
        case STOPPED_WHILE_RUNNING, STOPPED_AFTER -> {}
        default -> occupy(service);
      }
      if (point == Point.FULL_BEFORE) {
        addAnother(service);
      }

      future = start(executor, work);

      switch (point) {
        case FULL_WHILE_QUEUED -> addAnother(service);
        case STOPPED_WHILE_QUEUED -> service.shutdownNow();
        case CANCELLED_WHILE_QUEUED ->
            service.shutdownNow().forEach(task -> ((Future<?>) task).cancel(false));
        case STOPPED_WHILE_RUNNING -> {
          if (blocks && call != Call.ALLOCATE) {
            Threads.await(running);
          }
          service.shutdownNow();
        }
        case STOPPED_AFTER -> assertThat(future).succeedsWithin(Duration.ofSeconds(30));
        default -> {}
      }
      release.countDown();
      service.close();
      if (point == Point.CANCELLED_WHILE_QUEUED && kind != Kind.WRAPS && kind != Kind.SCHEDULED) {
        assertThat(future).as("%s, with no collection", call).isDone();
      }
      return this;
    }

    private CompletableFuture<?> start(Executor executor, Runnable work) {
      Use<Object, Object, RuntimeException> task =
          _ -> {
            work.run();
            return probe.use();
          };
      return switch (call) {
        case SUBMIT -> Handoff.submit(executor, Strong.of(probe), task);
        case LEND -> Handoff.lend(executor, Strong.of(probe), task);
        case THEN ->
            Handoff.then(CompletableFuture.completedFuture(Strong.of(probe)), executor, task);
        case THEN_ALL ->
            Handoff.thenAll(
                List.<CompletableFuture<Owner>>of(
                    CompletableFuture.completedFuture(Strong.of(probe)),
                    CompletableFuture.completedFuture(budget.allocate(8))),
                executor,
                task);
        case DEINIT_ON -> closeOn(executor, work);
        case ALLOCATE -> {
          try (Strong<Block> _ = budget.allocate(8)) {
            yield budget.allocateWhenAvailable(8, executor);
          }
        }
      };
    }

    private CompletableFuture<?> closeOn(Executor executor, Runnable work) {
      Strong<Probe> handle =
          Strong.of(
                  probe,
                  value -> {
                    work.run();
                    value.close();
                  })
              .deinitOn(executor);
      CompletableFuture<Void> freed = handle.whenFreed();
      try {
        handle.close();
      } catch (RejectedExecutionException refusal) {
        assertThat(freed).isCompletedExceptionally();
      }
      return freed;
    }

    void check() throws Exception {
      Threads.collectUntilDone(future);
      if (!future.isCompletedExceptionally() && future.join() instanceof Strong<?> delivered) {
        assertThat(delivered.isOpen()).isTrue();
        delivered.close();
      }
      assertThat(budget.usedBytes()).as("%s", call).isZero();
      if (call == Call.ALLOCATE || (call == Call.DEINIT_ON && future.isCompletedExceptionally())) {
        probe.assertOpen();
      } else {
        probe.assertClosedOnce();
      }
    }

    private void occupy(ExecutorService service) throws InterruptedException {
      var started = new CountDownLatch(1);
      service.execute(() -> block(started));
      Threads.await(started);
    }

    private static void addAnother(ExecutorService service) {
      try {
        service.execute(() -> {});
      } catch (RejectedExecutionException _) {
        // It is full already.
      }
    }

    private void block(CountDownLatch started) {
      started.countDown();
      try {
        release.await();
      } catch (InterruptedException _) {
        // The executor is stopping.
      }
    }
  }

  private static ExecutorService newService(Kind kind) {
    return switch (kind) {
      case ABORTS, DIRECT, WRAPS -> threadPool(new ThreadPoolExecutor.AbortPolicy());
      case CALLER_RUNS -> threadPool(new ThreadPoolExecutor.CallerRunsPolicy());
      case DISCARDS -> threadPool(new ThreadPoolExecutor.DiscardPolicy());
      case DISCARDS_OLDEST -> threadPool(new ThreadPoolExecutor.DiscardOldestPolicy());
      case FORK_JOIN -> new ForkJoinPool(1);
      case SCHEDULED -> Executors.newScheduledThreadPool(1);
      case VIRTUAL -> Executors.newVirtualThreadPerTaskExecutor();
    };
  }

  private static ExecutorService threadPool(RejectedExecutionHandler policy) {
    return new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(1), policy);
  }
}
