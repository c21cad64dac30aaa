package io.arc4j.leaks.record;

import static java.util.stream.Collectors.joining;

import jdk.jfr.Category;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;

/** The JFR event. Its own stack would be that of whoever happened to find the leak. */
@Name("io.arc4j.Leak")
@Label("Leaked Handle")
@Category("arc4j")
@StackTrace(false)
final class LeakEvent extends Event {
  @Label("Handle")
  final String handle;

  @Label("Taken On Thread")
  final String takenOn;

  @Label("Taken At")
  final String takenAt;

  private LeakEvent(String handle, Site site) {
    this.handle = handle;
    takenOn = site.thread;
    takenAt = site.stack().frames().stream().map(String::valueOf).collect(joining("\n"));
  }

  static void commit(String handle, Site site) {
    new LeakEvent(handle, site).commit();
  }
}
