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
   *   use the value, if it is still there       add a count, and mark the slot as PAID
   *   free the slot; if PAID, drop a count    drop the variable's count
   *
   * Each side writes and then reads, and all four accesses are volatile. So either the reader finds
   * the value gone, or the writer finds the slot. Without the second read, a reader could fill its
   * slot just after the writer had passed, and use a dead value. Test: ReadRaces.
   *
   * Marking and freeing a slot are both atomic, so the two agree on whether a count changed hands. The
   * writer still has the variable's count while it pays, so taking one back is never the last close.
   * Whoever drops the last count runs the deinit, as always.
   *
   * A slot belongs to one read and not to a thread. A body may block or change carriers, and an ended
   * thread leaves nothing. A slot holds a number and not a reference, since storing a reference would
   * write to the collector's card table, which all threads share.
   */

  /** What {@link #tryEnter} returns if there is no free slot. The reader must then take a count. */
  public static final int NONE = -1;

  /** How far after a slot its mark is. See {@link #WORDS}. */
  public static final int MARK = 4;

  private static final int SLOTS_PER_LINE = MARK;
  private static final int STRIDE = 16; // Two cache lines, which some processors fetch together.
  private static final int LINES =
      Integer.highestOneBit(
          Math.min(512, Math.max(32, 8 * Runtime.getRuntime().availableProcessors())));

  private static final long FREE = 0;
  private static final long PAID = -1;

  /**
   * The slots. A reader that has no stack left to call {@link #leave} copies its stamp to the
   * slot's mark, which needs no call. The writer then frees that slot for it.
   */
  @SuppressWarnings("MutablePublicArray")
  public static final long[] WORDS = new long[(LINES + 1) * STRIDE];

  private static final VarHandle WORD = MethodHandles.arrayElementVarHandle(long[].class);
  private static final AtomicLong STAMPS = new AtomicLong();

  private ReaderSlots() {}

  public static long newStamp() {
    return STAMPS.incrementAndGet();
  }

  /** Takes a slot in the line that this thread's id chooses. Nested reads take one each. */
  public static int tryEnter(long stamp) {
    int first = (1 + ((int) Platform.currentThreadId(/* fallback= */ 0) & (LINES - 1))) * STRIDE;
    for (int slot = first; slot < first + SLOTS_PER_LINE; slot++) {
      if (replace(slot, FREE, stamp)) {
        return slot;
      }
    }
    return NONE;
  }

  /** Frees a slot, unless a writer has given it a count. */
  public static boolean tryLeave(int slot, long stamp) {
    return replace(slot, stamp, FREE);
  }

  /** Frees a slot, and drops its count if it has one. Returns whether that was the last. */
  public static boolean leave(int slot, long stamp, ControlBlock<?> object) {
    return !tryLeave(slot, stamp)
        && replace(slot, PAID, FREE)
        && object.decrement(/* stopAt= */ 0) == ControlBlock.LAST;
  }

  /** Gives a count to each reader of a value that the caller has taken out of its variable. */
  public static void pay(long stamp, ControlBlock<?> object) {
    payLines(/* from= */ 1, LINES, stamp, object);
  }

  /** It halves a long range, because Lincheck takes a long loop for a livelock. */
  private static void payLines(int from, int lines, long stamp, ControlBlock<?> object) {
    if (lines > 8) {
      payLines(from, lines / 2, stamp, object);
      payLines(from + lines / 2, lines / 2, stamp, object);
      return;
    }
    for (int first = from * STRIDE; first < (from + lines) * STRIDE; first += STRIDE) {
      for (int slot = first; slot < first + SLOTS_PER_LINE; slot++) {
        if ((long) WORD.getVolatile(WORDS, slot) == stamp) {
          pay(slot, stamp, object);
        }
      }
    }
  }

  private static void pay(int slot, long stamp, ControlBlock<?> object) {
    if (WORDS[slot + MARK] == stamp) {
      WORDS[slot + MARK] = FREE;
      replace(slot, stamp, FREE);
    } else if (object.tryIncrement() && !replace(slot, stamp, PAID)) {
      object.decrement(/* stopAt= */ 0);
    }
  }

  private static boolean replace(int slot, long expected, long next) {
    return WORD.compareAndSet(WORDS, slot, expected, next);
  }
}
