/** Arrow's memory from a budget, and blocks through Arrow's C data interface. */
@NullMarked
package io.arc4j.examples.arrow;

import org.jspecify.annotations.NullMarked;
