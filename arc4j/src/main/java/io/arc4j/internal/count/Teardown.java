package io.arc4j.internal.count;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Fields;
import io.arc4j.internal.Suppression;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * The one loop that tears things down: an object, then its parents, and all that they hold through
 * the library's own holders. It keeps the order of a recursion, but uses no more stack for a longer
 * chain, and allocates nothing.
 */
public final class Teardown {
  // Calls loop(). The field is not final, so the JIT cannot inline the call. Test: AllocationTest.
  @SuppressWarnings("FieldCanBeFinal")
  private static MethodHandle outOfLine =
      Fields.findAction(MethodHandles.lookup(), "loop", Step.class);

  private Teardown() {}

  /** Gives up the caller's strong count and, if it was the last, tears the object down. */
  public static void release(ControlBlock<?> object) {
    if (object.decrement()) {
      run(object);
    }
  }

  /** Releases an object, and adds what that throws to an earlier failure. */
  public static void releaseAfter(Throwable failure, ControlBlock<?> object) {
    if (object.decrement()) {
      runAfter(failure, object);
    }
  }

  /**
   * Tears down a step, if there is one, and whatever it was the last to own. Throws the first
   * failure.
   */
  public static void run(@Nullable Step step) {
    if (step instanceof ControlBlock<?> object && object.isAlone()) {
      // The usual case needs no loop, and records nothing.
      Throwable ofDeinit = Life.deinit(object);
      Throwable ofFree = Life.free(object);
      if (ofDeinit != null || ofFree != null) {
        Suppression.throwIfAny(
            Suppression.first(Life.unchecked(ofDeinit, object), Life.unchecked(ofFree, object)));
      }
    } else {
      runOutOfLine(step);
    }
  }

  /**
   * Tears down a step, if there is one, in code that the JIT cannot inline. That keeps the caller
   * small enough to be inlined in its turn, without which its view or its lambda would be
   * allocated.
   */
  public static void runOutOfLine(@Nullable Step step) {
    try {
      if (step != null) {
        outOfLine.invokeExact(step);
      }
    } catch (Throwable unchecked) {
      throw Suppression.rethrow(unchecked);
    }
  }

  /** Tears down a step, if there is one, and adds what that throws to an earlier failure. */
  public static void runAfter(Throwable failure, @Nullable Step step) {
    try {
      run(step);
    } catch (Throwable later) {
      Suppression.add(failure, later);
    }
  }

  @SuppressWarnings("UnusedMethod") // Called through outOfLine.
  private static void loop(Step first) {
    Throwable failure = null; // The first, which carries the rest as suppressed.
    Frame frame = null; // The innermost frame that has parts left.
    Step next = first; // What must be torn down before that frame goes on.
    while (next != null || frame != null) {
      // An object that has a plan comes here twice: first for the plan, and then for itself.
      Step step = next instanceof ControlBlock<?> object ? Plan.firstStepOf(object) : next;
      next = null;
      if (step instanceof Frame inner) {
        inner.enterFrom(frame);
        frame = inner;
        continue;
      } else if (step == null && !requireNonNull(frame).advance()) {
        frame = frame.leave();
        continue;
      }

      try {
        if (step instanceof ControlBlock<?> object) {
          Throwable thrown = Life.deinit(object);
          boolean mustFree = Life.finishDeinit(object, thrown);
          failure = record(failure, Life.unchecked(thrown, object), frame);
          if (mustFree) {
            failure = record(failure, Life.unchecked(Life.free(object), object), frame);
          }
          next = object.releaseParents();
        } else {
          next = requireNonNull(frame).closePart();
        }
      } catch (Throwable thrown) {
        failure = record(failure, thrown, frame);
      }
    }
    Suppression.throwIfAny(failure);
  }

  /** Notes a failure, if there is one. Returns the first of the whole teardown. */
  private static @Nullable Throwable record(
      @Nullable Throwable first, @Nullable Throwable latest, @Nullable Frame frame) {
    if (frame != null) {
      frame.recordFailure(latest);
    }
    return Suppression.first(first, latest);
  }
}
