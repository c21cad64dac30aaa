package io.arc4j.internal.trace;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Counted;
import io.arc4j.internal.trace.Observer.Trace;
import java.lang.invoke.SwitchPoint;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * The switch that turns leak tracking on, for good, and the calls that pass through it. While it is
 * off, the JIT compiles each call to nothing.
 */
public final class Tracking {
  /** The system property that asks for tracking from the start. */
  public static final String PROPERTY = "arc4j.leaks";

  private static final SwitchPoint OFF = new SwitchPoint();

  // Set before the switch is thrown.
  private static volatile @Nullable Observer observer;

  static {
    // The observer rejects a wrong value. An initialiser that threw would explain itself only once.
    if (!System.getProperty(PROPERTY, "off").equals("off")) {
      turnOn(ServiceLoader.load(Observer.class, Observer.class.getClassLoader()).iterator().next());
    }
  }

  private Tracking() {}

  public static synchronized void turnOn(Observer with) {
    if (!isOn()) {
      observer = with;
      SwitchPoint.invalidateAll(new SwitchPoint[] {OFF});
    }
  }

  public static boolean isOn() {
    return OFF.hasBeenInvalidated();
  }

  public static @Nullable Trace opened(Class<?> kind, boolean owns, Counted target) {
    return isOn() ? requireNonNull(observer).opened(kind, owns, target) : null;
  }

  /**
   * Records an activity until its trace is discarded. With no heap, the activity goes on without.
   */
  public static @Nullable Trace began(Class<? extends Activity> kind, Counted target) {
    try {
      return opened(kind, /* owns= */ true, target);
    } catch (OutOfMemoryError noRoom) {
      return null;
    }
  }

  public static boolean followsAll() {
    return isOn() && requireNonNull(observer).followsAll();
  }

  public static void closed(@Nullable Trace trace) {
    if (isOn() && trace != null) {
      trace.closed();
    }
  }

  public static void discard(@Nullable Trace trace) {
    if (isOn() && trace != null) {
      trace.discard();
    }
  }

  // With no memory, work goes on without its account. A clean-up must not fail for this.

  public static @Nullable Object account() {
    try {
      return isOn() ? requireNonNull(observer).account() : null;
    } catch (OutOfMemoryError noRoom) {
      return null;
    }
  }

  public static @Nullable Object switchAccount(@Nullable Object account) {
    try {
      return isOn() ? requireNonNull(observer).switchAccount(account) : null;
    } catch (OutOfMemoryError noRoom) {
      return null;
    }
  }
}
