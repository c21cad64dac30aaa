package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Handoff;
import io.arc4j.Probe;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Waits inside the library's callbacks, at depths around the one where they stop nesting. */
class DeepCallbacksTest {
  private static final Executor DIRECT = Runnable::run;
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  @Retention(RetentionPolicy.RUNTIME)
  @ParameterizedTest
  @ValueSource(ints = {1, 15, 16, 17, 5_000})
  @interface AtEachDepth {}

  /**
   * Returns an owner whose deinit closes another value on an executor, and waits on a plain latch.
   */
  private static Strong<Probe> waitingForAnother(Probe other, Executor executor) {
    return Strong.of(
        new Probe(),
        _ -> {
          var closed = new CountDownLatch(1);
          Strong.of(
                  other,
                  value -> {
                    value.close();
                    closed.countDown();
                  })
              .deinitOn(executor)
              .close();
          Threads.await(closed);
        });
  }

  @AtEachDepth
  void aDeinitAtTheEndOfACancelledChainMayWait(int depth) {
    try (var pool = Threads.Pool.single()) {
      for (Executor executor : List.of(DIRECT, pool)) {
        var probe = new Probe();
        CompletableFuture<Scope> last =
            Handoff.lend(_ -> {}, waitingForAnother(probe, executor), _ -> Scope.open());
        for (int i = 0; i < depth; i++) {
          last = Handoff.then(last, DIRECT, _ -> Scope.open());
        }

        last.cancel(/* mayInterruptIfRunning= */ false);

        probe.assertClosedOnce();
      }
    }
  }

  @AtEachDepth
  void theRootOfAChainOfChildrenMayWait(int depth) {
    var probe = new Probe();
    Strong<Probe> last = waitingForAnother(probe, DIRECT).deinitOn(DIRECT);
    for (int i = 0; i < depth; i++) {
      try (Strong<Probe> parent = last) {
        last = parent.child(_ -> new Probe());
      }
    }

    last.close();

    probe.assertClosedOnce();
  }

  @AtEachDepth
  void eachCallbackOfAQueueOfAllocationsMayWaitForAFutureOfTheLibrary(int depth) {
    OffHeap budget = OffHeap.withLimit(8);
    var served = new AtomicInteger();
    try (var pool = Threads.Pool.single();
        Strong<Block> _ = budget.allocate(8)) {
      for (int i = 0; i < depth; i++) {
        var _ =
            budget
                .allocateWhenAvailable(8, DIRECT)
                .thenAccept(block -> {
                  try (block) {
                    awaitADeinit(DIRECT);
                    awaitADeinit(pool);
                    served.incrementAndGet();
                  }
                });
      }
    }

    assertThat(served).hasValue(depth);
  }

  /** Each link of this chain is a deinit, so they cannot all be given another level. */
  @AtEachDepth
  void aQueueOfAllocationsThatDeinitsFreeFitsOnTheStack(int depth) {
    OffHeap budget = OffHeap.withLimit(8);
    var served = new AtomicInteger();
    try (Strong<Block> _ = budget.allocate(8)) {
      for (int i = 0; i < depth; i++) {
        var _ =
            budget
                .allocateWhenAvailable(8, DIRECT)
                .thenAccept(block -> {
                  Strong.of(new Object(), _ -> block.close()).close();
                  served.incrementAndGet();
                });
      }
    }

    assertThat(served).hasValue(depth);
  }

  private static void awaitADeinit(Executor executor) {
    Strong<Probe> handle = Strong.of(new Probe()).deinitOn(executor);
    CompletableFuture<Void> freed = handle.whenFreed();
    handle.close();
    assertThat(freed).succeedsWithin(PATIENCE);
  }

  @Test
  void aDeinitMayWaitForACallbackThatWasDeferredBeforeIt() {
    var operation = new CompletableFuture<String>();
    var ended = new CountDownLatch(1);
    var _ = Handoff.during(Scope.open(), _ -> operation).thenRun(ended::countDown);
    var sawTheEnd = new AtomicBoolean();

    Threads.deepInCallbacks(() -> {
      operation.complete("done");
      Strong.of(ended, latch -> sawTheEnd.set(latch.getCount() == 0)).close();
    });

    assertThat(sawTheEnd).isTrue();
  }
}
