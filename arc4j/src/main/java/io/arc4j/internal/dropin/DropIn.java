package io.arc4j.internal.dropin;

import io.arc4j.DeinitException;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Wrapper;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.io.Flushable;
import java.io.IOException;
import java.io.Serial;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The owner inside each wrapper from {@link Strong#as}. The wrappers give it its shape: {@link
 * DropInProxy} for interfaces, and {@link DropInStreams} for the four stream classes.
 */
final class DropIn<T> {
  /** A wrapper, or the handler of one that is a proxy. */
  interface Shaped extends Wrapper {
    DropIn<?> owner();

    @Override
    default Counted target() {
      return owner().object;
    }

    @Override
    default boolean hasBeenClosed() {
      return owner().closes.get() != 0;
    }
  }

  final ControlBlock<T> object;
  private final Class<?> shape;
  private final @Nullable Trace trace;
  private final AtomicInteger closes = new AtomicInteger();

  DropIn(ControlBlock<T> object, Class<?> shape) {
    this.object = object;
    this.shape = shape;
    this.trace = Tracking.opened(shape, /* owns= */ true, object);
  }

  /** For an owner that never got a wrapper. Its count stays the caller's. */
  void untrack() {
    Tracking.discard(trace);
  }

  static IllegalArgumentException unsuitable(Class<?> type, String why) {
    return new IllegalArgumentException("as() cannot make a " + type.getTypeName() + ": " + why);
  }

  /**
   * Calls the resource and keeps it alive meanwhile. If this owner is closed, answers with {@code
   * ifClosed}. If the resource's last close falls to this call and throws a checked exception that
   * the caller {@code declares}, throws that as it is.
   */
  <R extends @Nullable Object, X extends Throwable> R call(
      Use<? super T, ? extends R, X> body,
      Use<DropIn<T>, ? extends R, X> ifClosed,
      Predicate<Class<?>> declares)
      throws X {
    if (closes.get() != 0 || !object.tryIncrement()) {
      return ifClosed.apply(this);
    }
    R result;
    try {
      result = body.apply(object.ownedValue());
    } catch (Throwable failure) {
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
    try {
      Teardown.release(object);
    } catch (DeinitException failure) {
      throw DropIn.<X>unwrap(failure, declares);
    }
    return result;
  }

  /** Flushes and gives up this owner's count, once. Pass a checked failure to {@link #unwrap}. */
  void close() {
    Tracking.closed(trace);
    if (closes.getAndSet(1) == 0) {
      flushAndRelease();
    }
  }

  /**
   * Returns the resource's own text, as {@link java.io.StringWriter} needs, or that it is closed.
   */
  String describe() {
    return call(
        Object::toString,
        unused -> Misuse.describe(shape, object.type(), /* open= */ false),
        thrown -> false);
  }

  IOException closedIoException() {
    String message = closedMessage();
    IOException failure =
        Channel.class.isAssignableFrom(shape)
            ? new ClosedChannel(message)
            : new IOException(message);
    failure.initCause(Misuse.closeSite(trace));
    return failure;
  }

  IllegalStateException closedStateException() {
    return new IllegalStateException(closedMessage(), Misuse.closeSite(trace));
  }

  private String closedMessage() {
    return Misuse.name(shape, object.type())
        + " was used after close(). Give each owner its own with Strong.as().";
  }

  private void flushAndRelease() {
    try {
      // As a deinit runs, since an interrupted write would close a channel for every owner.
      if (object.ownedValue() instanceof Flushable flushable) {
        CleanUp.run(Flushable::flush, flushable);
      }
    } catch (RuntimeException | Error failure) {
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
    Teardown.release(object);
  }

  /** Returns the checked cause if the caller declares it, and otherwise throws the failure. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // `declares` stands for X.
  static <X extends Throwable> X unwrap(DeinitException failure, Predicate<Class<?>> declares) {
    Throwable cause = failure.getCause();
    if (cause == null || !declares.test(cause.getClass())) {
      throw failure;
    }
    for (Throwable later : failure.getSuppressed()) {
      Suppression.add(cause, later);
    }
    return (X) cause;
  }

  /** What users of a channel catch, with the message that its superclass cannot carry. */
  private static final class ClosedChannel extends ClosedChannelException {
    @Serial private static final long serialVersionUID = 1;

    private final String message;

    ClosedChannel(String message) {
      this.message = message;
    }

    @Override
    public String getMessage() {
      return message;
    }
  }
}
