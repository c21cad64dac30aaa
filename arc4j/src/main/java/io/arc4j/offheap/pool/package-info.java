/**
 * A pooled allocator of bare addresses, which knows no handles. Start at {@link
 * io.arc4j.offheap.pool.Pool}. Not for use outside arc4j.
 */
@NullMarked
package io.arc4j.offheap.pool;

import org.jspecify.annotations.NullMarked;
