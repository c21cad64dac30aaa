/**
 * Error Prone checks of ownership. They take their facts from one rule: results are owned and
 * parameters are borrowed, unless marked {@code @Borrowed} or {@code @Consumed}.
 *
 * <p>There are three parts.
 *
 * <ul>
 *   <li>What a call does. {@code Contract} reads signatures, {@code CallTable} knows the JDK, and
 *       {@code Summaries} reads the other methods of the same file.
 *   <li>The analysis. {@code Flow} runs each body over its control-flow graph, with a small set of
 *       {@code World}s at each point. {@code Steps}, {@code Calls} and {@code Conditions} turn the
 *       graph's nodes into events, and {@code Effects} says what each event means. Whatever it
 *       cannot follow it forgets, so that doubt ends in silence.
 *   <li>The checks. Each {@code Mistake} has its words, and the checks that report it.
 * </ul>
 *
 * <p>Code that the five errors once accepted must keep compiling. So a finding is an error only if
 * it is <i>basic</i>: it rests on the library's own types, on local variables and on checked
 * exceptions alone. Every other finding is a warning, from a check with another name.
 */
@NullMarked
package io.arc4j.errorprone;

import org.jspecify.annotations.NullMarked;
