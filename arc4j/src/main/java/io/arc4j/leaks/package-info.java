/**
 * Finds handles that were never closed, and names the line that took each. Start at {@link
 * io.arc4j.leaks.LeakTracker}.
 *
 * <p>With no flag, a sample of values is watched, and one that is collected while it has an owner
 * is logged. {@code -Darc4j.leaks=off} ends that. To find the guilty handle, {@code sample} watches
 * one handle in 1,024, and {@code all} watches every one. A watched handle that the collector finds
 * still open is reported, once for each stack, to the {@link java.lang.System.Logger} named {@code
 * io.arc4j} and as the JFR event {@code io.arc4j.Leak}. It is never closed, since its value may be
 * in use.
 */
@NullMarked
package io.arc4j.leaks;

import org.jspecify.annotations.NullMarked;
