package io.arc4j.offheap;

import static io.arc4j.Threads.onAnotherThread;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.arc4j.ChildProcess;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Unowned;
import io.arc4j.junit.LeakCheck;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PooledTest {
  private static final long MIB = 1 << 20;

  private final OffHeap pool = OffHeap.pooled(16 * MIB);

  @AfterEach
  void aTrimLeavesNothing() {
    pool.trim();
    assertThat(pool.usedBytes()).isZero();
    assertThat(pool.reservedBytes()).isZero();
  }

  private static long dirty(Strong<Block> block) {
    try (block;
        View view = View.confined(block)) {
      return view.segment().fill((byte) 7).address();
    }
  }

  private static byte[] contents(Strong<Block> block) {
    try (block;
        View view = View.confined(block)) {
      return view.segment().toArray(JAVA_BYTE);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 256, 16_384, 65_536, 65_537, 1 << 20})
  void onlyAnUninitializedBlockShowsWhatTheLastOneHeld(int bytes) {
    assertThat(contents(pool.allocateUninitialized(bytes))).isEqualTo(new byte[bytes]);
    dirty(pool.allocate(bytes));
    assertThat(contents(pool.allocateUninitialized(bytes))).doesNotContain(0).hasSize(bytes);
    assertThat(contents(pool.allocate(bytes))).isEqualTo(new byte[bytes]);
    dirty(pool.allocate(bytes));
    assertThat(contents(pool.tryAllocate(bytes))).isEqualTo(new byte[bytes]);
    assertThat(pool.peakBytes()).isEqualTo(bytes);
  }

  @Test
  void withNoPoolAnUninitializedBlockIsZeroed() {
    OffHeap heap = OffHeap.unlimited();
    dirty(heap.allocate(256));

    assertThat(contents(heap.allocateUninitialized(256))).containsOnly(0);
  }

  @Test
  void aBlockWithADeinitIsZeroedAndAnUnownedHandleKeepsItsBytes() {
    var seen = new AtomicLong(-1);
    long address = dirty(pool.allocate(8));
    Strong<Block> block = pool.allocate(JAVA_LONG, data -> seen.set(data.get(JAVA_LONG, 0)));
    assertThat(block.get().address()).isEqualTo(address);

    try (Unowned<Block> _ = block.unowned()) {
      block.close();
      assertThat(seen).hasValue(0);
      assertThat(dirty(pool.allocate(8))).isNotEqualTo(address);
    }
  }

  @Test
  void aStaleHandleOrViewThrowsThoughItsBytesHaveBeenReused() {
    Strong<Block> stale = pool.allocate(256);
    Strong<Block> forged = Strong.of(stale.get(), _ -> {});
    View view = View.confined(stale);
    MemorySegment segment = view.segment();
    view.close();
    stale.close();

    try (forged;
        Strong<Block> next = pool.allocate(256)) {
      assertThat(next.get().address()).isEqualTo(segment.address());
      stale.close();
      view.close();
      assertThatIllegalStateException().isThrownBy(() -> segment.get(JAVA_BYTE, 0));
      assertThatIllegalStateException().isThrownBy(() -> View.unchecked(stale));
      assertThatIllegalStateException().isThrownBy(() -> View.confined(forged));
      assertThat(pool.usedBytes()).isEqualTo(256);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {16, 64})
  void cCanOwnABlock(int alignment) {
    MemorySegment pointer;
    try (Strong<Block> block = pool.allocate(32, alignment)) {
      pointer = NativeRef.exportData(block);
    }
    assertThat(pool.usedBytes()).isEqualTo(32);
    NativeRef.release(pointer);
  }

  @Test
  void aBlockThatIsAlignedToMoreThan64HasNoHeaderForC() {
    try (Strong<Block> block = pool.allocate(128, 128)) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> NativeRef.exportData(block))
          .withMessageContaining("aligned to at most 64");
      assertThat(block.counts().strong()).isOne();
    }
  }

  @Test
  void anEmptyBlockTakesNoMemoryAndCanBeExported() {
    MemorySegment pointer;
    try (Strong<Block> block = pool.allocate(0, 64)) {
      assertThat(block.get().address() % 64).isZero();
      assertThat(pool.reservedBytes()).isZero();
      pointer = NativeRef.exportData(block);
    }
    try (Strong<Block> again = NativeRef.load(pointer, Block.class)) {
      assertThat(again.get().byteSize()).isZero();
    }
    NativeRef.release(pointer);
  }

  @Test
  @LeakCheck.Off // It opens too many handles to record.
  void aTenantsTinyBlocksDoNotShutItsSiblingOut() {
    OffHeap small = OffHeap.pooled(MIB);
    OffHeap tenant = small.child("tiny", MIB / 4);
    try (Scope blocks = Scope.open()) {
      Stream.generate(() -> tenant.tryAllocate(8)).takeWhile(Objects::nonNull).forEach(blocks::own);

      assertThat(tenant.usedBytes()).isEqualTo(8 * ((MIB / 2 + 4096) / 32));
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> tenant.allocate(8))
          .withMessageContainingAll("\"tiny\" has no room", "its blocks take 528384 bytes");
      blocks.own(small.child("sibling", MIB / 4).allocate(MIB / 4));
    }
  }

  @Test
  void aRefusalSaysWhichOfThreeThingsIsWrong() {
    OffHeap small = OffHeap.pooled(64 << 10);
    OffHeap child = small.child("child", MIB);
    try (Scope scope = Scope.open()) {
      List<Strong<Block>> blocks =
          Stream.generate(() -> child.tryAllocate(1000))
              .takeWhile(Objects::nonNull)
              .map(scope::own)
              .toList();
      assertRefused(child, 2000, "root", "has no room", "Close some blocks");

      for (int i = 0; i < blocks.size(); i += 2) {
        blocks.get(i).close();
      }
      assertRefused(child, 8000, "root", "is fragmented");
      assertRefused(child, 40_000, "root", "has no room");
      assertRefused(child, 64 << 10, "root", "is too small", "header");
      assertRefused(child, MIB + 1, "child", "is too small", "Ask for less");
    }
  }

  @Test
  void aTrimServesAWaiterThatFittedNoHole() {
    try (Scope scope = Scope.open()) {
      List<Strong<Block>> blocks =
          Stream.generate(() -> pool.tryAllocate(70_000))
              .takeWhile(Objects::nonNull)
              .map(scope::own)
              .toList();
      for (int i = 0; i < blocks.size(); i += 10) {
        blocks.get(i).close();
      }
      var waiting = pool.allocateWhenAvailable(200_000, Runnable::run).thenApply(scope::own);
      assertThat(waiting).isNotDone();

      pool.trim();

      assertThat(waiting).isCompleted();
    }
  }

  private static void assertRefused(OffHeap budget, long bytes, String name, String... words) {
    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> budget.allocate(bytes))
        .withMessageContainingAll(words)
        .returns(name, OffHeapLimitException::budgetName)
        .returns(bytes, OffHeapLimitException::requestedBytes);
  }

  @Test
  void theHeaderOfAnExportIsNeverShownAsData() {
    OffHeap small = OffHeap.pooled(128 << 10); // One mapping, which the large block must reuse.
    try (Scope blocks = Scope.open()) {
      for (int i = 0; i < 10; i++) {
        NativeRef.release(NativeRef.exportData(blocks.own(small.allocate(32))));
      }
    }

    assertThat(contents(small.allocateUninitialized(small.limit() - 64))).containsOnly(0);
  }

  @Test
  @Tag("large")
  void theLimitCountsHeadersAndRounding() {
    OffHeap small = OffHeap.pooled(MIB);
    try (Scope blocks = Scope.open()) {
      Stream.generate(() -> small.tryAllocate(8)).takeWhile(Objects::nonNull).forEach(blocks::own);
      assertThat(small.usedBytes()).isEqualTo(MIB / 4);
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> small.allocate(8))
          .withMessageContaining("used=262144, limit=1048576, reserved=1048576");
    }
  }

  @Test
  void whatEndedThreadsCachedIsTakenBackBeforeARefusal() {
    for (int i = 0; i < 40; i++) {
      long bytes = 1500L * i;
      Threads.run(
          i % 2 == 0 ? Thread::new : Thread.ofVirtual().factory(),
          () -> pool.allocate(bytes).close());
    }

    try (Strong<Block> _ = pool.allocate(16 * MIB - 64)) {
      assertThat(pool.reservedBytes()).isEqualTo(16 * MIB);
    }
  }

  @Test
  @LeakCheck.Off // It opens too many handles to record.
  void withNoBlockOutItKeeps32MiBThoughTheCachesHoldScatteredChunks() {
    OffHeap large = OffHeap.pooled(1L << 30);
    List<Strong<Block>> blocks = new ArrayList<>();
    for (int bytes = 512; bytes <= 8192; bytes += bytes / 4) {
      for (long total = 0; total < 16 * MIB; total += bytes) {
        blocks.add(large.allocateUninitialized(bytes).move());
      }
    }
    Collections.shuffle(blocks, new Random(1));
    Strong<Block> last = blocks.removeLast();
    for (int i = 1; i <= 4; i++) {
      List<Strong<Block>> part = blocks.subList(0, blocks.size() * i / 4);
      onAnotherThread(() -> part.forEach(Strong::close));
    }
    assertThat(large.reservedBytes()).isGreaterThan(32 * MIB);

    last.close();

    assertThat(large.reservedBytes()).isLessThanOrEqualTo(32 * MIB);
  }

  @Test
  void adoptedMemoryCountsAgainstTheLimitAndPushesCachesOut() {
    pool.allocate(8 * MIB).close();
    pool.allocate(8).close();
    MemorySegment memory = Arena.ofAuto().allocate(16 * MIB);

    try (Strong<Block> _ = pool.adopt(memory, _ -> {})) {
      assertThat(pool.reservedBytes()).isEqualTo(16 * MIB);
      assertThat(pool.tryAllocate(1)).isNull();
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> pool.adopt(memory.asSlice(0, 1), _ -> {}));
    }
  }

  @Test
  void aBadRequestIsRefusedWithNothingTaken() {
    assertThatIllegalArgumentException().isThrownBy(() -> OffHeap.pooled(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.allocateUninitialized(-1));
    assertThatIllegalArgumentException().isThrownBy(() -> pool.tryAllocate(Long.MIN_VALUE));
    for (long bytes : new long[] {16 * MIB, 1L << 40, Long.MAX_VALUE - 8, Long.MAX_VALUE}) {
      assertThat(pool.tryAllocate(bytes)).isNull();
      assertThatExceptionOfType(OffHeapLimitException.class).isThrownBy(() -> pool.allocate(bytes));
    }
    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> pool.allocate(0, 1L << 62));
    assertThat(pool.peakBytes() + pool.reservedBytes()).isZero();

    OffHeap boundless = OffHeap.pooled(Long.MAX_VALUE);
    assertThatExceptionOfType(OutOfMemoryError.class)
        .isThrownBy(() -> boundless.allocate(1L << 60))
        .withMessageContaining("The system has no memory");
    assertThat(boundless.peakBytes() + boundless.reservedBytes()).isZero();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  @Tag("large")
  void residentMemoryFollowsTheLimit() throws Exception {
    List<String> options =
        List.of(
            "--enable-native-access=ALL-UNNAMED",
            "-Xms192m",
            "-Xmx192m",
            "-XX:+AlwaysPreTouch",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1"); // The other compiler's own memory comes and goes.

    assertThat(ChildProcess.java(options, ResidentMemory.class)).contains("after the trim");
  }
}
