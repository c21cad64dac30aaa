package io.arc4j.offheap.pool;

import static io.arc4j.Threads.onAnotherThread;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool on bare addresses, with each size of page and both kinds of system. */
class PoolTest {
  private static final long MIB = 1 << 20;

  private final FakeSystem system = new FakeSystem(4096, /* releasesParts= */ true);

  static Chunk take(Pool pool, long bytes) {
    return pool.take(Shape.of(bytes, 16));
  }

  static List<Chunk> fill(Pool pool, long bytes, long alignment) {
    Shape shape = Shape.of(bytes, alignment);
    return Stream.generate(() -> pool.take(shape))
        .takeWhile(Objects::nonNull)
        .collect(Collectors.toCollection(ArrayList::new));
  }

  @ParameterizedTest
  @CsvSource({"4096, true", "16384, true", "65536, true", "16, false"})
  void eachSizeAndAlignmentInTurnFillsSevenTenthsOfTheLimit(int pageBytes, boolean releasesParts) {
    long limit = 16 * MIB;
    var pool = new Pool(new FakeSystem(pageBytes, releasesParts), limit, this);
    var sizes = new Scale(2);
    for (int step = sizes.stepOf(256); sizes.sizeOf(step) <= limit / 16; step++) {
      long size = sizes.sizeOf(step);
      // Where a region is resident as a whole, aligning its first chunk costs real memory.
      long most = releasesParts ? size : Math.min(size, 64 << 10);
      for (long alignment = 1; alignment <= most; alignment *= alignment < 32 ? 32 : 2) {
        // The worst sizes are those just past a shape's.
        for (long bytes : new long[] {size, size + alignment}) {
          if (bytes % alignment == 0 && bytes <= limit / 16) {
            List<Chunk> all = fill(pool, bytes, alignment);
            assertThat(all.size() * bytes)
                .as("%s B, aligned to %s", bytes, alignment)
                .isGreaterThanOrEqualTo(limit * 7 / 10);
            assertThat(pool.reserved()).isLessThanOrEqualTo(limit);
            all.forEach(pool::give);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"4096, true", "16, false"})
  void whatCouldFitDoesFitInAnEmptyPoolOfAnySize(int pageBytes, boolean releasesParts) {
    for (long limit : new long[] {0, 4095, 4096, 10_000, 65_536, 70_000, MIB}) {
      var pool = new Pool(new FakeSystem(pageBytes, releasesParts), limit, this);
      for (long bytes = 0; bytes < 2 * MIB; bytes += 1 + bytes / 9) {
        for (long alignment : new long[] {16, 64, 512, 65_536}) {
          Shape shape = Shape.of(bytes, alignment);
          Chunk chunk = pool.take(shape);
          assertThat(chunk != null)
              .as("%s in %s", shape, limit)
              .isEqualTo(pool.couldFit(shape, limit));
          assertThat(chunk != null || bytes + alignment > limit * 3 / 4 - 8192).isTrue();
          if (chunk != null) {
            pool.give(chunk);
          }
        }
      }
      assertThat(pool.take(Shape.of(Long.MAX_VALUE, 1L << 62))).isNull();
    }
  }

  @Test
  void eachRequestGetsAShapeThatHoldsItAndWastesLittle() {
    for (long alignment = 1; alignment <= 1 << 17; alignment *= 2) {
      for (long bytes = 1; bytes < 200_000; bytes += 1 + bytes / 50) {
        Shape shape = Shape.of(bytes, alignment);
        for (long start = 0; start < 4 * shape.startAlignment(); start += shape.startAlignment()) {
          long address = shape.addressIn(start);
          assertThat(address % alignment).isZero();
          assertThat(address - start).isGreaterThanOrEqualTo(alignment <= 64 ? 16 : 0);
          assertThat(address + bytes).isLessThanOrEqualTo(start + shape.span());
        }
        assertThat(shape.span())
            .isLessThanOrEqualTo(bytes * 5 / 4 + Math.clamp(alignment, 80, 4096));
      }
    }
  }

  @Test
  void freeChunksAreJoinedAndUsedForAnotherSizeWithNoCallToTheSystem() {
    var pool = new Pool(system, 64 * MIB, this);
    pool.give(take(pool, 8 * MIB));
    List<Chunk> parts = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      parts.add(take(pool, 100_000 + 5000 * i));
    }
    Collections.shuffle(parts, new Random(1));
    parts.forEach(pool::give);

    assertThat(take(pool, 8 * MIB).dirtyBytes(8 * MIB)).isEqualTo(8 * MIB);
    assertThat(system.calls).isOne();
  }

  @Test
  void itKeepsNoMoreFreeThanItHasInUse() {
    var pool = new Pool(system, 400 * MIB, this);
    List<Chunk> all = fill(pool, MIB, 16);

    all.subList(50, all.size()).forEach(pool::give);

    assertThat(pool.reserved()).isBetween(90 * MIB, 101 * MIB);
    assertThat(system.calls).as("most frees call nothing").isLessThan(all.size() / 4);
  }

  @Test
  void smallBlocksThatComeBackShrinkItToo() {
    var pool = new Pool(system, 100 * MIB, this);

    fill(pool, 16 << 10, 16).forEach(pool::give);

    assertThat(pool.reserved()).isLessThan(40 * MIB);
  }

  @Test
  void aRefusalThatTrimmingCouldNotAvoidKeepsTheFreePages() {
    var pool = new Pool(system, 16 * MIB, this);
    Chunk held = take(pool, 10 * MIB);
    pool.give(take(pool, MIB));
    long reserved = pool.reserved();

    assertThat(take(pool, 10 * MIB)).isNull();

    assertThat(pool.reserved()).isEqualTo(reserved);
    pool.give(held);
  }

  @Test
  void aFullPoolTradesItsHolesOnlyForALargeRequestOrWhenMuchIsFree() {
    var pool = new Pool(system, 256 * MIB, this);
    List<Chunk> all = fill(pool, 100_000, 16);
    for (int i = 0; i < 200; i += 2) {
      pool.give(all.get(i));
    }

    assertThat(take(pool, 200_000)).isNull();
    assertThat(pool.isFragmentedFor(Shape.of(200_000, 16))).isTrue();
    assertThat(take(pool, 2 * MIB)).as("20 times the usual size").isNotNull();
    for (int i = 200; i < 900; i += 2) {
      pool.give(all.get(i));
    }
    assertThat(take(pool, 200_000)).isNotNull();
  }

  @Test
  void aHoleThatFitsIsFoundBehindManyThatAreALittleTooSmall() {
    var pool = new Pool(system, 512 * MIB, this);
    List<Chunk> holes = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      holes.add(take(pool, i == 0 ? 100_016 : 100_000));
      assertThat(take(pool, 70_000)).isNotNull();
    }
    fill(pool, 70_000, 16);
    long address = holes.getFirst().address();
    holes.forEach(pool::give);

    assertThat(take(pool, 100_016).address()).isEqualTo(address);
  }

  @Test
  void aSystemThatRefusesChangesNothing() {
    var pool = new Pool(system, 64 * MIB, this);
    pool.give(take(pool, MIB));
    long reserved = pool.reserved();
    system.refuses = true;

    assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(() -> take(pool, 20 * MIB));
    pool.trim();
    assertThat(pool.reserved()).isEqualTo(reserved);

    system.refuses = false;
    pool.trim();
    assertThat(system.mappedBytes).isZero();
  }

  @Test
  void aSystemThatRefusesLargeMappingsStillFillsThePool() {
    system.largestMapping = 5 * MIB;

    assertThat(fill(new Pool(system, 256 * MIB, this), 100_000, 16)).hasSizeGreaterThan(2600);
  }

  @Test
  void aLowerLimitTakesEffectAsChunksComeBack() {
    var pool = new Pool(system, 16 * MIB, this);
    List<Chunk> all = fill(pool, 4000, 16);
    pool.give(all.removeLast());

    pool.setLimit(4 * MIB);
    while (all.size() * all.getFirst().span() > 4 * MIB) {
      assertThat(take(pool, 4000)).isNull();
      pool.give(all.removeLast());
    }

    assertThat(pool.reserved()).isLessThanOrEqualTo(4 * MIB);
    pool.setLimit(8 * MIB);
    assertThat(fill(pool, 4000, 16)).hasSameSizeAs(all);
  }

  @Test
  @Timeout(value = 2, unit = MINUTES)
  @SuppressWarnings("ReachabilityFenceUsage") // Nothing before it is expected to throw.
  void anUnreachablePoolGivesBackAllButWhatWasLeaked() {
    onAnotherThread(() -> {
      var owner = new Object();
      var pool = new Pool(system, 64 * MIB, owner);
      pool.give(take(pool, 256));
      pool.trim(); // Which cancels the cleaning, until there is something to clean again.
      system.touch(take(pool, MIB - 64));
      pool.give(system.touch(take(pool, 256)));
      Reference.reachabilityFence(owner);
    });

    while (system.residentBytes() > MIB && !Thread.currentThread().isInterrupted()) {
      System.gc();
    }

    assertThat(system.residentBytes()).isEqualTo(MIB);
  }

  @ParameterizedTest
  @ValueSource(longs = {256, MIB})
  @Timeout(value = 2, unit = MINUTES)
  @SuppressWarnings("ReachabilityFenceUsage") // Nothing before it is expected to throw.
  void aPoolThatServedOnlyOneSizeIsCleanedToo(long bytes) {
    onAnotherThread(() -> {
      var owner = new Object();
      var pool = new Pool(system, 64 * MIB, owner);
      pool.give(take(pool, bytes));
      Reference.reachabilityFence(owner);
    });

    while (system.mappedBytes > 0 && !Thread.currentThread().isInterrupted()) {
      System.gc();
    }

    assertThat(system.mappedBytes).isZero();
  }

  @Test
  void theLargestRequestLeavesRoomForItsHeader() {
    var pool = new Pool(system, MIB, this);

    assertThat(pool.couldFit(Shape.of(MIB - 64, 16), MIB)).isTrue();
    assertThat(pool.couldFit(Shape.of(MIB - 63, 16), MIB)).isFalse();
    assertThat(pool.couldFit(Shape.of(MIB, 4096), MIB)).isTrue();
  }

  @Test
  void onlyThePartOfAChunkThatHasBeenUsedNeedsZeroing() {
    var pool = new Pool(system, 64 * MIB, this);
    Chunk first = take(pool, 100_000);
    assertThat(first.dirtyBytes(100_000)).isZero();
    pool.give(first);

    assertThat(take(pool, MIB).dirtyBytes(MIB)).isEqualTo(100_000);
  }

  @Test
  void aChargeCountsOnceAndMakesThePoolLargeOnlyPast32MiB() {
    var pool = new Pool(system, 64 * MIB, this);

    assertThat(pool.tryCharge(32 * MIB)).isTrue();
    assertThat(pool.isLarge()).isFalse();
    assertThat(pool.tryCharge(1)).isTrue();

    assertThat(pool.isLarge()).isTrue();
    assertThat(pool.reserved()).isEqualTo(32 * MIB + 1);
  }
}
