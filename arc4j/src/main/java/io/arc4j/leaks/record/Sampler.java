package io.arc4j.leaks.record;

import java.lang.reflect.Type;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Chooses which new values to watch, for each type apart: all of a rare one, and about a hundred in
 * a second of a busy one.
 */
final class Sampler {
  private static final long NANOS_PER_CHOICE = 10_000_000;
  private static final long BURST_NANOS = 100 * NANOS_PER_CHOICE;

  // Only one value in this many of a busy type reads the clock.
  private static final int BUSY_INTERVAL = 128;

  // The keys of busy types, which are much quicker to find than a ClassValue. Of two that want the
  // same slot, the one that lacks it reads the clock for each value, and is chosen no more often.
  private static final int[] BUSY = new int[4096];

  // For each type, the time by which its choices so far would have been evenly spaced. It is in an
  // array, because a class of ours in a ClassValue would pin our class loader. Threads race on it,
  // and a lost update only chooses one value more or fewer.
  private static final ClassValue<long[]> DUE =
      new ClassValue<>() {
        @Override
        protected long[] computeValue(Class<?> type) {
          return dueNow();
        }
      };

  // The same for C objects, by the hash of their names. There may be no end of names.
  private static final long[][] DUE_BY_NAME = new long[256][];

  private Sampler() {}

  /** The quick test, which most values of a busy type fail. */
  static boolean considers(Type type) {
    int key = keyOf(type);
    return BUSY[key & (BUSY.length - 1)] != key
        || (ThreadLocalRandom.current().nextInt() & (BUSY_INTERVAL - 1)) == 0;
  }

  /** Tells whether to watch a value that was made at this {@link System#nanoTime}. */
  static boolean admits(Type type, long now) {
    long[] due = dueOf(type);
    long ahead = Math.max(0, due[0] - now);
    if (ahead >= BURST_NANOS) {
      return false;
    }
    ahead += NANOS_PER_CHOICE;
    due[0] = now + ahead;

    // Only a choice writes here, so types that share a slot do not contend for it.
    int key = keyOf(type);
    int slot = key & (BUSY.length - 1);
    if (ahead >= BURST_NANOS) {
      BUSY[slot] = key;
    } else if (ahead <= BURST_NANOS / 2 && BUSY[slot] == key) {
      BUSY[slot] = 0;
    }
    return true;
  }

  /** Returns a hash that is never zero, as an empty slot is. */
  private static int keyOf(Type type) {
    int hash = type instanceof Class<?> ? type.hashCode() : type.getTypeName().hashCode();
    return hash | Integer.MIN_VALUE;
  }

  private static long[] dueOf(Type type) {
    if (type instanceof Class<?> named) {
      return DUE.get(named);
    }
    int index = keyOf(type) & (DUE_BY_NAME.length - 1);
    long[] due = DUE_BY_NAME[index];
    if (due == null) {
      due = dueNow();
      DUE_BY_NAME[index] = due;
    }
    return due;
  }

  private static long[] dueNow() {
    return new long[] {System.nanoTime()};
  }
}
