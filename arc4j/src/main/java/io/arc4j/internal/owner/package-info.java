/** What the library does with an owner of any kind: take it, close it, or refuse it. */
@NullMarked
package io.arc4j.internal.owner;

import org.jspecify.annotations.NullMarked;
