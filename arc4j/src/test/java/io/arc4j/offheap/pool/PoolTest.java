package io.arc4j.offheap.pool;

import static io.arc4j.Threads.onAnotherThread;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The pool on bare addresses, with each size of page and both kinds of system. */
class PoolTest {
  private static final long MIB = 1 << 20;

  private final FakeSystem system = new FakeSystem(4096, /* unmapsParts= */ true);

  private static List<Extent> fill(Pool pool, long bytes) {
    List<Extent> all = new ArrayList<>();
    for (Extent extent = pool.take(bytes, 16); extent != null; extent = pool.take(bytes, 16)) {
      all.add(extent);
    }
    return all;
  }

  @ParameterizedTest
  @CsvSource({"4096, true", "16384, true", "65536, true", "4096, false"})
  void eachSizeInTurnFillsSevenTenthsOfTheLimit(int pageBytes, boolean unmapsParts) {
    long limit = 16 * MIB;
    var pages = new FakeSystem(pageBytes, unmapsParts);
    var pool = new Pool(pages, limit, this);
    // The worst sizes are those just past a class, or past a whole number of pages.
    for (int step = Scale.stepOf(256); Scale.sizeOf(step) <= limit / 16; step++) {
      for (long bytes : new long[] {Scale.sizeOf(step), Scale.sizeOf(step) + 1}) {
        List<Extent> all = fill(pool, bytes);

        assertThat(all.size() * bytes).as("%s B", bytes).isGreaterThanOrEqualTo(limit * 7 / 10);
        assertThat(pages.mappedBytes).isEqualTo(pool.reserved()).isLessThanOrEqualTo(limit);
        all.forEach(Extent::giveBack);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"4096, true, 1", "16384, true, 2", "65536, true, 3", "4096, false, 4"})
  void extentsAndTheirHeadersAreMappedAlignedAndApart(int pageBytes, boolean parts, long seed) {
    record Taken(Extent extent, long end) {}
    var random = new Random(seed);
    var pages = new FakeSystem(pageBytes, parts);
    var pool = new Pool(pages, 24 * MIB, this);
    var live = new TreeMap<Long, Taken>();
    List<Long> starts = new ArrayList<>();
    for (int i = 0; i < 50_000; i++) {
      if (random.nextInt(1000) == 0) {
        pool.trim();
      } else if (starts.isEmpty() || random.nextInt(100) < (i / 5000 % 2 == 0 ? 60 : 40)) {
        long bytes = random.nextLong(1L << random.nextInt(22));
        long alignment = random.nextInt(4) == 0 ? 1L << random.nextInt(18) : 16;
        Extent extent = pool.take(bytes, alignment);
        if (extent != null) {
          long start = extent.address - Extent.HEADER_BYTES;
          var before = live.lowerEntry(extent.address + bytes);
          assertThat(before == null || before.getValue().end <= start).isTrue();
          assertThat(extent.address % alignment).isZero();
          live.put(start, new Taken(extent, extent.address + bytes));
          starts.add(start);
        }
      } else {
        Collections.swap(starts, random.nextInt(starts.size()), starts.size() - 1);
        long start = starts.removeLast();
        assertThat(pages.contains(start, live.get(start).end - start)).isTrue();
        live.remove(start).extent.giveBack();
      }
      assertThat(pages.mappedBytes).isEqualTo(pool.reserved()).isLessThanOrEqualTo(24 * MIB);
    }
    live.values().forEach(taken -> taken.extent.giveBack());
    pool.trim();
    assertThat(pages.mappedBytes).isZero();
  }

  @Test
  void whatCouldFitDoesFitInAnEmptyPoolOfAnySize() {
    for (long limit : new long[] {0, 4095, 4096, 10_000, 65_536, 70_000, MIB}) {
      var pool = new Pool(system, limit, this);
      for (long bytes = 0; bytes < 2 * MIB; bytes += 1 + bytes / 9) {
        Extent extent = pool.take(bytes, 16);

        assertThat(extent != null).as("%s in %s", bytes, limit).isEqualTo(pool.couldFit(bytes, 16));
        assertThat(extent != null || bytes > limit * 3 / 4 - 4096).isTrue();
        if (extent != null) {
          extent.giveBack();
        }
      }
      assertThat(pool.take(Long.MAX_VALUE, 1L << 62)).isNull();
    }
  }

  @Test
  void freePagesAreJoinedAndUsedForAnotherSizeWithNoCallToTheSystem() {
    var pool = new Pool(system, 64 * MIB, this);
    pool.take(8 * MIB, 16).giveBack();
    List<Extent> parts = new ArrayList<>();
    for (int i = 0; i < 30; i++) {
      parts.add(pool.take(100_000 + 5000 * i, 16));
    }
    Collections.shuffle(parts, new Random(1));
    parts.forEach(Extent::giveBack);

    assertThat(pool.take(8 * MIB, 16).isZeroed()).isFalse();
    assertThat(system.maps).isOne();
  }

  @Test
  void itKeepsNoMoreFreeThanItHasInUse() {
    var pool = new Pool(system, 400 * MIB, this);
    List<Extent> all = fill(pool, MIB);

    all.subList(50, all.size()).forEach(Extent::giveBack);

    assertThat(pool.reserved()).isBetween(50 * MIB, 101 * MIB);
  }

  @Test
  void aRefusalThatTrimmingCouldNotAvoidKeepsTheFreePages() {
    var pool = new Pool(system, 16 * MIB, this);
    Extent held = pool.take(10 * MIB, 16);
    pool.take(MIB, 16).giveBack();
    long reserved = pool.reserved();

    assertThat(pool.take(10 * MIB, 16)).isNull();

    assertThat(pool.reserved()).isEqualTo(reserved);
    held.giveBack();
  }

  @Test
  void aSystemThatRefusesChangesNothing() {
    var pool = new Pool(system, 64 * MIB, this);
    pool.take(MIB, 16).giveBack();
    long reserved = pool.reserved();
    system.refuses = true;

    assertThatExceptionOfType(OutOfMemoryError.class).isThrownBy(() -> pool.take(2 * MIB, 16));
    pool.trim();

    assertThat(pool.reserved()).isEqualTo(reserved);
    system.refuses = false;
    pool.trim();
    assertThat(system.mappedBytes).isZero();
  }

  @Test
  @Timeout(value = 2, unit = MINUTES)
  @SuppressWarnings("ReachabilityFenceUsage") // Nothing before it is expected to throw.
  void anUnreachablePoolGivesBackAllButWhatWasLeaked() {
    var leaked = new Extent[1];
    onAnotherThread(() -> {
      var owner = new Object();
      var pool = new Pool(system, 64 * MIB, owner);
      pool.take(256, 16).giveBack();
      pool.trim(); // Which cancels the cleaning, until there is something to clean again.
      leaked[0] = pool.take(MIB - 64, 16);
      pool.take(256, 16).giveBack();
      Reference.reachabilityFence(owner);
    });

    while (system.mappedBytes > MIB && !Thread.currentThread().isInterrupted()) {
      System.gc();
    }

    assertThat(system.contains(leaked[0].address, MIB - 64)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(longs = {256, MIB})
  @Timeout(value = 2, unit = MINUTES)
  @SuppressWarnings("ReachabilityFenceUsage") // Nothing before it is expected to throw.
  void aPoolThatServedOnlyOneSizeIsCleanedToo(long bytes) {
    onAnotherThread(() -> {
      var owner = new Object();
      new Pool(system, 64 * MIB, owner).take(bytes, 16).giveBack();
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

    assertThat(pool.couldFit(MIB - 64, 16)).isTrue();
    assertThat(pool.couldFit(MIB - 63, 16)).isFalse();
  }

  @Test
  void freshPagesNeedNoZeroing() {
    var pool = new Pool(system, 64 * MIB, this);

    assertThat(pool.take(MIB, 16).isZeroed()).isTrue();
    assertThat(pool.take(MIB, 4096).isZeroed()).isTrue();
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

  @Test
  void smallBlocksThatComeBackShrinkItToo() {
    var pool = new Pool(system, 100 * MIB, this);

    fill(pool, 16 << 10).forEach(Extent::giveBack);

    assertThat(pool.reserved()).isLessThan(40 * MIB);
  }

  @Test
  void aRunThatIsUnmappedPartsItsNeighboursAndTheShrinkStopsAtItsTarget() {
    var heap = new PageHeap(system, 64 * MIB);
    List<Run> runs = Stream.generate(() -> heap.take(64 << 10)).limit(4).toList();
    heap.give(runs.get(3));
    heap.give(runs.get(1));

    heap.shrinkFreeTo(64 << 10);

    assertThat(heap.reserved()).isEqualTo(3 * (64 << 10));
    assertThat(runs.get(0).above).isNull();
    assertThat(runs.get(2).below).isNull();
    heap.shrinkFreeTo(0);
    assertThat(heap.reserved()).isEqualTo(2 * (64 << 10));
  }
}
