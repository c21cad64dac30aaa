/** A cache that owns its values: {@link io.arc4j.caffeine.OwningCache}. */
@NullMarked
package io.arc4j.caffeine;

import org.jspecify.annotations.NullMarked;
