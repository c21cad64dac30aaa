package io.arc4j.leaks.record;

import io.arc4j.internal.Fields;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Log;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Event;
import io.arc4j.internal.count.Listeners;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.trace.Tracking;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Type;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Logs values that are collected while they have an owner, unless a flag says otherwise. It has no
 * thread: whoever makes a value looks for earlier ones that have been lost. It keeps only text, so
 * it pins no class loader.
 */
public final class LeakLog {
  private static final boolean IS_ON = System.getProperty(Tracking.PROPERTY) == null;

  // Past this many, a type's oldest value is no longer watched. It has probably not leaked.
  private static final int MAX_WATCHED_PER_TYPE = 1_000;
  private static final int MAX_PLACES = 10_000;
  private static final int MAX_LOST_PER_VALUE = 64;

  private static final ReferenceQueue<Object> LOST = new ReferenceQueue<>();

  // The monitor of WATCHED guards both. Each set is in order of age, and is never empty.
  private static final Map<String, Set<Watch>> WATCHED = new HashMap<>();
  private static final Set<String> REPORTED_PLACES = new HashSet<>();

  // Not final, so that the JIT cannot inline the rare work into every call that makes a value.
  @SuppressWarnings("FieldCanBeFinal")
  private static MethodHandle outOfLine =
      Fields.findAction(MethodHandles.lookup(), "patrolAndWatch", ControlBlock.class);

  private LeakLog() {}

  /** The quick test of whether to {@link #offer} a new value, which most values fail. */
  public static boolean considers(Type type) {
    try {
      return IS_ON && Sampler.considers(type);
    } catch (OutOfMemoryError noRoom) {
      return false;
    }
  }

  /** Reports values that have been lost, and perhaps watches a new one until its deinit is over. */
  public static void offer(ControlBlock<?> object) {
    try {
      outOfLine.invokeExact(object);
    } catch (OutOfMemoryError noRoom) {
      // The value matters more than its watch.
    } catch (Throwable unchecked) {
      throw Suppression.rethrow(unchecked);
    }
  }

  @SuppressWarnings("UnusedMethod") // Called through outOfLine.
  private static void patrolAndWatch(ControlBlock<?> object) {
    for (int i = 0; i < MAX_LOST_PER_VALUE && LOST.poll() instanceof Watch lost; i++) {
      if (forget(lost) && hasRoomToReport() && isFirstFromItsPlace(lost)) {
        report(lost);
      }
    }
    if (Sampler.admits(object.type(), System.nanoTime())) {
      watch(object);
    }
  }

  private static void watch(ControlBlock<?> object) {
    var watch = new Watch(object);
    Plan.of(object).listeners().add(Event.DEINITED, watch);
    synchronized (WATCHED) {
      Set<Watch> ofType = WATCHED.computeIfAbsent(watch.type, type -> new LinkedHashSet<>());
      ofType.add(watch);
      if (ofType.size() > MAX_WATCHED_PER_TYPE) {
        ofType.remove(ofType.iterator().next());
      }
    }
  }

  private static boolean forget(Watch watch) {
    synchronized (WATCHED) {
      Set<Watch> ofType = WATCHED.get(watch.type);
      boolean wasWatched = ofType != null && ofType.remove(watch);
      if (ofType != null && ofType.isEmpty()) {
        WATCHED.remove(watch.type);
      }
      return wasWatched;
    }
  }

  /** The first report initialises the JDK's classes for text. */
  private static boolean hasRoomToReport() {
    synchronized (WATCHED) {
      return !REPORTED_PLACES.isEmpty() || Headroom.isEnoughToInitialize();
    }
  }

  private static boolean isFirstFromItsPlace(Watch lost) {
    String place = lost.type + " at " + lost.site.stack().place();
    synchronized (WATCHED) {
      return REPORTED_PLACES.size() < MAX_PLACES && REPORTED_PLACES.add(place);
    }
  }

  private static void report(Watch lost) {
    Watchdog.sendToJfr(lost.type, lost.site);
    String made =
        Text.group(
            1, lost.type, List.of(lost.site.thread), lost.site.stack(), Text.MAX_FRAMES_SHOWN);
    Log.write(
        System.Logger.Level.WARNING,
        "A value became unreachable while it had an owner, so it was never closed: "
            + made
            + "That is where it was made. To find the handle that was left open, run with -D"
            + Tracking.PROPERTY
            + "=all.",
        /* failure= */ null);
  }

  private static final class Watch extends PhantomReference<Object> implements Listeners.Listener {
    final String type;
    final Site site = new Site();

    Watch(ControlBlock<?> object) {
      super(object, LOST);
      type = Text.value(object.type());
      var unused = site.stack(); // Until it is read, it holds the classes of its frames.
    }

    @Override
    public void onEvent(@Nullable Throwable failure) {
      forget(this);
    }
  }
}
