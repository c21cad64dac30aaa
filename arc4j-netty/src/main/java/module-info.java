/** Passes blocks to Netty, and Netty's buffers to arc4j, with no copy. */
module io.arc4j.netty {
  requires transitive io.arc4j;
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires static org.jspecify;

  exports io.arc4j.netty;
}
