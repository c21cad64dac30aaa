package io.arc4j.leaks.record;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Log;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import jdk.jfr.FlightRecorder;

/**
 * Reports handles that the collector finds still open. It has no thread: whoever opens a watched
 * handle looks for earlier ones that have been lost.
 */
final class Watchdog {
  private static final int MAX_WATCHED = 100_000;
  private static final int MAX_SITES = 10_000;
  private static final int MAX_LOST_PER_OPEN = 16;

  private static final ReferenceQueue<Object> LOST = new ReferenceQueue<>();
  private static final Set<Watch> WATCHED = ConcurrentHashMap.newKeySet();
  private static final Set<Stack> REPORTED = ConcurrentHashMap.newKeySet();

  private Watchdog() {}

  /** Holds nothing of the value, which may well lead back to the handle. */
  static final class Watch extends PhantomReference<Object> {
    private final Class<?> kind;
    private final Type type;
    private final Site site;

    private Watch(Object token, Class<?> kind, Type type, Site site) {
      super(token, LOST);
      this.kind = kind;
      this.type = type;
      this.site = site;
    }

    void cancel() {
      WATCHED.remove(this);
      clear();
    }
  }

  /** Reports handles that have been lost, and returns whether there is room to watch another. */
  static boolean patrol() {
    for (int i = 0; i < MAX_LOST_PER_OPEN && LOST.poll() instanceof Watch lost; i++) {
      if (WATCHED.remove(lost) && hasRoomToReport() && REPORTED.add(lost.site.stack())) {
        report(lost);
      }
    }
    return watching() < MAX_WATCHED;
  }

  /** Watches an object that dies with its handle. */
  static Watch watch(Object token, Class<?> kind, Type type, Site site) {
    var watch = new Watch(token, kind, type, site);
    WATCHED.add(watch);
    return watch;
  }

  static int watching() {
    return WATCHED.size();
  }

  /** The first report needs stack too, since it initialises the JDK's classes for text. */
  private static boolean hasRoomToReport() {
    return REPORTED.isEmpty() ? Headroom.isEnoughToInitialize() : REPORTED.size() < MAX_SITES;
  }

  private static void report(Watch lost) {
    String handle = Text.handle(lost.kind, lost.type);
    sendToJfr(handle, lost.site);
    String leak =
        Text.group(1, handle, List.of(lost.site.thread), lost.site.stack(), Text.MAX_FRAMES_SHOWN);
    Log.write(
        System.Logger.Level.WARNING,
        "A handle became unreachable without being closed: " + leak.stripTrailing(),
        /* failure= */ null);
  }

  static void sendToJfr(String what, Site site) {
    // The first use of an event class takes over 100 ms, even if nothing is recording.
    if (ModuleLayer.boot().findModule("jdk.jfr").isPresent() && FlightRecorder.isInitialized()) {
      LeakEvent.commit(what, site);
    }
  }
}
