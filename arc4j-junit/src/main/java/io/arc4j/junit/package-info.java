/** Leak checking for tests. Only this package needs JUnit Jupiter, 5.13 or later. */
@NullMarked
package io.arc4j.junit;

import org.jspecify.annotations.NullMarked;
