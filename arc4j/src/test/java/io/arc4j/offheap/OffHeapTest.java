package io.arc4j.offheap;

import static io.arc4j.Threads.start;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.ChildProcess;
import io.arc4j.RefCounts;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Unowned;
import io.arc4j.Weak;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OffHeapTest {
  private final OffHeap heap = OffHeap.withLimit(1 << 20);

  @AfterEach
  void theGaugeIsBackAtZero() {
    assertThat(heap.usedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1, 256, 1000, 1024, 70_000})
  void memoryIsZeroedThoughItWasJustDirtied(long bytes) {
    for (int round = 0; round < 3; round++) {
      try (Strong<Block> block = heap.allocate(bytes);
          View view = View.confined(block)) {
        assertThat(view.segment().toArray(JAVA_BYTE)).isEqualTo(new byte[(int) bytes]);
        assertThat(block.get().byteSize()).isEqualTo(bytes);
        assertThat(block.get()).hasToString("Block[byteSize=" + bytes + "]");
        assertThat(view.segment().address() % 16).isZero();
        assertThat(heap.usedBytes()).isEqualTo(bytes);
        view.segment().fill((byte) -1);
      }
    }
    assertThat(heap.peakBytes()).isEqualTo(bytes);
  }

  @Test
  void theAllocatorGetsItsMemoryBack() {
    LongStream addresses =
        LongStream.range(0, 10_000)
            .map(_ -> {
              try (Strong<Block> block = heap.allocate(64)) {
                return block.get().address();
              }
            });

    assertThat(addresses.distinct().count()).isLessThan(10_000);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 8, 32, 4096, 1 << 21})
  void anyAlignmentIsKeptAndNotCharged(long alignment) {
    try (Strong<Block> direct = heap.allocate(24, alignment);
        Strong<Block> laidOut = heap.allocate(JAVA_INT.withByteAlignment(alignment))) {
      assertThat(direct.get().address() % alignment).isZero();
      assertThat(laidOut.get().address() % alignment).isZero();
      assertThat(heap.usedBytes()).isEqualTo(28);
    }
  }

  @Test
  void badRequestsAreNamedAndChargeNothing() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> heap.allocate(-1))
        .withMessageContaining("bytes=-1");
    for (long alignment : new long[] {0, 3, -8, Long.MIN_VALUE}) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> heap.allocate(8, alignment))
          .withMessageContaining("alignment=" + alignment);
    }
    assertThatIllegalArgumentException().isThrownBy(() -> OffHeap.withLimit(-1));
    assertThatNullPointerException().isThrownBy(() -> heap.allocate(null)).withMessage("layout");
    assertThatNullPointerException()
        .isThrownBy(() -> heap.allocate(JAVA_INT, null))
        .withMessage("deinit");
    assertThat(heap.peakBytes()).isZero();
  }

  @Test
  void aFailedMallocChargesNothing() {
    OffHeap unlimited = OffHeap.unlimited();
    for (long[] request :
        new long[][] {
          {1L << 60, 16}, {Long.MAX_VALUE, 16}, {Long.MAX_VALUE, 1L << 62}, {0, 1L << 62}
        }) {
      assertThatExceptionOfType(OutOfMemoryError.class)
          .isThrownBy(() -> unlimited.allocate(request[0], request[1]))
          .withMessageContaining("malloc failed (bytes=" + request[0]);
    }
    assertThat(unlimited.peakBytes()).isZero();
  }

  @Test
  void theLimitIsExact() {
    try (Strong<Block> _ = heap.allocate((1 << 20) - 1);
        Strong<Block> _ = heap.allocate(1);
        Strong<Block> _ = heap.allocate(0)) {
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> heap.allocate(1))
          .withMessageContaining("requested=1, used=1048576, limit=1048576");
      assertThatExceptionOfType(OffHeapLimitException.class)
          .isThrownBy(() -> heap.allocate(Long.MAX_VALUE));
    }
    assertThat(heap.peakBytes()).isEqualTo(1 << 20);
  }

  @Test
  void threadsThatAllocatePastTheLimitFillItAndNoMore() {
    var allRefused = new CyclicBarrier(4);
    Callable<Integer> greedy =
        () -> {
          try (Scope blocks = Scope.open()) {
            for (int granted = 0; ; granted++) {
              try {
                blocks.own(heap.allocate(1024));
              } catch (OffHeapLimitException e) {
                allRefused.await();
                return granted;
              }
            }
          }
        };

    List<Future<Integer>> threads = Stream.generate(() -> start(greedy)).limit(4).toList();

    assertThat(threads.stream().mapToInt(Threads::join).sum()).isEqualTo(1024);
    assertThat(heap.peakBytes()).isEqualTo(1 << 20);
  }

  @Test
  void theDeinitComesAtTheLastStrongCloseAndTheFreeAtTheLastUnowned() {
    var seen = new AtomicLong();
    var lent = new AtomicReference<MemorySegment>();
    Strong<Block> block =
        heap.allocate(
            JAVA_LONG,
            segment -> {
              seen.set(segment.get(JAVA_LONG, 0));
              lent.set(segment);
            });
    try (Weak<Block> weak = block.weak();
        Unowned<Block> unowned = block.unowned()) {
      try (block;
          View view = View.confined(block)) {
        block.close();
        view.segment().set(JAVA_LONG, 0, 42);
      }
      assertThat(seen).hasValue(42);
      assertThatIllegalStateException().isThrownBy(() -> lent.get().get(JAVA_LONG, 0));
      assertThat(heap.usedBytes()).isEqualTo(8);

      unowned.close();

      assertThat(heap.usedBytes()).isZero();
      assertThat(weak.load()).isNull();
    }
  }

  @Test
  void aDeinitThatThrowsStillFrees() {
    var failure = new IOException();
    Strong<Block> block =
        heap.allocate(
            JAVA_LONG,
            _ -> {
              throw failure;
            });

    assertThatThrownBy(block::close).hasCause(failure);
  }

  @Test
  void aSliceKeepsTheWholeAliveAndSeesOnlyItsPart() {
    try (Strong<Block> whole = heap.allocate(64);
        Strong<Block> half = Block.slice(whole, 32, 32);
        Strong<Block> word = Block.slice(half, 8, 4)) {
      try (View view = View.confined(whole)) {
        view.segment().set(JAVA_INT, 40, 7);
      }
      for (long[] range : new long[][] {{-1, 1}, {1, -1}, {32, 1}, {1, Long.MAX_VALUE}}) {
        assertThatThrownBy(() -> Block.slice(half, range[0], range[1]))
            .isInstanceOf(IndexOutOfBoundsException.class);
      }
      Block.slice(half, 32, 0).close();
      whole.close();
      half.close();

      try (View view = View.confined(word)) {
        assertThat(view.segment().toArray(JAVA_INT)).containsExactly(7);
      }
      assertThat(heap.usedBytes()).isEqualTo(64);
    }
  }

  @Test
  @SuppressWarnings("MustBeClosedChecker")
  void adoptedMemoryIsChargedAndFreedOnce() {
    Arena arena = Arena.ofShared();
    MemorySegment memory = arena.allocateFrom(JAVA_INT, 1, 2).asReadOnly();
    try (Strong<Block> block = heap.adopt(memory, _ -> arena.close());
        View view = View.confined(block)) {
      assertThat(view.segment().toArray(JAVA_INT)).containsExactly(1, 2);
      assertThat(view.segment().isReadOnly()).isTrue();
      assertThat(heap.usedBytes()).isEqualTo(8);
      assertThatThrownBy(view::force).isInstanceOf(UnsupportedOperationException.class);
    }
    assertThat(memory.scope().isAlive()).isFalse();
  }

  @Test
  void whatCannotBeAdoptedIsFreedAndNotCharged() {
    List<MemorySegment> freed = new ArrayList<>();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment bare = MemorySegment.ofAddress(arena.allocate(8).address());
      Map<MemorySegment, String> refused =
          Map.of(
              bare,
              "without a size",
              MemorySegment.NULL,
              "null pointer",
              MemorySegment.ofArray(new byte[8]),
              "heap segment",
              arena.allocate(2 << 20),
              "too small");

      refused.forEach((memory, why) ->
          assertThatThrownBy(() -> heap.adopt(memory, freed::add)).hasMessageContaining(why));

      assertThat(freed).containsExactlyInAnyOrderElementsOf(refused.keySet());
      assertThat(heap.peakBytes()).isZero();
    }
  }

  @Test
  void adoptedMemoryThatHasGoneIsNeitherViewedNorFreedAgain() {
    var frees = new AtomicInteger();
    MemorySegment memory;
    Strong<Block> block;
    try (Arena arena = Arena.ofConfined()) {
      memory = arena.allocate(8);
      block = heap.adopt(memory, _ -> {});
    }
    try (block) {
      assertThatIllegalStateException()
          .isThrownBy(() -> View.confined(block))
          .withMessageContaining("arena");
    }
    assertThatIllegalArgumentException()
        .isThrownBy(() -> heap.adopt(memory, _ -> frees.incrementAndGet()));
    assertThat(frees).hasValue(0);
  }

  @Test
  void deniedAccessNamesTheFlagAtEveryAttemptAndTheCoreNeedsNone() throws Exception {
    // Before JDK 24, access is denied by granting it to another module.
    String deny =
        Runtime.version().feature() < 24
            ? "--enable-native-access=java.logging"
            : "--illegal-native-access=deny";

    String output = ChildProcess.java(List.of(deny), Denied.class);

    assertThat(output.lines())
        .containsExactly("core works", "refused 14 times, charged 0, freed 2");
  }

  static final class Denied {
    public static void main(String[] args) throws Exception {
      Strong.of("core works", System.out::println).close();
      OffHeap heap = OffHeap.unlimited();
      var freed = new AtomicInteger();
      List<Callable<?>> attempts =
          List.of(
              () -> heap.allocate(8),
              () -> heap.map(Path.of("pom.xml"), FileChannel.MapMode.READ_ONLY),
              () -> heap.adopt(Arena.ofAuto().allocate(8), _ -> freed.incrementAndGet()),
              NativeStack::open,
              () -> NativeRef.export(Strong.immortal("")),
              NativeRef::retainFunction,
              NativeRef::releaseFunction);
      int refusals = 0;
      for (int i = 0; i < 2 * attempts.size(); i++) {
        try {
          attempts.get(i % attempts.size()).call();
        } catch (IllegalCallerException e) {
          refusals += e.getMessage().contains("--enable-native-access=ALL-UNNAMED") ? 1 : 0;
        }
      }
      System.out.println(
          "refused " + refusals + " times, charged " + heap.peakBytes() + ", freed " + freed);
    }
  }

  @Test
  void aRequestThatTheBudgetAllowsAndMallocRefusesIsRefunded() {
    OffHeap vast = OffHeap.withLimit(1L << 61);

    assertThatThrownBy(() -> vast.allocate(1L << 60)).isInstanceOf(OutOfMemoryError.class);
    assertThatThrownBy(() -> vast.allocate(1L << 60, Duration.ZERO))
        .isInstanceOf(OutOfMemoryError.class);
    assertThat(vast.allocateWhenAvailable(1L << 60, Runnable::run).exceptionNow())
        .isInstanceOf(OutOfMemoryError.class);

    assertThat(vast.usedBytes()).isZero();
  }

  @Test
  void aRefusedAdoptionKeepsTheFailureOfItsFree() {
    var failure = new IllegalStateException();

    assertThatThrownBy(() ->
            OffHeap.withLimit(1)
                .adopt(
                    Arena.ofAuto().allocate(8),
                    _ -> {
                      throw failure;
                    }))
        .isInstanceOf(OffHeapLimitException.class)
        .hasSuppressedException(failure);
  }

  @Test
  void aBlockIsDeadOnceItsOnlyHandleHasClosed() {
    Strong<Block> only = OffHeap.unlimited().allocate(8);

    only.close();

    assertThat(only.counts().state()).isEqualTo(RefCounts.State.DEAD);
  }
}
