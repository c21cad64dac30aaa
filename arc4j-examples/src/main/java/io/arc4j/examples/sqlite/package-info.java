/** A binding to the system's SQLite. Its users see no arc4j type, and cannot crash it. */
@NullMarked
package io.arc4j.examples.sqlite;

import org.jspecify.annotations.NullMarked;
