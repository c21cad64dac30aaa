package io.arc4j.offheap.pool;

import static io.arc4j.offheap.pool.PoolTest.fill;
import static io.arc4j.offheap.pool.PoolTest.take;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Threads;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The loads that wear a pool out over months, each in a second or so. */
class AgeingTest {
  private static final long MIB = 1 << 20;

  private final FakeSystem system = new FakeSystem(4096, /* releasesParts= */ true);
  private final Random random = new Random(1);

  private <T> T removeAny(List<T> list) {
    Collections.swap(list, random.nextInt(list.size()), list.size() - 1);
    return list.removeLast();
  }

  /** Evicts at random until a new entry fits, as a cache does. */
  private Chunk put(Pool pool, List<Chunk> cache, long bytes) {
    Chunk chunk = take(pool, bytes);
    while (chunk == null) {
      pool.give(removeAny(cache));
      chunk = take(pool, bytes);
    }
    cache.add(chunk);
    return chunk;
  }

  @Test
  @Tag("large")
  void aFullCacheOfTwelveGibibytesHasFewMappingsEvenAfterATrim() {
    var pool = new Pool(system, 12L << 30, this);
    List<Chunk> cache = new ArrayList<>();

    for (int i = 0; i < 400_000; i++) {
      put(pool, cache, random.nextInt(64 << 10, 128 << 10));
    }
    assertThat(cache.stream().mapToLong(Chunk::span).sum()).isGreaterThan(11L << 30);
    while (cache.size() > 60_000) {
      pool.give(removeAny(cache));
    }
    pool.trim();

    assertThat(system.regionCount()).isLessThan(40);
  }

  @ParameterizedTest
  @CsvSource({"65536, 131072, 1", "2000, 60000, 1", "1000000, 2000000, 60"})
  void aFullCacheReusesItsPages(int least, int most, int faultsForEachPut) {
    var pool = new Pool(system, 256 * MIB, this);
    List<Chunk> cache = new ArrayList<>();
    for (int i = 0; i < 12_000; i++) {
      system.touch(put(pool, cache, random.nextInt(least, most)));
    }

    system.faults = 0;
    for (int i = 0; i < 4000; i++) {
      system.touch(put(pool, cache, random.nextInt(least, most)));
    }

    assertThat(system.faults).isLessThan(4000L * faultsForEachPut);
    assertThat(system.residentBytes()).isLessThanOrEqualTo(pool.reserved());
    assertThat(cache.stream().mapToLong(Chunk::span).sum()).isGreaterThan(200 * MIB);
  }

  @ParameterizedTest
  @CsvSource({"true, 0", "false, 0", "true, 50", "false, 50"})
  void aCacheWhoseSizesDriftHoldsLittleMoreThanItUses(boolean grows, int hotOneIn) {
    record Entry(Chunk chunk, int bytes) {}
    var pool = new Pool(system, 16 * MIB, this);
    List<Integer> sizes = List.of(200, 300, 450, 700, 1000, 1500, 2200, 3300);
    List<Entry> cold = new ArrayList<>();
    long weight = 0;
    for (int bytes : grows ? sizes : sizes.reversed()) {
      for (long written = 0; written < 4 * MIB; written += bytes) {
        for (weight += bytes; weight > 4 * MIB; ) {
          Entry victim = removeAny(cold);
          pool.give(victim.chunk);
          weight -= victim.bytes;
        }
        var entry = new Entry(system.touch(take(pool, bytes)), bytes);
        if (hotOneIn == 0 || random.nextInt(hotOneIn) != 0) {
          cold.add(entry);
        }
      }
      pool.trim();
      assertThat(pool.reserved()).as("at %s B", bytes).isBetween(system.residentBytes(), 9 * MIB);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "256, 25, 1",
    "256, 25, 16",
    "256, 25, 1000",
    "4096, 4, 1",
    "4096, 4, 32",
    "40000, 4, 1"
  })
  void itRecoversFromASpikeAsItsBlocksAreReplaced(int bytes, int oneIn, int batch) {
    var pool = new Pool(system, 16 * MIB, this);
    List<Chunk> spike = fill(pool, bytes, 16);
    int keep = spike.size() / oneIn;
    var live = new ArrayDeque<Chunk>();
    while (live.size() < keep) {
      live.add(removeAny(spike));
    }
    spike.forEach(pool::give);

    for (long i = 0; i < 100L * keep; i += batch) {
      Stream.generate(live::remove).limit(batch).forEach(pool::give);
      Stream.generate(() -> take(pool, bytes)).limit(batch).forEach(live::add);
    }
    pool.trim();

    assertThat(pool.reserved()).isLessThan(2L * keep * live.getFirst().span());
  }

  @ParameterizedTest
  @ValueSource(longs = {256, 16_384})
  void chunksThatOneThreadFreesServeAnotherWithNoNewMemory(long bytes) {
    var pool = new Pool(system, 1L << 30, this);
    try (var consumer = Threads.Pool.single()) {
      for (int round = 0; round < 200; round++) {
        List<Chunk> batch = Stream.generate(() -> take(pool, bytes)).limit(100).toList();
        CompletableFuture.runAsync(() -> batch.forEach(pool::give), consumer).join();
      }
    }

    assertThat(pool.reserved()).isLessThan(3 * 100 * bytes + MIB / 2);
  }
}
