/**
 * Writes the missing close, retain or annotation into the source. A fix is offered only where it
 * cannot close anything early.
 */
@NullMarked
package io.arc4j.errorprone.internal.fixes;

import org.jspecify.annotations.NullMarked;
