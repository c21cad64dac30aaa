package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.arc4j.Scope;
import io.arc4j.Strong;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RechargeTest {
  private final Scope scope = Scope.open();
  private final OffHeap root = OffHeap.pooled(1 << 20);
  private final OffHeap stages = root.child("stages", 1000);
  private final OffHeap producer = stages.child("producer", 1000);
  private final OffHeap consumer = stages.child("consumer", 1000);

  @AfterEach
  void nothingIsLeft() {
    scope.close();
    root.trim();
    assertThat(List.of(root, stages, producer, consumer))
        .allMatch(each -> each.reservedBytes() == 0);
  }

  @Test
  void eachKindOfBlockMovesThoughTheSharedAncestorIsFull() {
    List<Strong<Block>> blocks =
        List.of(
            scope.own(producer.allocate(892)),
            scope.own(producer.allocate(JAVA_LONG, _ -> {})),
            scope.own(producer.adopt(Arena.ofAuto().allocate(100), _ -> {})));

    blocks.forEach(consumer::recharge);
    blocks.forEach(consumer::recharge);

    assertThat(producer.usedBytes()).isZero();
    assertThat(consumer.usedBytes()).isEqualTo(1000);
    assertThat(consumer.peakBytes()).isEqualTo(1000);
    assertThat(stages.peakBytes()).isEqualTo(1000);
    assertThat(root.peakBytes()).isEqualTo(1000);
  }

  @Test
  void theBudgetThatItLeavesServesItsWaiters() {
    Strong<Block> block = scope.own(producer.allocate(1000));
    var next = producer.allocateWhenAvailable(1000, Runnable::run).thenApply(scope::own);

    root.recharge(block);

    assertThat(next).isCompleted();
    assertThat(root.usedBytes()).isEqualTo(2000);
  }

  @Test
  void aFullBudgetEvictsOrElseRefusesAndTheChargeStays() {
    Strong<Block> block = scope.own(root.allocate(600));
    Strong<Block> spare = scope.own(consumer.allocate(600));

    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> producer.recharge(block))
        .withMessageContaining("\"stages\" has no room");
    assertThat(producer.usedBytes() + producer.peakBytes()).isZero();
    scope.own(
        consumer.onPressure(() -> {
          spare.close();
          return true;
        }));
    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> consumer.child("tiny", 599).recharge(block))
        .withMessageContaining("\"tiny\" is too small");
    assertThat(spare.isOpen()).isTrue();

    producer.recharge(block);

    assertThat(root.usedBytes()).isEqualTo(600);
  }

  @Test
  void aHandleThatWrapsABorrowedBlockMovesTheRealCharge() {
    Strong<Block> block = scope.own(producer.allocate(10));
    Strong<Block> wrapper = scope.own(Strong.of(block.get(), _ -> {}));

    consumer.recharge(wrapper);

    assertThat(consumer.usedBytes()).isEqualTo(10);
    block.close();
    assertThatIllegalStateException().isThrownBy(() -> producer.recharge(wrapper));
    assertThatIllegalStateException().isThrownBy(() -> producer.recharge(block));
  }

  @Test
  void whatHasNoChargeInThisTreeIsNamed(@TempDir Path directory) throws IOException {
    Path file = Files.writeString(directory.resolve("file"), "abc");
    Map.of(
            "slice", scope.own(Block.slice(scope.own(producer.allocate(10)), 0, 10)),
            "mapping", scope.own(producer.map(file, READ_ONLY)),
            "another root", scope.own(OffHeap.unlimited().allocate(10)))
        .forEach((word, block) ->
            assertThatIllegalArgumentException()
                .isThrownBy(() -> consumer.recharge(block))
                .withMessageContaining(word));

    assertThat(consumer.peakBytes()).isZero();
  }
}
