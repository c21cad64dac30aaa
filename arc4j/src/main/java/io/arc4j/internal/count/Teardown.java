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
    // Most objects have no plan and no parent. Without the loop, this is small enough to inline.
    if (first instanceof ControlBlock<?> object && object.plan() == null) {
      Throwable failure = end(object, /* first= */ null, /* frame= */ null);
      if (failure != null || object.peekParent() != null) {
        loop(Life.releaseParent(object), failure);
      }
    } else if (first != null) {
      loop(first, /* earlier= */ null);
    }
  }

  private static void loop(@Nullable Step first, @Nullable Throwable earlier) {
    Throwable failure = earlier;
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
          } else {
            failure = end(object, failure, top);
            next = Life.releaseParent(object);
          }
        } else if (step instanceof Frame frame) {
          frame.caller = top;
          top = frame;
        } else if (top != null) {
          advancing = top;
          if (top.advance()) {
            advancing = null;
            next = top.closePart();
          } else {
            top = leave(top);
          }
        }
      } catch (Throwable thrown) {
        // There may be no stack for a call here, and the loop must still come to an end.
        if (advancing != null) {
          top = advancing.caller;
          advancing.caller = null;
          advancing.isAbandoned = true;
        }
        try {
          failure = add(failure, thrown, top);
        } catch (StackOverflowError noRoom) {
          failure = failure == null ? thrown : failure;
          if (top != null) {
            top.hasOverflowed = true;
          }
        }
      }
    }
    if (failure != null) {
      throw Suppression.rethrow(failure);
    }
  }

  /** Runs an object's deinit, and its free if nothing holds that back. Returns as {@link #add}. */
  private static @Nullable Throwable end(
      ControlBlock<?> object, @Nullable Throwable first, @Nullable Frame frame) {
    Throwable thrown = Life.deinit(object);
    boolean mustFree = object.finishDeinit(thrown);
    Throwable failure = thrown == null ? first : add(first, object.wrap(thrown), frame);
    thrown = mustFree ? Life.free(object) : null;
    return thrown == null ? failure : add(failure, object.wrap(thrown), frame);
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

  /** Returns the frame to go back to, which now counts this one's failure as its own. */
  private static @Nullable Frame leave(Frame frame) {
    Frame caller = frame.caller;
    if (caller != null && caller.firstFailure == null) {
      caller.firstFailure = frame.firstFailure;
    }
    frame.caller = null;
    frame.firstFailure = null;
    return caller;
  }
}
