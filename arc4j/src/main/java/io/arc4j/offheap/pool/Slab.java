package io.arc4j.offheap.pool;

import org.jspecify.annotations.Nullable;

/**
 * A run that is cut into slots of one size. The pool's lock guards it. What is free is recorded on
 * the Java heap, so the slots themselves never hold anything but what their users wrote.
 */
final class Slab extends Chain.Link<Slab> {
  /** One slot. The same object stands for it in each of its uses. */
  abstract static class Slot extends Extent {

    final Slab slab;
    @Nullable Slot nextFree;

    Slot(Slab slab) {
      super(slab.nextNewAddress());
      this.slab = slab;
    }
  }

  final SizeClass size;
  final Run run;

  private final int capacity;
  private int made;
  private int taken;
  private @Nullable Slot free;

  Slab(SizeClass size, Run run) {
    this.size = size;
    this.run = run;
    this.capacity = (int) (run.bytes / size.slotBytes());
  }

  boolean isFull() {
    return taken == capacity;
  }

  boolean isEmpty() {
    return taken == 0;
  }

  /** Takes a slot that has come back, if there is one. */
  @Nullable Slot takeUsed() {
    Slot slot = free;
    if (slot != null) {
      free = slot.nextFree;
      slot.nextFree = null;
      taken++;
    }
    return slot;
  }

  /** Takes a slot that has just been made for this slab. */
  Slot takeNew(Slot slot) {
    made++;
    taken++;
    return slot;
  }

  void give(Slot slot) {
    slot.nextFree = free;
    free = slot;
    taken--;
  }

  /** A cache may still point at a slot of an empty slab, and must not keep all of them by it. */
  void unlinkSlots() {
    for (Slot slot = free; slot != null; slot = free) {
      free = slot.nextFree;
      slot.nextFree = null;
    }
  }

  private long nextNewAddress() {
    return run.start + (long) made * size.slotBytes() + size.headerBytes();
  }
}
