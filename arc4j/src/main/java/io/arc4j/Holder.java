package io.arc4j;

import io.arc4j.internal.count.Step;
import org.jspecify.annotations.Nullable;

/**
 * An owner of other owners that a teardown can close without recursion.
 *
 * <p>Only one public class may extend this. With two, javac would infer this hidden type for a list
 * of both, and the user's code would not compile.
 */
abstract class Holder {
  /** Closes this holder, and leaves the teardown of what it held to the caller. */
  abstract @Nullable Step release();

  /** Tells whether closing this holder would do nothing. */
  abstract boolean isSpent();
}
