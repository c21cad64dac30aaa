package io.arc4j.offheap;

import io.arc4j.Deinit;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;

/** The bytes under a block and its slices, and how to give them back. */
abstract sealed class Storage {
  private static final VarHandle PINS;

  static {
    try {
      PINS = MethodHandles.lookup().findVarHandle(Storage.class, "pins", long.class);
    } catch (ReflectiveOperationException e) {
      throw new ExceptionInInitializerError(e);
    }
  }

  // Holds on the bytes, beyond the block's own; see Block.own. -1, which is final, once given back.
  private volatile long pins;

  final void pin() {
    long current;
    do {
      current = pins;
      if (current < 0) {
        throw new IllegalStateException(
            "Block was used after it was freed, through a handle that did not keep it alive."
                + " Share a block with retain(), and do not wrap what get() lends.");
      }
    } while (!PINS.compareAndSet(this, current, current + 1));
  }

  /** Gives up a pin, or the block's own hold. The last gives the bytes back. */
  final void unpin() throws Exception {
    if ((long) PINS.getAndAdd(this, -1L) == 0) {
      giveBack();
    }
  }

  abstract void giveBack() throws Exception;

  /** Returns a segment that dies with the arena. The caller keeps the bytes alive until then. */
  abstract MemorySegment lend(long address, long bytes, Arena arena);

  void force(long address, long bytes) {
    throw new UnsupportedOperationException("force() needs a block that maps a file.");
  }

  /** Memory from the C allocator, with room for an {@link ExportHeader} before the data. */
  static final class Allocated extends Storage {
    private final long start;
    private final long charged;
    private final Budget budget;

    Allocated(long start, long charged, Budget budget) {
      this.start = start;
      this.charged = charged;
      this.budget = budget;
    }

    @Override
    void giveBack() {
      Libc.free(start);
      budget.refund(charged);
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
    void force(long address, long bytes) {
      if (original.isMapped()) {
        part(address, bytes).force();
      } else {
        super.force(address, bytes);
      }
    }

    private MemorySegment part(long address, long bytes) {
      return original.asSlice(address - original.address(), bytes);
    }
  }
}
