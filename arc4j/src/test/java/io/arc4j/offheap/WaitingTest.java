package io.arc4j.offheap;

import static io.arc4j.Threads.join;
import static io.arc4j.Threads.startUntilBlocked;
import static io.arc4j.offheap.Kind.UNIT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Handoff;
import io.arc4j.ManualExecutor;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Kind.class)
class WaitingTest {
  private static final Duration FOR_EVER = ChronoUnit.FOREVER.getDuration();
  private static final Executor DIRECT = Runnable::run;

  private final ManualExecutor executor = new ManualExecutor();
  private final OffHeap heap;

  WaitingTest(Kind kind) {
    heap = kind.withRoomFor(2);
  }

  @AfterEach
  void nothingIsCharged() {
    assertThat(heap.usedBytes()).isZero();
  }

  private static void assertHasBlock(CompletableFuture<Strong<Block>> future) {
    assertThat(future).isCompleted();
    future.join().close();
  }

  @Test
  void withRoomNeitherWayWaitsOrUsesTheExecutor() throws InterruptedException {
    heap.allocate(UNIT, Duration.ofSeconds(-1)).close();
    assertHasBlock(heap.allocateWhenAvailable(UNIT, executor));
    assertThat(executor.tasks).isEmpty();
  }

  @Test
  void aThreadWaitsForAFreeAndGetsZeroedMemory() {
    Strong<Block> held = heap.allocate(2 * UNIT);
    try (View view = View.confined(held)) {
      view.segment().fill((byte) 1);
    }
    var waiter = new FutureTask<>(() -> heap.allocate(UNIT, FOR_EVER));
    startUntilBlocked(waiter);
    assertThat(waiter).isNotDone();

    held.close();

    try (Strong<Block> block = join(waiter);
        View view = View.confined(block)) {
      assertThat(view.segment().get(JAVA_LONG, 0)).isZero();
    }
  }

  @Test
  void aTimeOutNamesTheBudget() {
    try (Strong<Block> _ = heap.allocate(2 * UNIT)) {
      for (Duration wait : List.of(Duration.ZERO, Duration.ofMillis(1), FOR_EVER.negated())) {
        assertThatExceptionOfType(OffHeapLimitException.class)
            .isThrownBy(() -> heap.allocate(UNIT, wait))
            .withMessageContaining("used=" + 2 * UNIT + ", limit=" + heap.limit());
      }
    }
  }

  @Test
  void anInterruptedWaiterLetsTheNextOneThrough() {
    try (Strong<Block> _ = heap.allocate(UNIT)) {
      var large = new FutureTask<>(() -> heap.allocate(2 * UNIT, FOR_EVER));
      Thread thread = startUntilBlocked(large);
      CompletableFuture<Strong<Block>> small = heap.allocateWhenAvailable(8, DIRECT);
      assertThat(small).isNotDone();

      thread.interrupt();

      assertThatThrownBy(large::get).hasCauseInstanceOf(InterruptedException.class);
      assertHasBlock(small);
    }
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> heap.allocate(8, FOR_EVER)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void smallWaitersDoNotPassALargeOneButCallsThatDoNotWaitDo() {
    Strong<Block> held = heap.allocate(UNIT);
    CompletableFuture<Strong<Block>> large = heap.allocateWhenAvailable(2 * UNIT, DIRECT);
    CompletableFuture<Strong<Block>> small = heap.allocateWhenAvailable(1000, DIRECT);
    CompletableFuture<Strong<Block>> cousin =
        heap.child("child", UNIT).allocateWhenAvailable(1000, DIRECT);
    heap.allocate(8).close();
    heap.tryAllocate(8).close();
    assertThatThrownBy(() -> heap.allocate(8, Duration.ZERO))
        .isInstanceOf(OffHeapLimitException.class);

    held.close();

    assertThat(List.of(small, cousin)).noneMatch(CompletableFuture::isDone);
    assertHasBlock(large);
    assertHasBlock(small);
    assertHasBlock(cousin);
  }

  @Test
  void aFullChildDoesNotDelayItsSiblingEvenIfItFillsWhileItsRequestWaits() {
    OffHeap full = heap.child("full", UNIT + 1000);
    Strong<Block> held = heap.allocate(UNIT + 500_000);
    CompletableFuture<Strong<Block>> first = full.allocateWhenAvailable(UNIT, DIRECT);
    CompletableFuture<Strong<Block>> sibling =
        heap.child("sibling", UNIT).allocateWhenAvailable(8, DIRECT);
    assertThat(sibling).isNotDone();

    try (Strong<Block> _ = full.allocate(2000)) {
      held.close();

      assertHasBlock(sibling);
      assertThat(first).isNotDone();
      assertHasBlock(heap.allocateWhenAvailable(8, DIRECT));
    }
    assertHasBlock(first);
  }

  @Test
  void aSiblingThatIsAlreadyInLineGoesOnAsSoonAsTheChildAheadOfItFills() {
    OffHeap parent = heap.child("parent", 100);
    OffHeap child = parent.child("child", 60);
    CompletableFuture<Strong<Block>> first;
    try (Strong<Block> _ = parent.allocate(50)) {
      first = child.allocateWhenAvailable(60, DIRECT);
      CompletableFuture<Strong<Block>> sibling = parent.allocateWhenAvailable(10, DIRECT);

      try (Strong<Block> _ = child.allocate(10)) {
        assertHasBlock(sibling);
      }
    }
    assertHasBlock(first);
  }

  @Test
  void roomThatAChildGivesBackGoesToItsEarlierWaitersBeforeItsParentsLaterOne() {
    OffHeap parent = heap.child("parent", 100);
    OffHeap child = parent.child("child", 50);
    Strong<Block> held = child.allocate(50);
    try (Strong<Block> _ = parent.allocate(50)) {
      CompletableFuture<Strong<Block>> first = child.allocateWhenAvailable(25, DIRECT);
      CompletableFuture<Strong<Block>> second = child.allocateWhenAvailable(25, DIRECT);
      CompletableFuture<Strong<Block>> third = parent.allocateWhenAvailable(25, DIRECT);

      held.close();

      assertThat(third).isNotDone();
      List.of(second, first, third).forEach(WaitingTest::assertHasBlock);
    }
  }

  @Test
  void aDirectCallbackMayWaitForRoomThatTheNextCallbackWillMake() {
    OffHeap two = heap.child("two", 2);
    Strong<Block> held = two.allocate(2);
    var first =
        Handoff.then(two.allocateWhenAvailable(1, DIRECT), DIRECT, _ -> two.allocate(1, FOR_EVER));
    var _ = two.allocateWhenAvailable(1, DIRECT).thenAccept(Strong::close);

    Threads.onAnotherThread(held::close);

    assertHasBlock(first);
  }

  @Test
  void aRequestThatCouldNeverFitFailsAtOnce() {
    OffHeap child = heap.child("child", Long.MAX_VALUE);
    for (long bytes : new long[] {heap.limit() + 1, Long.MAX_VALUE}) {
      assertThatThrownBy(() -> child.allocate(bytes, FOR_EVER))
          .isInstanceOf(OffHeapLimitException.class);
      assertThat(child.allocateWhenAvailable(bytes, executor).exceptionNow())
          .isInstanceOf(OffHeapLimitException.class);
    }
    assertThatIllegalArgumentException().isThrownBy(() -> heap.allocate(-1, FOR_EVER));
    assertThatIllegalArgumentException().isThrownBy(() -> heap.allocateWhenAvailable(-1, DIRECT));
    assertThatNullPointerException().isThrownBy(() -> heap.allocateWhenAvailable(1, null));
    assertThat(heap.peakBytes()).isZero();
  }

  @Test
  void aCloseRunsNoCallbackAndNobodyCanTakeTheRoomMeanwhile() {
    Strong<Block> held = heap.allocate(2 * UNIT);
    CompletableFuture<Strong<Block>> future = heap.allocateWhenAvailable(2 * UNIT, executor);

    held.close();

    assertThat(future).isNotDone();
    assertThat(heap.tryAllocate(UNIT)).isNull();
    executor.runAll();
    assertHasBlock(future);
  }

  @Test
  void aFutureThatEndsInAnyOtherWayChargesNothingBeforeOrAfterItsRoomHasCome() {
    List<Consumer<CompletableFuture<Strong<Block>>>> endings =
        List.of(
            future -> future.cancel(true),
            future -> future.completeExceptionally(new TimeoutException()),
            future -> future.complete(null),
            Handoff::abandon);
    for (var ending : endings) {
      for (boolean roomHasCome : new boolean[] {false, true}) {
        Strong<Block> held = heap.allocate(UNIT);
        CompletableFuture<Strong<Block>> large = heap.allocateWhenAvailable(2 * UNIT, executor);
        CompletableFuture<Strong<Block>> next = heap.allocateWhenAvailable(1000, DIRECT);
        if (roomHasCome) {
          held.close();
        }

        ending.accept(large);

        assertHasBlock(next);
        held.close();
        assertThat(heap.usedBytes()).isZero();
        executor.runAll();
      }
    }
  }

  @Test
  void anExecutorThatRefusesFailsItsOwnFutureAndNotTheClose() {
    Strong<Block> held = heap.allocate(2 * UNIT);
    CompletableFuture<Strong<Block>> refused = heap.allocateWhenAvailable(2 * UNIT, executor);
    CompletableFuture<Strong<Block>> next = heap.allocateWhenAvailable(2 * UNIT, DIRECT);
    executor.refuses = true;

    held.close();

    assertThat(refused.exceptionNow()).isInstanceOf(RejectedExecutionException.class);
    assertHasBlock(next);
  }

  @Test
  void aLongLineOfDirectCallbacksRunsInOrderOnASmallStack() {
    OffHeap one = heap.child("one", 8);
    Strong<Block> held = one.allocate(8);
    List<Integer> order = new ArrayList<>();
    for (int i = 0; i < 3000; i++) {
      int number = i;
      var _ =
          one.allocateWhenAvailable(8, DIRECT)
              .thenAccept(block -> {
                order.add(number);
                block.close();
              });
    }

    Threads.onSmallStack(held::close);

    assertThat(order).hasSize(3000).isSorted();
  }

  @Test
  void adoptedMemoryThatIsFreedServesAWaiterWhoseTimeHasNotRunOut() {
    Strong<Block> adopted = heap.adopt(Arena.ofAuto().allocate(2 * UNIT), _ -> {});
    var waiter = new FutureTask<>(() -> heap.allocate(UNIT, Duration.ofMinutes(1)));
    startUntilBlocked(waiter);
    assertThatIllegalArgumentException().isThrownBy(() -> heap.allocate(-1, Duration.ZERO));

    adopted.close();

    join(waiter).close();
  }

  @Test
  void aRequestThatCouldNeverFitNamesTheBudgetThatIsTooSmall() {
    assertThatThrownBy(() -> heap.child("tiny", 1).allocate(2, FOR_EVER))
        .hasMessageContaining("\"tiny\"");
  }

  @Test
  void aCallbackDeepInOthersCanWaitForRoomThatItHasPutOffMaking() {
    Strong<Block> held = heap.allocate(2 * UNIT);
    var waiter =
        new FutureTask<>(() -> {
          var _ = Handoff.then(CompletableFuture.completedFuture(held), DIRECT, _ -> null);
          return heap.allocate(UNIT, Duration.ZERO);
        });

    Threads.deepInCallbacks(waiter);

    join(waiter).close();
  }

  @Test
  void onlyTheFirstEndingOfAFutureReportsSuccess() {
    try (Strong<Block> _ = heap.allocate(2 * UNIT)) {
      CompletableFuture<Strong<Block>> future = heap.allocateWhenAvailable(UNIT, executor);

      assertThat(future.completeExceptionally(new TimeoutException())).isTrue();

      assertThat(future.completeExceptionally(new TimeoutException())).isFalse();
      assertThat(future.complete(null)).isFalse();
      assertThat(future.cancel(true)).isFalse();
    }
  }
}
