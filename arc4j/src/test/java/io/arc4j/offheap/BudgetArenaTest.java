package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class BudgetArenaTest {
  private final OffHeap budget = OffHeap.pooled(1 << 20).child("arena", 10_000);

  @AfterEach
  void nothingIsLeft() {
    assertThat(budget.usedBytes()).isZero();
  }

  @Test
  void itsSegmentsAreZeroedAlignedAndChargedUntilTheClose() {
    for (int round = 0; round < 2; round++) {
      MemorySegment page;
      try (Arena arena = budget.openArena()) {
        page = arena.allocate(4096, 4096);
        assertThat(page.toArray(JAVA_BYTE)).containsOnly(0);
        assertThat(page.fill((byte) 1).address() % 4096).isZero();
        assertThat(page.scope()).isEqualTo(arena.scope());
        assertThat(arena.allocateFrom("abc").getString(0)).isEqualTo("abc");
        assertThat(budget.usedBytes()).isEqualTo(4100);
      }
      assertThatIllegalStateException().isThrownBy(() -> page.get(JAVA_BYTE, 0));
    }
  }

  @Test
  void aRefusalLeavesItUsable() {
    try (Arena arena = budget.openArena()) {
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> arena.allocate(10_001));
      assertThatIllegalArgumentException().isThrownBy(() -> arena.allocate(-1));
      assertThatIllegalArgumentException().isThrownBy(() -> arena.allocate(1, 3));

      assertThat(arena.allocate(10_000).byteSize()).isEqualTo(10_000);
    }
  }

  @Test
  void anotherThreadOrALateCallChangesNothing() {
    Arena arena = budget.openArena();
    MemorySegment segment = arena.allocate(8);

    Threads.onAnotherThread(() -> {
      assertThatExceptionOfType(WrongThreadException.class).isThrownBy(() -> arena.allocate(8));
      assertThatExceptionOfType(WrongThreadException.class).isThrownBy(arena::close);
      assertThatExceptionOfType(WrongThreadException.class)
          .isThrownBy(() -> segment.get(JAVA_BYTE, 0));
    });
    assertThat(budget.usedBytes()).isEqualTo(8);
    arena.close();

    assertThatIllegalStateException().isThrownBy(() -> arena.allocate(16));
    assertThatIllegalStateException().isThrownBy(arena::close);
    assertThat(budget.peakBytes()).isEqualTo(8);
  }

  @Test
  @SuppressWarnings("restricted")
  void aCleanUpActionThatThrowsLeaksNothing() {
    var failure = new IllegalStateException();
    Arena arena = budget.openArena();
    var _ =
        arena
            .allocate(8)
            .reinterpret(
                arena,
                _ -> {
                  throw failure;
                });

    assertThatThrownBy(arena::close).isSameAs(failure);
  }
}
