package io.arc4j.offheap;

import static io.arc4j.offheap.Kind.UNIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SetLimitTest {
  private static final long MIB = 1 << 20;
  private static final Duration FOR_EVER = Duration.ofMinutes(5);
  private static final Executor DIRECT = Runnable::run;

  private final Scope scope = Scope.open();

  @AfterEach
  void closeAll() {
    scope.close();
  }

  @ParameterizedTest
  @EnumSource
  void openBlocksStayAndNewOnesWaitUntilTheGaugeIsUnderTheLimit(Kind kind) {
    OffHeap budget = kind.withRoomFor(3);
    List<Strong<Block>> blocks =
        Stream.generate(() -> scope.own(budget.allocate(UNIT))).limit(3).toList();
    budget.allocate(0).close();

    budget.setLimit(2 * MIB);

    assertThat(budget.limit()).isEqualTo(2 * MIB);
    assertThat(budget.usedBytes()).isEqualTo(3 * UNIT);
    var waiting = budget.allocateWhenAvailable(UNIT, DIRECT).thenApply(scope::own);
    blocks.get(0).close();
    assertThat(waiting).isNotDone();
    assertThat(budget.reservedBytes()).isLessThanOrEqualTo(2 * MIB);
    blocks.get(1).close();
    assertThat(waiting).isCompleted();
  }

  @ParameterizedTest
  @EnumSource
  void aHigherLimitServesTheWaiters(Kind kind) {
    OffHeap budget = kind.withRoomFor(1);
    scope.own(budget.allocate(UNIT));
    var waiting =
        budget.child("below", MIB).allocateWhenAvailable(UNIT, DIRECT).thenApply(scope::own);

    budget.setLimit(2 * MIB);

    assertThat(waiting).isCompleted();
  }

  @ParameterizedTest
  @EnumSource
  void zeroFailsTheWaitersHereAndBelowAndRefusesAllButEmptyRequests(Kind kind) {
    OffHeap budget = kind.withRoomFor(2);
    OffHeap below = budget.child("below", UNIT);
    budget.allocate(16).close(); // Which a pool now has in a cache.
    scope.own(below.allocate(UNIT));
    var promised = below.allocateWhenAvailable(1, DIRECT);
    var blocked = new FutureTask<>(() -> budget.allocate(2 * UNIT, FOR_EVER));
    Threads.startUntilBlocked(blocked);

    budget.setLimit(0);

    assertThat(promised)
        .failsWithin(Duration.ZERO)
        .withThrowableThat()
        .withMessageContaining("too small");
    assertThat(blocked)
        .failsWithin(FOR_EVER)
        .withThrowableThat()
        .withMessageContaining("too small");
    assertThat(budget.tryAllocate(16)).isNull();
    assertThat(scope.own(below.allocate(0)).get().byteSize()).isZero();
  }

  @Test
  void aWaiterThatFailsNoLongerHoldsUpThoseBehindIt() {
    OffHeap root = OffHeap.withLimit(100);
    OffHeap producer = root.child("producer", 100);
    scope.own(root.allocate(50));
    var large = producer.allocateWhenAvailable(80, DIRECT);
    var small = root.child("sibling", 100).allocateWhenAvailable(10, DIRECT).thenApply(scope::own);
    assertThat(small).isNotDone();

    producer.setLimit(79);

    assertThat(large).isCompletedExceptionally();
    assertThat(small).isCompleted();
  }

  @Test
  void aBudgetThatHadNoLimitCanGetOne() {
    OffHeap budget = OffHeap.unlimited();
    scope.own(budget.allocate(10));

    budget.setLimit(15);

    assertThat(budget.tryAllocate(6)).isNull();
    assertThatIllegalArgumentException().isThrownBy(() -> budget.setLimit(-1));
    assertThat(budget.limit()).isEqualTo(15);
  }

  @Test
  void aPoolGivesBackWhatItCachesOverTheLimit() {
    OffHeap pool = OffHeap.pooled(16 * MIB);
    pool.allocate(8 * MIB).close();
    pool.allocate(8).close();

    pool.setLimit(0);

    assertThat(pool.reservedBytes()).isZero();
  }
}
