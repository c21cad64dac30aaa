package io.arc4j;

import io.arc4j.internal.Headroom;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Teardown;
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
  interface Shaped extends Owner {
    DropIn<?> owner();
  }

  final ControlBlock<T> object;
  private final Class<?> shape;
  private final @Nullable Trace trace;
  private final AtomicInteger closes = new AtomicInteger(); // AtomicBoolean links on first use.

  // Counts that calls took and had no stack to give back. The close does. Written under this.
  private int owed;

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
    Throwable failure = null;
    try {
      return body.apply(object.ownedValue());
    } catch (Throwable e) {
      failure = e;
      throw e;
    } finally {
      int outcome = ControlBlock.SHARED;
      try {
        outcome = object.decrement(/* stopAt= */ 0);
      } catch (StackOverflowError noRoom) {
        synchronized (this) {
          try {
            owed++;
          } catch (
              StackOverflowError onEntry) { // HotSpot checks the stack once it has the monitor.
            owed++;
          }
        }
      }
      if (outcome == ControlBlock.LAST) {
        this.<X>tearDownAfter(failure, declares);
      }
    }
  }

  /** Flushes and gives up this owner's count, once. Pass a checked failure to {@link #unwrap}. */
  void close() {
    Headroom.require(Headroom.TO_CONTINUE); // Once this owner reads as closed, its count must go.
    Tracking.closed(trace);
    if (closes.getAndSet(1) != 0) {
      return;
    }
    if (owed > 0) {
      synchronized (this) {
        for (; owed > 0; owed--) {
          object.decrement(/* stopAt= */ 0); // Not the last: this owner has its own.
        }
      }
    }
    flushAndRelease();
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

  private <X extends Throwable> void tearDownAfter(
      @Nullable Throwable failure, Predicate<Class<?>> declares) throws X {
    try {
      Results.tearDownAfter(/* result= */ null, failure, object);
    } catch (DeinitException later) {
      throw DropIn.<X>unwrap(later, declares);
    }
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
