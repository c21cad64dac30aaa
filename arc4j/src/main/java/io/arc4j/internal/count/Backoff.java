package io.arc4j.internal.count;

/**
 * The pause after a lost compare-and-set. It leaves the cache line with the winner for a
 * microsecond or two, which costs less than passing the line back and forth. It is bounded and
 * waits for nobody, so counting stays lock-free.
 */
final class Backoff {
  private static final int FIRST_SPINS = 64;
  private static final int LATER_SPINS = 128;

  private Backoff() {}

  /** Pauses before the attempt with this number, counting from zero. The first does not wait. */
  static void before(int attempt) {
    if (attempt != 0) {
      for (int spins = attempt == 1 ? FIRST_SPINS : LATER_SPINS; spins > 0; spins--) {
        Thread.onSpinWait();
      }
    }
  }
}
