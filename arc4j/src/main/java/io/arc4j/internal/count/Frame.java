package io.arc4j.internal.count;

import org.jspecify.annotations.Nullable;

/**
 * A step that has several parts, such as a scope. It holds what a recursive teardown would keep in
 * a stack frame. It exists before the teardown starts, so that the teardown allocates nothing.
 */
public abstract class Frame implements Step {
  // The frame to go back to after this one. Transient tells a leak report that it owns nothing.
  transient @Nullable Frame caller;

  // The first failure of any part, at any depth.
  @Nullable Throwable firstFailure;

  /** A part has overflowed the stack. There may be too little left to close the others. */
  protected boolean hasOverflowed;

  /**
   * The teardown gave up on this frame for lack of stack. It is a field because a thread that has
   * no stack left cannot call a method.
   */
  public volatile boolean isAbandoned;

  /** Returns the frame that a teardown starts with in place of this one. */
  Frame entry() {
    return this;
  }

  /**
   * Moves on to the next part, and runs none of the user's code. If this throws, the teardown
   * abandons the frame.
   *
   * @return false if there is no part left
   */
  protected abstract boolean advance();

  /**
   * Closes the current part. If this throws, the teardown records the failure and goes on.
   *
   * @return what must be torn down before the next part, if anything
   */
  protected abstract @Nullable Step closePart();
}
