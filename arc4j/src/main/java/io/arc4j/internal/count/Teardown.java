package io.arc4j.internal.count;

import io.arc4j.internal.Suppression;
import org.jspecify.annotations.Nullable;

/**
 * The one loop that tears things down: an object, then its parents, and all that they hold through
 * the library's holders. It keeps the order of a recursion, but uses no more stack for a longer
 * chain, and allocates nothing.
 */
public final class Teardown {
  private Teardown() {}

  /** Gives up the caller's strong count and, if it was the last, tears the object down. */
  public static void release(ControlBlock<?> object) {
    if (object.decrement(/* stopAt= */ 0) == ControlBlock.LAST) {
      run(object);
    }
  }

  /** Does as {@link #release} on the way out of a failure, which stays the one to be thrown. */
  public static void releaseAfter(Throwable failure, ControlBlock<?> object) {
    try {
      if (object.decrement(/* stopAt= */ 0) == ControlBlock.LAST) {
        run(object);
      }
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  /** Does as {@link #run} on the way out of a failure, which stays the one to be thrown. */
  public static void runAfter(Throwable failure, @Nullable Step step) {
    try {
      run(step);
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  /** Tears down a step, if there is one, and all that falls with it. Throws the first failure. */
  public static void run(@Nullable Step first) {
    // The two usual cases come first, and are small enough to inline.
    if (first instanceof FreeOnly<?> object && object.isUnwatched()) {
      object.freeAlone();
    } else if (first instanceof ControlBlock<?> object
        && object.isUnwatched()
        && object.hasOnlyDeinit()) {
      Throwable thrown = Life.deinit(object);
      object.clearValue();
      if (thrown != null) {
        throw Suppression.rethrow(object.wrap(thrown));
      }
    } else if (first != null) {
      loop(first);
    }
  }

  /**
   * Does as {@link #run}, with no short cut that the JIT could inline.
   *
   * <p>This is one method on purpose. HotSpot does not inline more than 325 bytes of bytecode. If
   * it inlined this into a close, the close would be too large to inline in its turn, and every
   * handle and view would be allocated. Test: LayersTest.
   */
  public static void loop(Step first) {
    Throwable failure = null;
    Frame top = null;
    Step next = first;
    while (next != null || top != null) {
      Step step = next;
      next = null;
      Frame advancing = null;
      try {
        if (step instanceof ControlBlock<?> object) {
          Frame plan = object.plan();
          if (plan != null) {
            next = plan.entry();
            continue;
          }
          Throwable thrown = Life.deinit(object);
          boolean mustFree = object.finishDeinit(thrown);
          failure = thrown == null ? failure : add(failure, object.wrap(thrown), top);
          thrown = mustFree ? Life.free(object) : null;
          failure = thrown == null ? failure : add(failure, object.wrap(thrown), top);
          next = Life.releaseParent(object);
        } else if (step instanceof Frame frame) {
          frame.caller = top;
          top = frame;
        } else if (top != null) {
          advancing = top;
          if (top.advance()) {
            advancing = null;
            next = top.closePart();
            continue;
          }
          top = advancing.caller;
          if (top != null && top.firstFailure == null) {
            top.firstFailure = advancing.firstFailure;
          }
          advancing.caller = null;
          advancing.firstFailure = null;
        }
      } catch (Throwable thrown) {
        // There may be no stack for a call here, and the loop must still come to an end.
        if (advancing != null) {
          top = advancing.caller;
          advancing.caller = null;
          advancing.isAbandoned = true;
        }
        if (top != null) {
          top.hasOverflowed |= thrown instanceof StackOverflowError;
          top.firstFailure = top.firstFailure == null ? thrown : top.firstFailure;
        }
        try {
          failure = Suppression.first(failure, thrown);
        } catch (StackOverflowError noRoom) {
          failure = failure == null ? thrown : failure;
        }
      }
    }
    Suppression.throwIfAny(failure);
  }

  /** Records a failure within a frame, or within none. Returns the first of the whole teardown. */
  private static @Nullable Throwable add(
      @Nullable Throwable first, Throwable unchecked, @Nullable Frame frame) {
    if (frame != null) {
      frame.hasOverflowed |= unchecked instanceof StackOverflowError;
      frame.firstFailure = frame.firstFailure == null ? unchecked : frame.firstFailure;
    }
    return Suppression.first(first, unchecked);
  }
}
