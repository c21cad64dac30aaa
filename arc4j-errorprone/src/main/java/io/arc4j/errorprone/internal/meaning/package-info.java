/**
 * What calls and declarations mean for ownership. {@code Contract} reads signatures, {@code
 * CallTable} knows the JDK and the library, and {@code Summaries} reads the rest of the same file.
 * Nothing here goes by the name of a user's method or variable.
 */
@NullMarked
package io.arc4j.errorprone.internal.meaning;

import org.jspecify.annotations.NullMarked;
