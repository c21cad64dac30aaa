/** Automatic reference counting: a shared resource is closed the moment its last owner lets go. */
module io.arc4j {
  requires static java.sql;
  requires static jdk.jfr;
  requires static org.jspecify;

  exports io.arc4j;
  exports io.arc4j.leaks;
  exports io.arc4j.offheap;

  uses io.arc4j.internal.trace.Observer;

  provides io.arc4j.internal.trace.Observer with
      io.arc4j.leaks.record.Recorder;
}
