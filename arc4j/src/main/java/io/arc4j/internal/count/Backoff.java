package io.arc4j.internal.count;

/**
 * The pause after a lost compare-and-set. It leaves the cache line with the winner for a
 * microsecond or two, which costs less than passing the line back and forth. It is bounded and
 * waits for nobody, so counting stays lock-free.
 */
final class Backoff {
  private Backoff() {}

  /** Pauses before the attempt with this number, counting from zero. The first does not wait. */
  static void before(int attempt) {
    if (attempt != 0) {
      spin64();
      if (attempt != 1) {
        spin64();
      }
    }
  }

  /** In two short loops, because Lincheck takes a long one for a livelock. */
  private static void spin64() {
    for (int i = 0; i < 8; i++) {
      spin8();
    }
  }

  private static void spin8() {
    for (int i = 0; i < 8; i++) {
      Thread.onSpinWait();
    }
  }
}
