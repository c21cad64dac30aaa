package io.arc4j.internal;

import java.lang.invoke.SwitchPoint;

/** The switch that turns tracking on, for good. Until then the JIT compiles no trace of it. */
public final class Hook {
  /** The system property that asks for tracking from the start. */
  public static final String PROPERTY = "arc4j.leaks";

  private static final SwitchPoint OFF = new SwitchPoint();

  static {
    // The tracer rejects a wrong value. An initialiser that threw would explain itself only once.
    if (!System.getProperty(PROPERTY, "off").equals("off")) {
      turnOn();
    }
  }

  private Hook() {}

  public static boolean isOn() {
    return OFF.hasBeenInvalidated();
  }

  public static void turnOn() {
    if (!isOn()) {
      SwitchPoint.invalidateAll(new SwitchPoint[] {OFF});
    }
  }

  public static Tracer tracer() {
    return Loaded.TRACER;
  }

  /** By name, so that the handles do not depend on the package that reports on them. */
  private static final class Loaded {
    static final Tracer TRACER;

    static {
      try {
        var constructor = Class.forName("io.arc4j.leaks.Recorder").getDeclaredConstructor();
        constructor.setAccessible(true);
        TRACER = (Tracer) constructor.newInstance();
      } catch (ReflectiveOperationException e) {
        throw new ExceptionInInitializerError(e);
      }
    }

    private Loaded() {}
  }
}
