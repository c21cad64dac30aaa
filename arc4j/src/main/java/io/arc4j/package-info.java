/**
 * Handles that close a shared resource the moment its last owner lets go. Start at {@link
 * io.arc4j.Strong}.
 *
 * <h2 id="rules">Rules that hold everywhere</h2>
 *
 * <ol>
 *   <li><b>One handle, one count.</b> Every owner has a handle of its own. Closing it gives up that
 *       count and no other. A second close, even one racing the first, does nothing.
 *   <li><b>Deinit is synchronous.</b> The close that gives up the last strong count runs the
 *       deinit, once, on that thread, before it returns. No collector, timer or background thread
 *       takes part, so a handle that is never closed is a leak, and so is a strong cycle. The one
 *       exception is an object that was given an executor with {@link io.arc4j.Strong#deinitOn}.
 *   <li><b>Memory consistency.</b> Whatever a thread did before closing its handle
 *       <i>happens-before</i> the deinit.
 *   <li><b>Counting is lock-free</b>, and your code never runs under a lock of the library's.
 *   <li><b>Results are owned and parameters are borrowed</b>, unless marked {@link
 *       io.arc4j.Borrowed} or {@link io.arc4j.Consumed}.
 *   <li><b>Misuse throws and changes nothing</b>, except that a consumed argument is still closed.
 *       A closed handle throws {@link IllegalStateException} and a null argument {@link
 *       NullPointerException}; methods do not repeat this.
 *   <li><b>One failure never skips other clean-up.</b> The first is thrown and the rest are
 *       suppressed on it. A deinit that throws counts as run. Unchecked failures pass through;
 *       checked ones arrive as the cause of a {@link io.arc4j.DeinitException}.
 *   <li><b>A pending interrupt does not reach a deinit.</b> The flag is cleared for it and restored
 *       after, because an interrupted thread's channel writes are lost. Nor does the earlier
 *       cancellation of a fork reach a deinit that the fork runs.
 *   <li><b>A call that throws has kept no count</b>, even for {@link OutOfMemoryError}. Closing a
 *       handle, a variable or a scope needs no heap. A call that overflows the stack may leak what
 *       it was handling, but never cleans anything up twice or early.
 * </ol>
 */
@NullMarked
package io.arc4j;

import org.jspecify.annotations.NullMarked;
