/**
 * Error Prone checks of ownership. They take their facts from one rule: results are owned and
 * parameters are borrowed, unless marked {@code @Borrowed} or {@code @Consumed}.
 *
 * <p>One analysis serves all six. Its packages are internal, and each uses only those before it:
 * {@code meaning}, {@code flow}, {@code rules} and {@code fixes}.
 */
@NullMarked
package io.arc4j.errorprone;

import org.jspecify.annotations.NullMarked;
