/**
 * What every layer needs: the JDK's differences, failures, interrupts and field handles. Not for
 * use outside arc4j.
 */
@NullMarked
package io.arc4j.internal;

import org.jspecify.annotations.NullMarked;
