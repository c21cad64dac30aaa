/** Records which handles are open, and where each was taken. Not for use outside arc4j. */
@NullMarked
package io.arc4j.leaks.record;

import org.jspecify.annotations.NullMarked;
