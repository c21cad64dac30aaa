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

  // A type's state is an array, because a class of ours in its ClassValue would pin our class
  // loader.
  // Threads race on it, and a lost update only chooses one value more or fewer.
  private static final int MASK = 0; // Zero while the type is rare.
  private static final int DUE =
      1; // The time by which the choices so far would have been evenly spaced.

  private static final ClassValue<long[]> STATES =
      new ClassValue<>() {
        @Override
        protected long[] computeValue(Class<?> type) {
          return newState();
        }
      };

  // The states of C objects, by the hash of their names. There may be no end of names.
  private static final long[][] BY_NAME = new long[256][];

  private Sampler() {}

  /** The quick test, which most values of a busy type fail. */
  static boolean considers(Type type) {
    return (ThreadLocalRandom.current().nextInt() & stateOf(type)[MASK]) == 0;
  }

  static boolean admits(Type type) {
    long[] state = stateOf(type);
    long now = System.nanoTime();
    long ahead = Math.max(0, state[DUE] - now);
    if (ahead >= BURST_NANOS) {
      if (state[MASK] == 0) {
        state[MASK] = BUSY_INTERVAL - 1;
      }
      return false;
    } else if (ahead < BURST_NANOS / 2) {
      state[MASK] = 0;
    }
    state[DUE] = now + ahead + NANOS_PER_CHOICE;
    return true;
  }

  private static long[] stateOf(Type type) {
    if (type instanceof Class<?> named) {
      return STATES.get(named);
    }
    int index = type.getTypeName().hashCode() & (BY_NAME.length - 1);
    long[] state = BY_NAME[index];
    if (state == null) {
      state = newState();
      BY_NAME[index] = state;
    }
    return state;
  }

  private static long[] newState() {
    return new long[] {0, System.nanoTime()};
  }
}
