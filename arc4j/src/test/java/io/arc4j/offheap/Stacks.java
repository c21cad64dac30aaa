package io.arc4j.offheap;

import io.arc4j.Privates;
import java.util.List;

final class Stacks {
  private Stacks() {}

  /** Returns how much memory a stack holds from the system. */
  static long reservedBytes(NativeStack stack) {
    var slabs = (List<?>) Privates.field(Privates.field(stack, "slabs"), "slabs");
    return slabs.stream()
        .mapToLong(
            slab -> (long) Privates.field(slab, "end") - (long) Privates.field(slab, "start"))
        .sum();
  }
}
