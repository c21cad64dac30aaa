/**
 * What is a mistake. {@code FileAnalysis} finds each body, {@code Steps} and its helpers turn the
 * graph's nodes into events, and {@code Rules} says what each event means. Whatever they cannot
 * follow they forget, so that doubt ends in silence.
 */
@NullMarked
package io.arc4j.errorprone.internal.rules;

import org.jspecify.annotations.NullMarked;
