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
import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Pool;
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
  @ValueSource(ints = {16, 256})
  void cCanOwnABlock(int alignment) {
    MemorySegment pointer;
    try (Strong<Block> block = pool.allocate(32, alignment)) {
      pointer = NativeRef.exportData(block);
    }
    assertThat(pool.usedBytes()).isEqualTo(32);
    NativeRef.release(pointer);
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
  void withNoBlockOutItKeeps32MiBThoughEachCachedSlotIsInAnotherSlab() {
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
  void whereThereIsNoMmapThePoolWorksOnCalloc() {
    NativeStartup.ensure();
    var onCalloc = new Pool(new Pages.Calloced(), 16 * MIB, this);
    Extent extent = onCalloc.take(MIB, 16);
    assertThat(Libc.memory().asSlice(extent.address, MIB).toArray(JAVA_BYTE)).containsOnly(0);
    extent.giveBack();
    onCalloc.trim();
    assertThat(onCalloc.reserved()).isZero();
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
