package io.arc4j.offheap;

import io.arc4j.internal.Suppression;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One thread's calls of evictors, on behalf of one request that found a budget full. */
@SuppressWarnings("ReferenceEquality")
final class Eviction {
  /*
   * An evictor may report success and free nothing, as when a reader still holds what it evicted.
   * The gauge alone cannot tell, because other threads take the room as fast as it is made. So while
   * an evictor runs, what its thread frees and takes is counted. A new low of the gauge is progress
   * too, for an evictor that frees on another thread.
   *
   * For a request that waits, only a new low counts. It has a deadline or a caller to return to, and
   * must not evict for as long as others keep taking the room.
   */
  private static final int MAX_FRUITLESS_CALLS = 100;

  // Set while this thread is in an evictor.
  private static final ThreadLocal<@Nullable Eviction> CURRENT = new ThreadLocal<>();

  /** What a request offers to an eviction. */
  interface Need {
    /** Tells whether the request would fit if nothing else were taken. */
    boolean couldFit();

    /** Tells whether the request waits, so that the evictors will be asked again for it. */
    boolean waits();

    /** Returns null if the request has its room now, or else the budget that is full. */
    @Nullable Budget tryAgain();
  }

  private final AtomicInteger running;
  private final Need need;
  private Budget full;
  private long freedHere;
  private int fruitlessCalls;

  private Eviction(AtomicInteger running, Need need, Budget full) {
    this.running = running;
    this.need = need;
    this.full = full;
  }

  /**
   * Calls evictors until a request has its room, or they can do no more.
   *
   * @param running counts the tree's evictors that are running. While it is above zero, each charge
   *     and refund in the tree must be {@linkplain #note noted}.
   * @return null if the request has its room, or else the budget that is still full
   */
  static @Nullable Budget makeRoom(AtomicInteger running, Budget full, Need need) {
    if (full.evictors.entries().isEmpty() || isInEvictor()) {
      return full;
    }
    var eviction = new Eviction(running, need, full);
    Budget next = eviction.askInTurn();
    while (next != null && next != eviction.full) {
      eviction.full = next;
      next = eviction.askInTurn();
    }
    return next;
  }

  static boolean isInEvictor() {
    return current() != null;
  }

  /** Counts a refund, or a charge if it is negative, if an evictor on this thread has made it. */
  static void note(Budget budget, long footprint) {
    Eviction current = current();
    if (current != null && budget.isWithin(current.full)) {
      current.freedHere += footprint;
    }
  }

  /** Marks this thread as being in no evictor. Returns what to pass to {@link #resume}. */
  static @Nullable Eviction suspend() {
    Eviction current = current();
    if (current != null) {
      CURRENT.set(null);
    }
    return current;
  }

  static void resume(@Nullable Eviction suspended) {
    if (suspended != null) {
      CURRENT.set(suspended);
    }
  }

  private static @Nullable Eviction current() {
    try {
      return CURRENT.get();
    } catch (OutOfMemoryError noRoom) {
      return null; // Only a thread that is in no evictor needs heap to find that out.
    }
  }

  /** Asks one budget's evictors, for as long as that is the one that is full. */
  private @Nullable Budget askInTurn() {
    Evictors evictors = full.evictors;
    List<Evictors.Entry> entries = evictors.entries();
    var exhausted = new BitSet();
    int turn = evictors.turn;
    long lowest = full.used();
    while (fruitlessCalls < MAX_FRUITLESS_CALLS && need.couldFit()) {
      turn = exhausted.nextClearBit(turn);
      turn = turn < entries.size() ? turn : exhausted.nextClearBit(0);
      if (turn == entries.size()) {
        break;
      }
      evictors.turn = turn + 1;
      if (call(entries.get(turn))) {
        long used = full.used();
        fruitlessCalls = used < lowest || (freedHere > 0 && !need.waits()) ? 0 : fruitlessCalls + 1;
        lowest = Math.min(lowest, used);
        Budget next = need.tryAgain();
        if (next != full) {
          return next;
        }
      } else {
        exhausted.set(turn);
      }
      turn++;
    }
    return need.tryAgain();
  }

  private boolean call(Evictors.Entry entry) {
    freedHere = 0;
    CURRENT.set(this);
    running.incrementAndGet();
    try {
      return entry.tryEvict();
    } catch (Throwable failure) { // Kotlin code can throw a checked one.
      throw Suppression.rethrow(
          Suppression.isUnchecked(failure) ? failure : new UndeclaredThrowableException(failure));
    } finally {
      running.decrementAndGet();
      CURRENT.remove();
    }
  }
}
