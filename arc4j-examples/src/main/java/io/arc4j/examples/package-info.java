/** The examples in the README and the docs. */
@NullMarked
package io.arc4j.examples;

import org.jspecify.annotations.NullMarked;
