/** The tasks and futures behind {@code Handoff}. */
@NullMarked
package io.arc4j.internal.task;

import org.jspecify.annotations.NullMarked;
