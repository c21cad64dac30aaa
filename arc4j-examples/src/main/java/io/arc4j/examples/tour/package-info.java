/** The tour: the library at work, with what it observes printed. */
@NullMarked
package io.arc4j.examples.tour;

import org.jspecify.annotations.NullMarked;
