package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.offheap.pool.Chunk;
import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Pool;
import io.arc4j.offheap.pool.Shape;
import io.arc4j.offheap.pool.SystemMemory;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random requests on real memory, from each kind of system, against a map of what is taken. Sizes
 * drift up and down, load comes in spikes, and a few chunks survive to the end.
 */
@EnabledOnOs(OS.LINUX) // Where all three kinds work.
class PoolModelTest {
  private static final long LIMIT = 8 << 20;

  private record Taken(Chunk chunk, MemorySegment bytes, byte mark) {}

  private final TreeMap<Long, Long> ends = new TreeMap<>();
  private final List<Taken> live = new ArrayList<>();
  private final List<Taken> survivors = new ArrayList<>();
  private Pool pool;
  private long limit = LIMIT;
  private long footprints;

  @ParameterizedTest
  @CsvSource({"madvise, 1", "madvise, 2", "madvise, 3", "mmap, 4", "calloc, 5", "calloc, 6"})
  void chunksAreAlignedApartAndZeroWhereTheySayAndKeepTheirContents(String system, long seed) {
    NativeStartup.ensure();
    pool = new Pool(systemFor(system), LIMIT, this);
    var random = new Random(seed);
    for (int phase = 0; phase < 24; phase++) {
      int typicalBits = 4 + Math.abs(phase % 12 - 6) * 2;
      int percentTaking = random.nextInt(3) == 0 ? 90 : 40;
      for (int i = 0; i < 1000; i++) {
        long before = pool.reserved();
        step(random, typicalBits, percentTaking);
        assertThat(pool.reserved()).isBetween(footprints, Math.max(limit, before));
      }
    }
    live.forEach(this::give);
    survivors.forEach(this::give);
    pool.trim();
    assertThat(pool.reserved()).isZero();
  }

  private static SystemMemory systemFor(String name) {
    return switch (name) {
      case "madvise" -> new Pages.Linux();
      case "mmap" -> new Pages.Mapped(Pages.Linux.ANONYMOUS);
      default -> new Pages.Calloced();
    };
  }

  private void step(Random random, int typicalBits, int percentTaking) {
    if (random.nextInt(500) == 0) {
      pool.trim();
    } else if (random.nextInt(1000) == 0) {
      limit = random.nextLong(LIMIT / 4, LIMIT);
      pool.setLimit(limit);
    } else if (live.isEmpty() || random.nextInt(100) < percentTaking) {
      long bytes = 1 + random.nextLong(1L << (random.nextInt(50) == 0 ? 20 : typicalBits));
      Taken taken = take(bytes, random.nextInt(4) == 0 ? 1L << random.nextInt(18) : 16, random);
      if (taken != null) {
        (random.nextInt(100) == 0 ? survivors : live).add(taken);
      }
    } else {
      Collections.swap(live, random.nextInt(live.size()), live.size() - 1);
      give(live.removeLast());
    }
  }

  private Taken take(long bytes, long alignment, Random random) {
    Shape shape = Shape.of(bytes, alignment);
    Chunk chunk = pool.take(shape);
    if (chunk == null) {
      return null;
    }
    footprints += chunk.footprint(bytes);
    assertThat(footprints).isLessThanOrEqualTo(limit);
    assertThat(chunk.address() % alignment).isZero();
    assertThat(chunk.hasHeader()).isEqualTo(alignment <= 64);

    long end = chunk.address() + bytes;
    long start = chunk.address() - (chunk.hasHeader() ? Extent.HEADER_BYTES : 0);
    var below = ends.lowerEntry(end);
    assertThat(below == null || below.getValue() <= start).as("apart").isTrue();
    ends.put(start, end);

    assertAll(
        Libc.memory().asSlice(chunk.address(), bytes).asSlice(chunk.dirtyBytes(bytes)), (byte) 0);
    var mark = (byte) random.nextInt(1, 128);
    return new Taken(chunk, Libc.memory().asSlice(start, end - start).fill(mark), mark);
  }

  private void give(Taken taken) {
    assertAll(taken.bytes, taken.mark);
    ends.remove(taken.bytes.address());
    footprints -= taken.chunk.footprint(0);
    pool.give(taken.chunk);
  }

  /** A segment that equals itself moved on by one byte has the same byte throughout. */
  private static void assertAll(MemorySegment bytes, byte expected) {
    if (bytes.byteSize() > 0) {
      assertThat(bytes.get(JAVA_BYTE, 0)).isEqualTo(expected);
      assertThat(bytes.asSlice(0, bytes.byteSize() - 1).mismatch(bytes.asSlice(1))).isEqualTo(-1);
    }
  }
}
