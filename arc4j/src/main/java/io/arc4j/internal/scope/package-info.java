/** What a scope holds, and the threads of its forks. */
@NullMarked
package io.arc4j.internal.scope;

import org.jspecify.annotations.NullMarked;
