/** The wrappers that {@code Strong.as} returns. */
@NullMarked
package io.arc4j.internal.dropin;

import org.jspecify.annotations.NullMarked;
