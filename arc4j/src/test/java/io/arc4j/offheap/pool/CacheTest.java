package io.arc4j.offheap.pool;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.offheap.pool.Slab.Slot;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A cache and the slabs behind it. */
class CacheTest {
  private static final long LIMIT = 64 << 20;

  private final SizeClass[] classes = SizeClass.upTo(64 << 10, 4096, LIMIT);
  private final SizeClass size = classes[SizeClass.indexOf(256)];
  private final Cache cache = new Cache(classes);
  private final PageHeap heap = new PageHeap(new FakeSystem(4096, /* unmapsParts= */ true), LIMIT);
  private Runnable onNewSlot = () -> {};
  private final Slabs slabs =
      new Slabs(
          heap,
          4096,
          classes.length,
          slab -> {
            onNewSlot.run();
            return new Slot(slab) {};
          });

  private List<Slot> takeAllCached() {
    return Stream.generate(() -> cache.tryTake(size)).takeWhile(Objects::nonNull).toList();
  }

  private List<Slot> takeFromSlabs(long count) {
    return Stream.generate(() -> slabs.take(size)).limit(count).toList();
  }

  @Test
  void aRefillLeavesItHalfFull() {
    takeFromSlabs(1);

    cache.refill(size, slabs);

    assertThat(takeAllCached()).hasSize(size.cached() / 2).doesNotHaveDuplicates();
  }

  @Test
  void aSpillKeepsTheNewerHalf() {
    List<Slot> given = takeFromSlabs(size.cached());
    assertThat(given).allMatch(slot -> cache.tryGive(slot, size));

    cache.spill(size, slabs);

    assertThat(takeAllCached()).isEqualTo(given.subList(given.size() / 2, given.size()).reversed());
  }

  @Test
  void whileItIsLockedItNeitherGivesNorTakes() {
    List<Slot> slots = takeFromSlabs(2);
    assertThat(cache.tryGive(slots.get(0), size)).isTrue();
    List<Boolean> answers = new ArrayList<>();
    onNewSlot = () -> answers.add(cache.tryTake(size) != null || cache.tryGive(slots.get(1), size));

    cache.refill(size, slabs);

    assertThat(answers).containsOnly(false);
  }

  @Test
  void aFullSlabThatGetsASlotBackGivesItOutAgain() {
    Slot first = takeFromSlabs(size.slabBytes() / size.slotBytes()).getFirst();

    slabs.give(first);

    assertThat(slabs.take(size)).isSameAs(first);
  }

  @Test
  void aStaleSlotOfAnEmptySlabKeepsNoOtherReachable() {
    List<Slot> slots = takeFromSlabs(3);

    slots.forEach(slabs::give);

    assertThat(slots).allMatch(slot -> slot.nextFree == null);
  }

  @Test
  void eachSizeHasTheSmallestClassThatHoldsIt() {
    int smaller = 0;
    for (SizeClass each : classes) {
      int bytes = each.slotBytes() - each.headerBytes();

      assertThat(SizeClass.indexOf(smaller + 1)).isEqualTo(each.index());
      assertThat(SizeClass.indexOf(bytes)).isEqualTo(each.index());
      assertThat(each.headerBytes()).isEqualTo(bytes <= 1024 ? 16 : 64);
      assertThat(each.cached() * each.slotBytes()).isLessThanOrEqualTo(256 << 10);
      smaller = bytes;
    }
  }

  @Test
  void aSmallPoolHasSmallSlabs() {
    assertThat(SizeClass.upTo(64 << 10, 4096, 128 << 10)[0].slabBytes()).isEqualTo(4096);
  }
}
