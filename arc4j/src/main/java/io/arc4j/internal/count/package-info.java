/** Counts and teardown. Nothing here knows a handle or a holder. Not for use outside arc4j. */
@NullMarked
package io.arc4j.internal.count;

import org.jspecify.annotations.NullMarked;
