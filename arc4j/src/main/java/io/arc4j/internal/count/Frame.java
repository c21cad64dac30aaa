package io.arc4j.internal.count;

import io.arc4j.internal.NotOwned;
import org.jspecify.annotations.Nullable;

/**
 * A step that has several parts, such as a scope. It holds what a recursive teardown would keep in
 * a stack frame. It exists before the teardown starts, so that the teardown allocates nothing.
 */
public abstract class Frame implements Step {
  // The frame to go back to after this one.
  @NotOwned private @Nullable Frame caller;

  // The first failure of any part, at any depth.
  private @Nullable Throwable firstFailure;

  /**
   * Moves on to the next part, and may wait for it. Returns false if there is none. Never fails.
   */
  protected abstract boolean advance();

  /**
   * Closes the current part. If this throws, the teardown records the failure and goes on.
   *
   * @return what must be torn down before the next part, if anything
   */
  protected abstract @Nullable Step closePart();

  final void enterFrom(@Nullable Frame caller) {
    this.caller = caller;
  }

  /** Returns the frame to go back to, which inherits this one's failure. */
  final @Nullable Frame leave() {
    Frame back = caller;
    if (back != null) {
      back.recordFailure(firstFailure);
    }
    caller = null;
    firstFailure = null;
    return back;
  }

  final void recordFailure(@Nullable Throwable failure) {
    if (firstFailure == null) {
      firstFailure = failure;
    }
  }

  final @Nullable Throwable firstFailure() {
    return firstFailure;
  }
}
