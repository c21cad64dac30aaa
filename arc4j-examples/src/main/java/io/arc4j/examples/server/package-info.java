/** An HTTP file server: a cache of mapped files, an index that changes, and a clean shutdown. */
@NullMarked
package io.arc4j.examples.server;

import org.jspecify.annotations.NullMarked;
