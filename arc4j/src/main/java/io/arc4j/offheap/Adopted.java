package io.arc4j.offheap;

import io.arc4j.offheap.pool.Extent;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;

/** A segment that something else made: a mapping, or memory that the user handed over. */
final class Adopted extends Extent {

  final MemorySegment original;

  // The JDK does not know a reinterpreted segment as mapped, and its buffer's force() then writes
  // nothing. So a mapping of our own is lent as it is: the unmapping kills it. A user's `free` need
  // not kill a user's segment, so that is never lent as it is.
  private final boolean isOwnMapping;

  Adopted(MemorySegment original, boolean isOwnMapping) {
    super(original.address());
    this.original = original;
    this.isOwnMapping = isOwnMapping;
  }

  /** Throws unless a user's segment can become a block. */
  static void check(MemorySegment memory) {
    if (!memory.isNative()) {
      throw new IllegalArgumentException("Cannot adopt a heap segment. Copy it with copyOf().");
    } else if (memory.address() == 0) {
      throw new IllegalArgumentException("Cannot adopt a null pointer. Did its allocation fail?");
    } else if (memory.byteSize() == 0 || memory.byteSize() == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "Cannot adopt a segment without a size (byteSize="
              + memory.byteSize()
              + "). Give it one with reinterpret().");
    }
  }

  @SuppressWarnings({"restricted", "ReachabilityFenceUsage"})
  MemorySegment lend(long from, long bytes, Arena arena) {
    if (!original.scope().isAlive()) {
      throw new IllegalStateException(
          "The arena of an adopted segment was closed under its Block. Leave that to `free`.");
    } else if (isOwnMapping) {
      return part(from, bytes);
    }
    // The clean-up keeps the original reachable from the new segment, in case the collector is what
    // frees it. Read-only is set again because JDK 22 loses it.
    MemorySegment lent =
        part(from, bytes).reinterpret(arena, _ -> Reference.reachabilityFence(original));
    return original.isReadOnly() ? lent.asReadOnly() : lent;
  }

  MemorySegment part(long from, long bytes) {
    return original.asSlice(from - address(), bytes);
  }
}
