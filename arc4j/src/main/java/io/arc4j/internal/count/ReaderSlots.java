package io.arc4j.internal.count;

import io.arc4j.internal.Platform;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Lets a reader keep a variable's value alive without writing to its count. One table of a fixed
 * size serves every variable and every thread.
 */
public final class ReaderSlots {
  /*
   * A value that is being read from a variable has a stamp, which no other ever gets.
   *
   *   reader                                  writer
   *   put the stamp in a free slot            take the value out of the variable
   *   read the variable again                 for each slot that has the stamp:
   *   use the value, if it is still there       add a count, and mark the slot as COUNTED
   *   free the slot; if COUNTED, drop a count    drop the variable's count
   *
   * Each side writes and then reads, and all four accesses are volatile. So either the reader finds
   * the value gone, or the writer finds the slot. Without the second read, a reader could fill its
   * slot just after the writer had passed, and use a dead value. Test: ReadRaces.
   *
   * Marking and freeing a slot are both atomic, so the two agree on whether a count changed hands. The
   * writer still has the variable's count meanwhile, so taking one back is never the last close.
   * Whoever drops the last count runs the deinit, as always.
   *
   * A slot belongs to one read and not to a thread. A body may block or change carriers, and an ended
   * thread leaves nothing. A slot holds a number and not a reference, since storing a reference would
   * write to the collector's card table, which all threads share.
   */

  /** What {@link #tryEnter} returns if there is no free slot. The reader must then take a count. */
  public static final int NONE = -1;

  // Threads are spread over groups of slots. Each group has two cache lines to itself, since some
  // processors fetch them in pairs. The first STRIDE words keep the slots off the array's header.
  private static final int SLOTS_PER_GROUP = 4;
  private static final int STRIDE = 16;
  private static final int GROUPS =
      Integer.highestOneBit(
          Math.min(512, Math.max(32, 8 * Runtime.getRuntime().availableProcessors())));

  // A slot is FREE, a stamp, or COUNTED.
  private static final long FREE = 0;
  private static final long COUNTED = -1;
  private static final long[] SLOTS = new long[(GROUPS + 1) * STRIDE];
  private static final VarHandle SLOT = MethodHandles.arrayElementVarHandle(long[].class);

  private static final AtomicLong STAMPS = new AtomicLong();

  private ReaderSlots() {}

  public static long newStamp() {
    return STAMPS.incrementAndGet();
  }

  /** Takes a slot in the group that this thread's id chooses. Nested reads take one each. */
  public static int tryEnter(long stamp) {
    int first = (1 + ((int) Platform.currentThreadId(/* fallback= */ 0) & (GROUPS - 1))) * STRIDE;
    return replace(first, FREE, stamp) ? first : tryEnterAfter(first, stamp);
  }

  private static int tryEnterAfter(int first, long stamp) {
    for (int slot = first + 1; slot < first + SLOTS_PER_GROUP; slot++) {
      if (replace(slot, FREE, stamp)) {
        return slot;
      }
    }
    return NONE;
  }

  /** Frees a slot, unless a writer has given its reader a count. */
  public static boolean tryLeave(int slot, long stamp) {
    return replace(slot, stamp, FREE);
  }

  /** Frees a slot. Returns whether a writer has given its reader a count, to give up. */
  public static boolean leave(int slot) {
    return (long) SLOT.getAndSet(SLOTS, slot, FREE) == COUNTED;
  }

  /** Gives a count to each reader of a value that the caller has taken out of its variable. */
  public static void countReaders(long stamp, ControlBlock<?> object) {
    for (int first = STRIDE; first < SLOTS.length; first += STRIDE) {
      for (int slot = first; slot < first + SLOTS_PER_GROUP; slot++) {
        if ((long) SLOT.getVolatile(SLOTS, slot) == stamp
            && object.tryIncrement()
            && !replace(slot, stamp, COUNTED)) {
          object.decrement(); // The reader has just left.
        }
      }
    }
  }

  private static boolean replace(int slot, long expected, long next) {
    return SLOT.compareAndSet(SLOTS, slot, expected, next);
  }
}
