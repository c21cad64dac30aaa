package io.arc4j.internal;

/**
 * Tests that the stack has room, before work that other threads depend on. If it has not, the
 * {@link StackOverflowError} comes now, while nothing has changed, and not with a lock held or a
 * waiter forgotten.
 *
 * <p>Java cannot ask how much stack is left, so a test uses some and returns. That takes tens of
 * nanoseconds, and so has no place on a hot path.
 */
public final class Headroom {
  // A level takes about 110 bytes once compiled, and three times as much before.
  private static final int LEVELS = 32;
  private static final int LEVELS_TO_INITIALIZE = 640;
  private static final int FEW_FRAMES = 200;

  private Headroom() {}

  /** Tests for enough stack to finish one of the library's own operations. */
  public static void require() {
    descend(LEVELS, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }

  /**
   * Tests for enough stack to initialise a part of the JDK, such as its linker. A class whose
   * initialiser overflows can never be used again, by anyone.
   */
  public static void requireToInitialize() {
    require();
    if (!hasFewFrames()) {
      descend(LEVELS_TO_INITIALIZE, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
    }
  }

  /** The same test, for work that can be left out. */
  public static boolean isEnoughToInitialize() {
    try {
      requireToInitialize();
      return true;
    } catch (StackOverflowError noRoom) {
      return false;
    }
  }

  /**
   * Such a thread has room, though a small one might fail the long test. The second count rules out
   * a trace that was cut short.
   */
  private static boolean hasFewFrames() {
    int frames = new Throwable().getStackTrace().length;
    return frames < FEW_FRAMES && framesFromOneDeeper() > frames;
  }

  private static int framesFromOneDeeper() {
    return new Throwable().getStackTrace().length;
  }

  /** Each argument is needed after the call, so the JIT must keep all of them in the frame. */
  @SuppressWarnings("TooManyParameters")
  private static long descend(
      int levels,
      long a,
      long b,
      long c,
      long d,
      long e,
      long f,
      long g,
      long h,
      long i,
      long j,
      long k,
      long l) {
    if (levels == 0) {
      return a;
    }
    long sum = descend(levels - 1, b, c, d, e, f, g, h, i, j, k, l, a);
    sum = (((((sum ^ a) + b) ^ c) + d) ^ e) + f;
    return (((((sum ^ g) + h) ^ i) + j) ^ k) + l;
  }
}
