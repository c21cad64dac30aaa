package io.arc4j.offheap;

import io.arc4j.Deinit;
import io.arc4j.internal.Fields;
import io.arc4j.internal.Suppression;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;

/** The bytes under a block and its slices, and how to give them back. */
abstract sealed class Storage {
  /** The room that allocated memory has before its data, which an export to C may use. */
  static final long HEADER_BYTES = 16;

  private static final VarHandle PINS = Fields.find(MethodHandles.lookup(), "pins", long.class);

  /*
   * A pin is a hold on the bytes beside the block's own; see Block.own. Few blocks ever have one, so
   * the free should not pay an atomic for them. A pinner adds its pin and then reads the block's
   * strong count; the last owner takes that count to zero and then reads the pins. All four accesses
   * are volatile, so either the pinner backs out or the free sees it.
   * Test: OffHeapRaces.ForgedViewAgainstLastClose.
   */

  // The number of pins, less one once a block that had some has let go. -1 is final.
  private volatile long pins;

  /** Adds a pin, unless the bytes are known to have gone. The caller must then check the block. */
  final boolean tryPin() {
    long current;
    do {
      current = pins;
    } while (current >= 0 && !PINS.compareAndSet(this, current, current + 1));
    return current >= 0;
  }

  final void unpin() throws Exception {
    if ((long) PINS.getAndAdd(this, -1L) == 0) {
      giveBack();
    }
  }

  /** Gives up the block's own hold. */
  final void free() throws Exception {
    if (pins == 0) {
      giveBack();
    } else {
      unpin();
    }
  }

  abstract void giveBack() throws Exception;

  /** Gives back storage that will get no block, on the way out of a failure. */
  final void giveBackAfter(Throwable failure) {
    try {
      giveBack();
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  /** Returns a segment that dies with the arena. The caller keeps the bytes alive until then. */
  abstract MemorySegment lend(long address, long bytes, Arena arena);

  /** Returns a part of the file's own mapping, for an operation that only a mapping has. */
  MemorySegment mapped(long address, long bytes, String operation) {
    throw new UnsupportedOperationException(operation + "() needs a block that maps a file.");
  }

  /** Memory from the C allocator, with room for a header before the data. */
  static final class Allocated extends Storage {
    private final long start;
    private final long charged;
    private final Budget budget;

    private Allocated(long start, long charged, Budget budget) {
      this.start = start;
      this.charged = charged;
      this.budget = budget;
    }

    /** Charges the budget and takes the memory, or does neither. */
    static Allocated take(long bytes, long alignment, Budget budget) {
      budget.reserve(bytes);
      long start = 0;
      try {
        start = Libc.allocate(HEADER_BYTES, bytes, alignment);
        var storage = new Allocated(start, bytes, budget);
        budget.confirm(bytes);
        return storage;
      } catch (RuntimeException | Error failure) {
        budget.cancel(bytes);
        if (start != 0) {
          Libc.free(start);
        }
        throw failure;
      }
    }

    long data(long alignment) {
      return Libc.alignUp(start + HEADER_BYTES, alignment);
    }

    @Override
    void giveBack() {
      try {
        Libc.free(start);
      } finally {
        budget.refund(charged);
      }
    }

    @Override
    MemorySegment lend(long address, long bytes, Arena arena) {
      return Libc.lend(address, bytes, arena);
    }
  }

  /** A segment that something else made: a mapping, or memory that the user handed over. */
  static final class Adopted extends Storage {
    private final MemorySegment original;
    private final Deinit<MemorySegment> free;

    Adopted(MemorySegment original, Deinit<MemorySegment> free) {
      this.original = original;
      this.free = free;
    }

    long address() {
      return original.address();
    }

    @Override
    void giveBack() throws Exception {
      free.run(original);
    }

    @Override
    @SuppressWarnings({"restricted", "ReachabilityFenceUsage"})
    MemorySegment lend(long address, long bytes, Arena arena) {
      if (!original.scope().isAlive()) {
        throw new IllegalStateException(
            "The arena of an adopted segment was closed under its Block. Leave that to `free`.");
      }
      // The clean-up keeps the original reachable from the new segment, in case the collector is
      // what frees it. Read-only is set again because JDK 22 loses it.
      MemorySegment lent =
          part(address, bytes).reinterpret(arena, _ -> Reference.reachabilityFence(original));
      return original.isReadOnly() ? lent.asReadOnly() : lent;
    }

    @Override
    MemorySegment mapped(long address, long bytes, String operation) {
      return original.isMapped() ? part(address, bytes) : super.mapped(address, bytes, operation);
    }

    private MemorySegment part(long address, long bytes) {
      return original.asSlice(address - original.address(), bytes);
    }
  }
}
