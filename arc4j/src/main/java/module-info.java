/** Automatic reference counting: a shared resource is closed the moment its last owner lets go. */
module io.arc4j {
  requires static org.jspecify;

  exports io.arc4j;
  exports io.arc4j.offheap;
}
