package io.arc4j;

import io.arc4j.internal.Trace;
import java.io.Flushable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.Serial;
import java.io.Writer;
import java.nio.channels.Channel;
import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The owner inside each wrapper from {@link Strong#as}. The wrappers give it its shape: {@link
 * DropInProxy} for interfaces, and {@link DropInStreams} for the four stream classes.
 */
final class DropIn<T> {
  private final HeapObject<T> object;
  private final Class<?> shape;
  private final @Nullable Trace trace;
  private final AtomicBoolean closed = new AtomicBoolean();

  private DropIn(HeapObject<T> object, Class<?> shape) {
    this.object = object;
    this.shape = shape;
    this.trace = Tracing.opened(shape, /* owns= */ true, object);
  }

  /** Returns a wrapper that has taken the caller's strong count, unless this throws. */
  static <I extends AutoCloseable> I wrap(HeapObject<?> object, Class<I> type) {
    Class<?> actual = object.type();
    if (!type.isAssignableFrom(actual)) {
      throw unsuitable(type, "the value is a " + actual.getTypeName() + ". Name a type it has.");
    }
    if (type.isInterface()) {
      return DropInProxy.wrap(type, () -> narrow(object, type));
    } else if (type.equals(InputStream.class)) {
      return type.cast(new DropInStreams.Input(narrow(object, InputStream.class)));
    } else if (type.equals(OutputStream.class)) {
      return type.cast(new DropInStreams.Output(narrow(object, OutputStream.class)));
    } else if (type.equals(Reader.class)) {
      return type.cast(new DropInStreams.CharInput(narrow(object, Reader.class)));
    } else if (type.equals(Writer.class)) {
      return type.cast(new DropInStreams.CharOutput(narrow(object, Writer.class)));
    }
    throw unsuitable(
        type, "it is a class. Name an interface, InputStream, OutputStream, Reader or Writer.");
  }

  static IllegalArgumentException unsuitable(Class<?> type, String why) {
    return new IllegalArgumentException("as() cannot make a " + type.getTypeName() + ": " + why);
  }

  @SuppressWarnings("unchecked") // wrap() has checked the value's class.
  private static <S> DropIn<S> narrow(HeapObject<?> object, Class<S> shape) {
    return new DropIn<>((HeapObject<S>) object, shape);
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
    if (closed.get() || !object.tryIncrement()) {
      return ifClosed.apply(this);
    }
    R result = object.applyOrDecrement(body);
    try {
      object.decrementAndMaybeDeinit();
    } catch (DeinitException failure) {
      throw DropIn.<X>unwrap(failure, declares);
    }
    return result;
  }

  /** Flushes and gives up this owner's count, once. Checked failures arrive as in {@link #call}. */
  <X extends Throwable> void close(Predicate<Class<?>> declares) throws X {
    Tracing.closed(trace);
    if (closed.getAndSet(true)) {
      return;
    }
    try {
      object.applyOrDecrement(DropIn::flush);
      object.decrementAndMaybeDeinit();
    } catch (DeinitException failure) {
      throw DropIn.<X>unwrap(failure, declares);
    }
  }

  /**
   * Returns the resource's own text, as {@link java.io.StringWriter} needs, or that it is closed.
   */
  String describe() {
    return call(
        Object::toString,
        _ -> Failures.describe(shape, object.type(), /* open= */ false),
        _ -> false);
  }

  IOException closedIoException() {
    String message = Failures.closedDropIn(shape, object.type());
    IOException failure =
        Channel.class.isAssignableFrom(shape)
            ? new ClosedChannel(message)
            : new IOException(message);
    failure.initCause(Tracing.closeSite(trace));
    return failure;
  }

  IllegalStateException closedStateException() {
    return new IllegalStateException(
        Failures.closedDropIn(shape, object.type()), Tracing.closeSite(trace));
  }

  /** Runs as a deinit does, since an interrupted write would close a channel for every owner. */
  private static Object flush(Object resource) {
    if (resource instanceof Flushable flushable) {
      Teardown.run(Flushable::flush, flushable);
    }
    return resource;
  }

  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // `declares` stands for X.
  private static <X extends Throwable> X unwrap(
      DeinitException failure, Predicate<Class<?>> declares) {
    Throwable cause = failure.getCause();
    if (cause == null || !declares.test(cause.getClass())) {
      throw failure;
    }
    for (Throwable later : failure.getSuppressed()) {
      Failures.suppress(cause, later);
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
