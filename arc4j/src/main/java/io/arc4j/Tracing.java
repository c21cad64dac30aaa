package io.arc4j;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Hook;
import io.arc4j.internal.Trace;
import org.jspecify.annotations.Nullable;

/** The handles' calls into leak tracking. While that is off, each compiles to nothing. */
final class Tracing {
  private Tracing() {}

  /** For a handle that is taking over a strong count, which is given up if tracking fails. */
  static @Nullable Trace owner(Class<?> kind, HeapObject<?> object) {
    return Hook.isOn() ? traceOwner(kind, object) : null;
  }

  static @Nullable Trace opened(Class<?> kind, boolean owns, Counted target) {
    return Hook.isOn() ? Hook.tracer().opened(kind, owns, target) : null;
  }

  static void closed(@Nullable Trace trace) {
    if (Hook.isOn() && trace != null) {
      trace.closed();
    }
  }

  static @Nullable Throwable closeSite(@Nullable Trace trace) {
    return trace == null ? null : trace.closeSite();
  }

  static @Nullable Object account() {
    return Hook.isOn() ? Hook.tracer().account() : null;
  }

  static @Nullable Object switchAccount(@Nullable Object account) {
    return Hook.isOn() ? Hook.tracer().switchAccount(account) : null;
  }

  private static @Nullable Trace traceOwner(Class<?> kind, HeapObject<?> object) {
    try {
      return object.isImmortal() ? null : Hook.tracer().opened(kind, /* owns= */ true, object);
    } catch (RuntimeException | Error failure) {
      object.decrementAfter(failure);
      throw failure;
    }
  }
}
