/** A binding to a little of GLib's object system, which has reference counts of its own. */
@NullMarked
package io.arc4j.examples.gobject;

import org.jspecify.annotations.NullMarked;
