/**
 * Error Prone checks of ownership. They take their facts from one rule: results are owned and
 * parameters are borrowed, unless marked {@code @Borrowed} or {@code @Consumed}.
 *
 * <p>Four of the checks report what one shared analysis finds. It runs each method on its own, over
 * a set of {@code World}s, one for each way that control can have come. {@code Statements} and
 * {@code Expressions} move those through the code, and {@code Effects} says what each event means.
 * Whatever it cannot follow, it forgets, so that doubt ends in silence.
 */
@NullMarked
package io.arc4j.errorprone;

import org.jspecify.annotations.NullMarked;
