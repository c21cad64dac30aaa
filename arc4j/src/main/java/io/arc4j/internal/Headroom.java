package io.arc4j.internal;

import java.lang.ref.Reference;

/**
 * Tests that the stack has room, before work that must not stop half way. If it has not, the {@link
 * StackOverflowError} comes now, while nothing has changed.
 *
 * <p>Java cannot ask how much stack is left, so each test uses some and returns. That takes a few
 * nanoseconds for each level, so no hot path does it. A level takes about 80 bytes once compiled,
 * and three times as much before.
 */
public final class Headroom {
  /** Enough to go on with a teardown. */
  public static final int TO_CONTINUE = 32;

  /** Enough to start one, or any other work in several steps, and to undo it. */
  public static final int TO_START = 96;

  /** Enough to load and initialise classes, the JDK's among them. */
  public static final int TO_INITIALIZE = 256;

  /** Enough to link a native function for the first time. */
  public static final int TO_LINK = 512;

  private static final int AMPLE = 1024;
  private static final int HEAP_TO_INITIALIZE = 256 * 1024;

  private Headroom() {}

  public static void require(int levels) {
    descend(levels, 1, 2, 3, 4, 5, 6, 7, 8);
  }

  /** Tests for enough stack, and heap too, to load and initialise classes. */
  @SuppressWarnings("ReachabilityFenceUsage") // It only keeps the JIT from dropping the array.
  public static void requireToInitialize() {
    require(TO_INITIALIZE);
    Reference.reachabilityFence(new byte[HEAP_TO_INITIALIZE]);
  }

  /** Tells whether there is more stack and heap than any ordinary clean-up needs. */
  public static boolean isAmple() {
    try {
      requireToInitialize();
      require(AMPLE);
      return true;
    } catch (VirtualMachineError noRoom) {
      return false;
    }
  }

  /** Each argument is needed after the call, so the JIT must keep all of them in the frame. */
  @SuppressWarnings("TooManyParameters")
  private static long descend(
      int levels, long a, long b, long c, long d, long e, long f, long g, long h) {
    if (levels == 0) {
      return a;
    }
    long below = descend(levels - 1, a + 1, b + 1, c + 1, d + 1, e + 1, f + 1, g + 1, h + 1);
    return (((((((below ^ a) + b) ^ c) + d) ^ e) + f) ^ g) + h;
  }
}
