/** The one place where leak tracking sees handles open and close. Not for use outside arc4j. */
@NullMarked
package io.arc4j.internal.trace;

import org.jspecify.annotations.NullMarked;
