package io.arc4j.internal.dropin;

import io.arc4j.Deinit;
import io.arc4j.DeinitException;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Managed;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Step;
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
 * The owner inside each wrapper from {@link Strong#as}. It holds one strong count. The other
 * classes here give it the shape of each family of types.
 */
public final class DropIn<T> {
  /** A wrapper, or the handler of one that is a proxy. */
  interface Shaped extends Wrapper {
    DropIn<?> owner();

    @Override
    default Counted target() {
      return owner().object;
    }

    @Override
    default boolean hasBeenClosed() {
      return owner().isClosed();
    }
  }

  private static final int CLOSED = 1;
  private static final int ONE_CALL = 2;

  final ControlBlock<T> object;
  private final Class<?> shape;
  private final @Nullable Trace trace;
  final boolean deinitIsClose;

  // True if a call does not keep the resource alive. The last close then ends it under that call,
  // which is how a blocked read is woken. Streams and channels are made to allow that.
  private final boolean closesAtOnce;

  // | calls in progress (31) | CLOSED |      The count goes when this becomes exactly CLOSED.
  private final AtomicInteger state = new AtomicInteger();

  // Set if this owner's close has closed such a resource. That then gives its own answers.
  private volatile @Nullable T closedResource;

  /** Takes the caller's strong count. */
  DropIn(ControlBlock<T> object, Class<?> shape, boolean mayCloseUnderACall) {
    this.object = object;
    this.shape = shape;
    this.deinitIsClose = object instanceof Managed<T> managed && managed.onlyCloses();
    this.closesAtOnce = mayCloseUnderACall && deinitIsClose && object.peekParents().isEmpty();
    this.trace = Tracking.opened(shape, /* owns= */ true, object);
  }

  /** For an owner that never got a wrapper. Its count stays the caller's. */
  void untrack() {
    Tracking.discard(trace);
  }

  static IllegalArgumentException unsuitable(Class<?> type, String why) {
    return new IllegalArgumentException("as() cannot make a " + type.getTypeName() + ": " + why);
  }

  boolean isClosed() {
    return (state.get() & CLOSED) != 0;
  }

  /**
   * Tells whether nobody else has the resource. A projection's belongs to the whole's owners too.
   */
  boolean isOnlyOwner() {
    return !(object instanceof Managed.Projection) && object.counts().strong() == 1;
  }

  /** Tells whether closing the resource behind the counts would take it from anyone. */
  boolean mustProtect() {
    return !deinitIsClose || !isOnlyOwner();
  }

  /**
   * Calls the resource. If this owner is closed, answers with {@code ifClosed}. If the resource's
   * last close falls to this call and throws a checked exception that the caller {@code declares},
   * throws that as it is.
   */
  <R extends @Nullable Object, X extends Throwable> R call(
      Use<? super T, ? extends R, X> body,
      Use<DropIn<T>, ? extends R, X> ifClosed,
      Predicate<Class<?>> declares)
      throws X {
    T resource = enter();
    if (resource == null) {
      return ifClosed.apply(this);
    }
    R result;
    try {
      result = body.apply(resource);
    } catch (Throwable failure) {
      Teardown.runAfter(failure, exit());
      throw failure;
    }
    try {
      Teardown.runOutOfLine(exit());
    } catch (DeinitException failure) {
      throw DropIn.<X>unwrap(failure, declares);
    }
    return result;
  }

  /** Calls the resource, for a method that declares IOException. */
  <R extends @Nullable Object> R callIo(Use<? super T, ? extends R, IOException> body)
      throws IOException {
    return this.<R, IOException>call(
        body,
        closed -> {
          throw closed.closedIoException();
        },
        DropIn::isIo);
  }

  /**
   * Begins a call, and returns the resource. Returns null, and begins none, if this owner is
   * closed.
   */
  @Nullable T enter() {
    if (closesAtOnce) {
      return isClosed() ? closedResource : object.peekValue();
    }
    return tryAddUnlessClosed(ONE_CALL) ? object.ownedValue() : null;
  }

  /** Ends a call. Returns what the caller must tear down, if anything. */
  @Nullable Step exit() {
    return closesAtOnce ? null : releaseIfLastCall();
  }

  /** Flushes and gives up this owner's count, once. Pass a checked failure to {@link #unwrap}. */
  void close() {
    close(DropIn::flush);
  }

  /** Gives up this owner's count, once. First it runs a step of its own, as a deinit is run. */
  void close(Deinit<? super T> first) {
    if (!tryBeginClose()) {
      return;
    }
    T resource = object.ownedValue();
    Throwable failure = CleanUp.attempt(first, resource);
    failure = failure == null ? null : CleanUp.unchecked(failure, resource.getClass());
    Step last = releaseIfLastCall();
    try {
      Teardown.run(last);
    } catch (RuntimeException | Error later) {
      failure = Suppression.first(failure, later);
    }
    if (last != null && closesAtOnce && !Plan.hasOwnExecutor(object)) {
      closedResource = resource;
    }
    Suppression.throwIfAny(failure);
  }

  /** Closes this owner, for a {@code close()} that declares IOException. */
  void closeIo(Deinit<? super T> first) throws IOException {
    try {
      close(first);
    } catch (DeinitException failure) {
      throw DropIn.<IOException>unwrap(failure, DropIn::isIo);
    }
  }

  /** Gives up this owner's count, once. Returns what the caller must tear down, if anything. */
  @Nullable Step release() {
    return tryBeginClose() ? releaseIfLastCall() : null;
  }

  static void flush(Object resource) throws IOException {
    if (resource instanceof Flushable flushable) {
      flushable.flush();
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
    return withCloseSite(
        Channel.class.isAssignableFrom(shape)
            ? new ClosedChannel(message)
            : new IOException(message));
  }

  IllegalStateException closedStateException() {
    return withCloseSite(new IllegalStateException(closedMessage()));
  }

  String closedMessage() {
    return Misuse.name(shape, object.type())
        + " was used after close(). Give each owner its own with Strong.as().";
  }

  /** While leaks are tracked, this gives an exception the stack of the close as its cause. */
  <X extends Throwable> X withCloseSite(X failure) {
    failure.initCause(Misuse.closeSite(trace));
    return failure;
  }

  /** The close counts as a call, so that the resource lives until it has ended. */
  private boolean tryBeginClose() {
    Tracking.closed(trace);
    return tryAddUnlessClosed(ONE_CALL | CLOSED);
  }

  private boolean tryAddUnlessClosed(int amount) {
    for (int current = state.get(); (current & CLOSED) == 0; current = state.get()) {
      if (state.compareAndSet(current, current + amount)) {
        return true;
      }
    }
    return false;
  }

  private @Nullable Step releaseIfLastCall() {
    return state.addAndGet(-ONE_CALL) == CLOSED && object.decrement() ? object : null;
  }

  private static boolean isIo(Class<?> thrown) {
    return IOException.class.isAssignableFrom(thrown);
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
