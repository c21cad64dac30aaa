package io.arc4j.internal;

import java.lang.ref.Reference;

/**
 * Tests that the stack has room, before work that must not stop half way. If it has not, the {@link
 * StackOverflowError} comes now, while nothing has changed.
 *
 * <p>Java cannot ask how much stack is left, so each test uses some and returns. That takes a few
 * nanoseconds for each level, so a hot path calls only {@link #requireToUndo}. A level takes about
 * 240 bytes once compiled, and twice as much before. The levels are large so that they can be few:
 * Lincheck takes a recursion of 20 for an endless one.
 */
public final class Headroom {
  /** Enough to go on with a teardown. */
  public static final int TO_CONTINUE = 10;

  /** Enough to start one, or any other work in several steps, and to undo it. */
  public static final int TO_START = 18;

  /** Enough to load and initialise classes, the JDK's among them. */
  public static final int TO_INITIALIZE = 100;

  /** Enough to link a native function for the first time. */
  public static final int TO_LINK = 200;

  private static final int FEW_FRAMES = 200;
  private static final int AMPLE = 350;
  private static final int HEAP_TO_INITIALIZE = 100 * 1024;

  private Headroom() {}

  public static void require(int levels) {
    if (levels > TO_START) {
      require(TO_START);
      if (hasFewFrames()) {
        return;
      }
    }
    descend(levels, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
  }

  /**
   * Tests for enough stack for a dozen small calls. The JIT compiles this to nothing, as it inlines
   * one level of a recursion. The outer call's arguments make up a third level.
   */
  public static void requireToUndo() {
    descend(
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        descend(1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0));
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

  /** Such a thread has room for anything. The second count rules out a trace that was cut short. */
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
      long l,
      long m,
      long n,
      long o,
      long p,
      long q,
      long r,
      long s,
      long t,
      long u,
      long v,
      long w,
      long x) {
    if (levels == 0) {
      return a;
    }
    long sum =
        descend(levels - 1, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, a);
    sum = (((((((sum ^ a) + b) ^ c) + d) ^ e) + f) ^ g) + h;
    sum = (((((((sum ^ i) + j) ^ k) + l) ^ m) + n) ^ o) + p;
    return (((((((sum ^ q) + r) ^ s) + t) ^ u) + v) ^ w) + x;
  }
}
