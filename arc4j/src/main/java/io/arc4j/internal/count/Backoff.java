package io.arc4j.internal.count;

/**
 * The pause after a lost compare-and-set. It leaves the cache line with the winner for a
 * microsecond or two, which costs less than passing the line back and forth. It is bounded and
 * waits for nobody, so counting stays lock-free.
 */
final class Backoff {
  private static final int SPINS = 64;

  private Backoff() {}

  /** Pauses before the attempt with this number, counting from zero. The first does not wait. */
  static void before(int attempt) {
    for (int spins = Math.min(attempt, 2) * SPINS; spins > 0; spins--) {
      Thread.onSpinWait();
    }
  }
}
