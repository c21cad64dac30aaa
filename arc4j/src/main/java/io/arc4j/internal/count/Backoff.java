package io.arc4j.internal.count;

/**
 * The pause after a lost compare-and-set. It leaves the cache line with the winner for a few more
 * updates. It is bounded and waits for nobody, so counting stays lock-free.
 */
final class Backoff {
  private static final int FIRST_SPINS = 8;
  private static final int MAX_DOUBLINGS = 3;

  private Backoff() {}

  /** Pauses before the attempt with this number, counting from zero. The first does not wait. */
  static void before(int attempt) {
    if (attempt != 0) {
      int doublings = attempt > 0 && attempt <= MAX_DOUBLINGS ? attempt - 1 : MAX_DOUBLINGS;
      for (int spins = FIRST_SPINS << doublings; spins > 0; spins--) {
        Thread.onSpinWait();
      }
    }
  }
}
