package io.arc4j.offheap;

import io.arc4j.offheap.pool.Extent;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** A segment that something else made: a mapping, or memory that the user handed over. */
final class Adopted extends Extent {
  final MemorySegment original;

  Adopted(MemorySegment original) {
    super(original.address());
    this.original = original;
  }

  @SuppressWarnings({"restricted", "ReachabilityFenceUsage"})
  MemorySegment lend(long from, long bytes, Arena arena) {
    if (!original.scope().isAlive()) {
      throw new IllegalStateException(
          "The arena of an adopted segment was closed under its Block. Leave that to `free`.");
    }
    // The clean-up keeps the original reachable from the new segment, in case the collector is what
    // frees it. Read-only is set again because JDK 22 loses it.
    MemorySegment lent =
        part(from, bytes).reinterpret(arena, _ -> Reference.reachabilityFence(original));
    return original.isReadOnly() ? lent.asReadOnly() : lent;
  }

  MemorySegment part(long from, long bytes) {
    return original.asSlice(from - address, bytes);
  }
}
