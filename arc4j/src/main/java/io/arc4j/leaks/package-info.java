/**
 * Finds handles that were never closed, and names the line that took each. Start at {@link
 * io.arc4j.leaks.LeakTracker}.
 *
 * <p>In production, {@code -Darc4j.leaks=sample} watches one handle in 1,024, and {@code all}
 * watches every one; the default is {@code off}. A watched handle that the collector finds still
 * open is reported, once for each stack, to the {@link java.lang.System.Logger} named {@code
 * io.arc4j} and as the JFR event {@code io.arc4j.Leak}. It is never closed, since its value may be
 * in use.
 */
@NullMarked
package io.arc4j.leaks;

import org.jspecify.annotations.NullMarked;
