/** Converts between handles and Netty's counted objects. It works with Netty 4.1 and 4.2. */
@NullMarked
package io.arc4j.netty;

import org.jspecify.annotations.NullMarked;
