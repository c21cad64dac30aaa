package io.arc4j.offheap.pool;

import io.arc4j.offheap.pool.Slab.Slot;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The slabs of every class. One that is empty goes back to the heap. The pool's lock guards it. */
final class Slabs {
  private final PageHeap heap;
  private final int pageBytes;
  private final Function<Slab, Slot> newSlot;

  // For each class, the slabs that are neither full nor empty.
  private final List<Chain<Slab>> partial;

  Slabs(PageHeap heap, int pageBytes, int classes, Function<Slab, Slot> newSlot) {
    this.heap = heap;
    this.pageBytes = pageBytes;
    this.newSlot = newSlot;
    this.partial = Stream.generate(Chain<Slab>::new).limit(classes).toList();
  }

  /** Returns null if there is no room even for a slab of one slot. */
  @Nullable Slot take(SizeClass size) {
    Slot slot = takeSpare(size);
    return slot == null ? takeFromNewSlab(size) : slot;
  }

  /** Returns a slot only if that needs no new slab. */
  @Nullable Slot takeSpare(SizeClass size) {
    Slab slab = partial.get(size.index()).first;
    return slab == null ? null : takeFrom(slab);
  }

  void give(Slot slot) {
    Slab slab = slot.slab;
    if (slab.isFull()) {
      partial.get(slab.size.index()).addFirst(slab);
    }
    slab.give(slot);
    if (slab.isEmpty()) {
      partial.get(slab.size.index()).remove(slab);
      slab.unlinkSlots();
      heap.give(slab.run);
    }
  }

  private Slot takeFrom(Slab slab) {
    Slot used = slab.takeUsed();
    Slot slot = used == null ? slab.takeNew(newSlot.apply(slab)) : used;
    if (slab.isFull()) {
      partial.get(slab.size.index()).remove(slab);
    }
    return slot;
  }

  private @Nullable Slot takeFromNewSlab(SizeClass size) {
    Run usual = heap.take(size.slabBytes());
    Run run = usual == null ? heap.take(Extent.alignUp(size.slotBytes(), pageBytes)) : usual;
    if (run == null) {
      return null;
    }
    Slab slab;
    Slot slot;
    try {
      slab = new Slab(size, run);
      slot = slab.takeNew(newSlot.apply(slab));
    } catch (OutOfMemoryError noRoom) {
      heap.give(run);
      throw noRoom;
    }
    if (!slab.isFull()) {
      partial.get(size.index()).addFirst(slab);
    }
    return slot;
  }
}
