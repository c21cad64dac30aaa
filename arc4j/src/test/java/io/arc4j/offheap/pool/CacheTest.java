package io.arc4j.offheap.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Caches, and the depot that stands between them and the heap. */
class CacheTest {
  private final Shape shape = Shape.of(256, 16);
  private final int half = shape.cached() / 2;
  private final Heap heap = new Heap(new FakeSystem(4096, /* releasesParts= */ true), 64 << 20);
  private final Depot depot = new Depot(heap);
  private final Cache cache = new Cache();

  private List<Chunk> takeAll(Cache from) {
    return Stream.generate(() -> from.tryTake(shape)).takeWhile(Objects::nonNull).toList();
  }

  private List<Chunk> fill(Shape of) {
    cache.prepare(of);
    List<Chunk> chunks = Stream.generate(() -> heap.take(of)).limit(cache.room(of)).toList();
    assertThat(chunks).allMatch(chunk -> cache.tryGive(chunk, of));
    return chunks;
  }

  @Test
  void aRefillLeavesItHalfFullButTakesNoNewMemory() {
    depot.refill(cache, shape);
    assertThat(heap.reserved()).isZero();
    heap.give(heap.take(shape));

    depot.refill(cache, shape);

    assertThat(takeAll(cache)).hasSize(half).doesNotHaveDuplicates();
  }

  @Test
  void whatOneSpillsAnotherIsRefilledWith() {
    List<Chunk> given = fill(shape);
    var other = new Cache();
    assertThat(cache.tryGive(heap.take(shape), shape)).isFalse();

    depot.spill(cache, shape);
    depot.refill(other, shape);

    assertThat(takeAll(other)).containsExactlyInAnyOrderElementsOf(given.subList(half, 2 * half));
    assertThat(takeAll(cache)).isEqualTo(given.subList(0, half).reversed());
  }

  @Test
  void theDepotKeepsOnlyAFewMebibytes() {
    for (int bytes = 1024; bytes <= 65_536; bytes += bytes / 4) {
      for (int i = 0; i < 20; i++) {
        Shape each = Shape.of(bytes, 16);
        fill(each);
        depot.spill(cache, each);
      }
      cache.drainAll(heap);
      heap.shrinkTo(0);
      assertThat(heap.reserved()).isLessThan(5 << 20);
    }
  }

  @Test
  void whileItIsLockedItNeitherGivesNorTakes() {
    fill(shape);
    Chunk taken = cache.tryTake(shape);

    cache.lock();
    assertThat(cache.tryTake(shape)).isNull();
    assertThat(cache.tryGive(taken, shape)).isFalse();
    cache.unlock();

    assertThat(cache.tryGive(taken, shape)).isTrue();
  }
}
