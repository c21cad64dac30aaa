/** Passes blocks to Netty, and charges Netty's buffers to a budget. */
module io.arc4j.netty {
  requires transitive io.arc4j;
  requires transitive io.netty.buffer;
  requires transitive io.netty.common;
  requires static org.jspecify;

  exports io.arc4j.netty;
}
