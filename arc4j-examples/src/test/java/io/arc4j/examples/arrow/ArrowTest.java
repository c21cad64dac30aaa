package io.arc4j.examples.arrow;

import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.examples.Abuse;
import io.arc4j.examples.CFunction;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.vector.BigIntVector;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The consumer of the exports is Arrow's own, which calls the release from C++. */
class ArrowTest {
  private static final OffHeap BUDGET = OffHeap.pooled(1 << 20);

  @ParameterizedTest
  @EnumSource(
      names = {"NONE", "CLOSE_TWICE", "RACE_A_CLOSE", "CLOSE_THE_PARENT_FIRST", "FORGET_A_CLOSE"})
  void noAbuseCrashesIt(Abuse abuse) throws Exception { // It has no callback of a user's.
    abuse.commitIn(ArrowTest.class, "libstdc++.so.6");
  }

  public static void main(String[] args) throws Exception {
    Abuse.commit(
        args[0],
        abuse -> {
          switch (abuse) {
            case NONE -> useProperly();
            case CLOSE_TWICE -> releaseTwice();
            case RACE_A_CLOSE -> raceAClose();
            case CLOSE_THE_PARENT_FIRST -> closeTheBlockFirst();
            default -> {
              Abuse.onAnotherThread(() -> BudgetAllocations.allocator(BUDGET).buffer(8));
              Abuse.awaitLeakOf("Block");
              return;
            }
          }
          assertThat(BUDGET.usedBytes()).isZero();
        });
  }

  private static Strong<Block> longs() {
    return BUDGET.copyOf(MemorySegment.ofArray(new long[] {1, 2, 3}));
  }

  @SuppressWarnings("restricted")
  private static void importInto(BigIntVector vector, Strong<Block> values, BufferAllocator arrow) {
    try (ArrowArray array = ArrowArray.allocateNew(arrow)) {
      ArrowExport.exportLongs(
          values,
          BUDGET,
          MemorySegment.ofAddress(array.memoryAddress()).reinterpret(ArrowExport.ARRAY.byteSize()));
      Data.importIntoVector(arrow, array, vector, /* provider= */ null);
    }
  }

  private static void useProperly() throws IOException {
    Path file = Files.write(Files.createTempFile("longs", ""), new byte[8]);
    try (BufferAllocator arrow = BudgetAllocations.allocator(BUDGET);
        var vector = new BigIntVector("numbers", arrow);
        Strong<Block> readOnly = BUDGET.map(file, FileChannel.MapMode.READ_ONLY)) {
      for (int i = 0; i < 10_000; i++) {
        vector.setSafe(i, i);
      }
      assertThat(vector.get(9999)).isEqualTo(9999);
      long allocated = arrow.getAllocatedMemory();
      assertThat(BUDGET.usedBytes()).isEqualTo(allocated);

      assertThatThrownBy(() -> arrow.buffer(1 << 20))
          .isInstanceOf(OutOfMemoryException.class)
          .hasCauseInstanceOf(OffHeapLimitException.class);
      assertThatIllegalArgumentException().isThrownBy(() -> importInto(vector, readOnly, arrow));
      assertThat(arrow.buffer(0).capacity()).isZero();
      assertThat(arrow.getAllocatedMemory()).isEqualTo(allocated);
    } finally {
      Files.delete(file);
    }
  }

  private static void closeTheBlockFirst() {
    try (BufferAllocator arrow = BudgetAllocations.allocator(BUDGET);
        var vector = new BigIntVector("numbers", arrow)) {
      try (Strong<Block> values = longs()) {
        importInto(vector, values, arrow);
        View.use(
            values, bytes -> bytes.fill((byte) -1)); // After the import, so a copy would miss it.
      }
      longs().close(); // It would take those bytes, if they were free.

      assertThat(vector.getValueCount()).isEqualTo(3);
      assertThat(vector.get(2)).isEqualTo(-1);
    }
  }

  private static void releaseTwice() {
    try (Strong<Block> values = longs();
        Arena arena = BUDGET.openArena()) {
      MemorySegment array = arena.allocate(ArrowExport.ARRAY);
      ArrowExport.exportLongs(values, BUDGET, array);
      MemorySegment code = array.get(ADDRESS, ArrowExport.offsetOf("release"));
      var release = new CFunction(_ -> Optional.of(code), "release", ArrowExport.RELEASE);

      release.call(array);
      release.call(array);

      assertThat(array.get(ADDRESS, ArrowExport.offsetOf("release"))).isEqualTo(NULL);
      assertThat(values.counts().strong()).isOne();
    }
  }

  private static void raceAClose() throws Exception {
    try (BufferAllocator arrow = BudgetAllocations.allocator(BUDGET)) {
      for (int i = 0; i < 200; i++) {
        Strong<Block> values = longs();
        Abuse.race(
            () -> {
              try (var vector = new BigIntVector("numbers", arrow)) {
                importInto(vector, values, arrow);
                assertThat(vector.get(2)).isEqualTo(3);
              }
            },
            values::close);
      }
    }
  }
}
