package io.arc4j.internal.owner;

import io.arc4j.internal.Platform;
import io.arc4j.internal.trace.Observer.Trace;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** The errors for misuse that several classes report. Each says what to do instead. */
public final class Misuse {
  private Misuse() {}

  /** Names a handle without calling any of the user's code: {@code Strong<java.io.File>}. */
  public static String name(Class<?> kind, Type valueType) {
    return kind.getSimpleName() + '<' + valueType.getTypeName() + '>';
  }

  public static String describe(Class<?> kind, Type valueType, boolean open) {
    return name(kind, valueType) + (open ? "[open]" : "[closed]");
  }

  public static IllegalStateException closed(Class<?> kind, Type valueType, @Nullable Trace trace) {
    return new IllegalStateException(
        name(kind, valueType)
            + " was used after close(), or after it was moved or consumed."
            + " Give each owner its own handle with retain().",
        closeSite(trace));
  }

  /** Returns the stack of a handle's close, if tracking has recorded it. */
  public static @Nullable Throwable closeSite(@Nullable Trace trace) {
    return trace == null ? null : trace.closeSite();
  }

  public static IllegalStateException closedVariable(Class<?> kind) {
    return new IllegalStateException(
        kind.getSimpleName() + " was written after close(). To empty it for now, store(null).");
  }

  public static IllegalStateException notInScope(Object value) {
    return new IllegalStateException(
        "The body of Strong.build() returned a "
            + value.getClass().getTypeName()
            + " that its Scope does not hold, so nothing would close it. Return scope.own(value)."
            + " If it is a part of another value, and must not be closed, project() that value.");
  }

  public static RuntimeException wrongThread(String what, Thread owner) {
    return Platform.wrongThread(
        what
            + " belongs to "
            + owner
            + " but was used by "
            + Thread.currentThread()
            + ". Give other threads a handle from share().");
  }

  /** For an owner that only its own thread can close. {@code where} is where it was given. */
  public static IllegalArgumentException confined(Object owner, String where) {
    return new IllegalArgumentException(
        "Only its own thread can close a "
            + owner.getClass().getSimpleName()
            + " of this kind, so it cannot be "
            + where
            + ". It has been closed. Use try-with-resources on this thread, or pass a Strong"
            + " handle instead: from Confined.share(), or the one that the view was opened on.");
  }

  /** Returns {@code result}, which the user's function called {@code parameter} gave. */
  public static <T> T requireResult(@Nullable T result, String parameter) {
    if (result == null) {
      throw new NullPointerException(parameter + " returned null");
    }
    return result;
  }
}
