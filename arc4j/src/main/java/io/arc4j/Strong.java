package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Trace;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * One owner's hold on a shared value. The value's deinit runs when its last owner closes.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "strong"}
 *
 * <p>Give each owner a handle of its own with {@link #retain}. Every method may be called from any
 * thread and may race with any other, on the same handle too; counting is lock-free. The
 * {@linkplain io.arc4j package documentation} has the rules that all handles keep.
 *
 * @param <T> the type of the value
 */
public final class Strong<T> implements AutoCloseable {
  /*
   * Racing closes of one handle must agree on which of them gives up its count. The obvious way is
   * to swap a flag in the handle. That is a second atomic in every close, and the JIT must allocate
   * any object that an atomic touches.
   *
   * But a handle is nearly always closed by the thread that made it. So the maker only stores
   * `closedByMaker` and goes on to the decrement. On its own that is broken: another thread can
   * read the flag just before the store lands, and decrement too. The repair is that the other
   * thread first sets HANDED_OFF in the word that the maker compare-and-sets:
   *
   *   maker                                   any other thread
   *   store closedByMaker                     set HANDED_OFF
   *   decrement, unless HANDED_OFF            read closedByMaker; if set, stop
   *   if that was refused, swap `claimed`     swap `claimed`
   *
   * The word orders the two. If the decrement came first, it published the store, and the other
   * thread stops. If not, the decrement is refused, and the swap picks one winner.
   *
   * A handle from move() is usually on its way to another thread. It has no maker, so all who close
   * it go straight to the swap, and the object's other handles keep their cheap close.
   *
   * Never pass `this` to a method that a hot caller would not inline: that too makes the JIT
   * allocate the handle. Slow paths take the control block.
   */

  private static final VarHandle CLOSED_BY_MAKER =
      Fields.find(MethodHandles.lookup(), "closedByMaker", boolean.class);
  private static final VarHandle CLAIMED =
      Fields.find(MethodHandles.lookup(), "claimed", boolean.class);

  private static final long NO_MAKER = 0; // Thread ids are positive.

  final HeapObject<T> object;
  private final @Nullable Trace trace;

  // An id, not the thread, which a long-lived handle would keep from being collected.
  private final long maker;

  // Each goes from false to true. The handle is closed if either is set, unless its object is
  // immortal. No initialisers, which could overwrite a close after a racy publication.
  private volatile boolean closedByMaker;
  private volatile boolean claimed;

  /** Makes the handle for a strong count that the caller holds, or is about to take. */
  Strong(HeapObject<T> object) {
    this(object, Thread.currentThread().threadId());
  }

  private Strong(HeapObject<T> object, long maker) {
    this.object = object;
    this.maker = maker;
    this.trace = Tracing.owner(Strong.class, object);
  }

  /**
   * Takes ownership of a resource, which the last close will close.
   *
   * @param resource the resource; from now on only its handles may close it
   * @param <T> the type of the resource
   * @return the first owner
   */
  public static <T extends AutoCloseable> Strong<T> of(@Consumed T resource) {
    return of(requireNonNull(resource, "resource"), Teardown.CLOSE);
  }

  /**
   * Takes ownership of a value, which the last close will pass to {@code deinit}.
   *
   * @param value the value
   * @param deinit its clean-up
   * @param <T> the type of the value
   * @return the first owner
   */
  public static <T> Strong<T> of(@Consumed T value, Deinit<? super T> deinit) {
    return new Strong<>(HeapObject.of(Consuming.take(value, deinit), deinit));
  }

  /**
   * Takes ownership of a value that is cleaned up in two phases. The last strong close runs {@code
   * deinit}. After that, even if it threw, {@code free} runs as soon as no {@link Unowned} handle
   * remains: in the same close, or in the last unowned one.
   *
   * @param value the value
   * @param deinit ends the value's life
   * @param free gives back its storage
   * @param <T> the type of the value
   * @return the first owner
   */
  public static <T> Strong<T> of(
      @Consumed T value, Deinit<? super T> deinit, Deinit<? super T> free) {
    T taken = Consuming.take(requireNonNull(value, "value"));
    if (deinit == null || free == null) {
      throw Consuming.refuse(taken, deinit, free);
    }
    return new Strong<>(new HeapObject.Linked<T>(taken, deinit, free, /* parent= */ null));
  }

  /**
   * Wraps a value that needs no clean-up, such as a shared empty constant, for code that expects a
   * handle. Its owners are not counted. Closing or moving one of its strong handles leaves that
   * handle open, so one handle can be given to any number of consumers.
   *
   * @param value the value
   * @param <T> the type of the value
   * @return a handle that is open for ever
   */
  public static <T> Strong<T> immortal(T value) {
    return new Strong<>(HeapObject.immortal(requireNonNull(value, "value")));
  }

  /**
   * Makes a value out of several resources. What {@code body} puts in the scope is closed, newest
   * first, if {@code body} throws. Otherwise closing it becomes the value's deinit.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "build"}
   *
   * <p>The value itself is closed only if it is in the scope. The scope is lent to {@code body},
   * and reads as closed afterwards, though {@link Scope#cancel} still reaches its forks. A chain of
   * built values, each owning the next, may be any length.
   *
   * <p>Like any deinit, this one does not see an interrupt that is pending when it starts. So the
   * last close waits for the scope's forks, and does not stop them. To stop them, end {@code body}
   * with {@code scope.own(scope::cancel)}.
   *
   * @param body borrows the scope and returns the value
   * @param <T> the type of the value
   * @param <X> what {@code body} throws
   * @return the first owner
   * @throws X if {@code body} does
   */
  public static <T, X extends Throwable> Strong<T> build(Use<? super Scope, ? extends T, X> body)
      throws X {
    requireNonNull(body, "body");
    Scope scope = Scope.open();
    try {
      T value = Failures.requireResult(body.apply(scope), "body");
      return new Strong<>(HeapObject.built(value, scope.surrender()));
    } catch (Throwable failure) {
      Failures.cleanUpAfter(failure, scope::close);
      throw failure;
    }
  }

  /**
   * Makes a resource that needs a weak handle to itself, for the back pointers of its parts.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "cyclic"}
   *
   * <p>The weak handle is only lent to {@code make}, which must {@linkplain Weak#retain retain} it
   * to keep it. Until {@code make} returns, the object is live but has no owner, and loads as null.
   * If {@code make} throws, it loads as null for ever.
   *
   * @param make returns the resource
   * @param <T> the type of the resource
   * @param <X> what {@code make} throws
   * @return the first owner
   * @throws X if {@code make} does
   */
  public static <T extends AutoCloseable, X extends Throwable> Strong<T> cyclic(
      Use<? super Weak<T>, ? extends T, X> make) throws X {
    requireNonNull(make, "make");
    HeapObject<T> object = HeapObject.unborn();
    T resource;
    try (Weak<T> self = Weak.to(object.table())) {
      resource = Failures.requireResult(make.apply(self), "make");
    } catch (Throwable failure) {
      object.abandon();
      throw failure;
    }
    object.bear(resource, Teardown.CLOSE);
    return new Strong<>(object);
  }

  /**
   * Lends the value for as long as this handle is open, and touches no count. If another thread may
   * close this same handle meanwhile, call {@link #use} instead.
   *
   * @return the value, which the caller must not close
   */
  @Borrowed
  public T get() {
    T value = object.value; // Null only if the last close has overtaken us.
    if (value == null || !isOpen()) {
      throw closed(object, trace);
    }
    return value;
  }

  /**
   * Applies a function to the value, which stays alive throughout, even if this handle is closed
   * meanwhile. If every other owner has left by the end, this call runs the deinit.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "use"}
   *
   * @param body borrows the value
   * @param <R> the type of the result
   * @param <X> what {@code body} throws
   * @return what {@code body} returned
   * @throws X if {@code body} does
   */
  public <R extends @Nullable Object, X extends Throwable> R use(
      Use<? super T, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    increment();
    R result = object.applyOrDecrement(body);
    try {
      object.decrementAndMaybeDeinit();
    } catch (RuntimeException | Error failure) {
      Failures.cleanUpAfter(failure, () -> Consuming.discard(result));
      throw failure;
    }
    return result;
  }

  /**
   * Does as {@link #use}, for a body with no result.
   *
   * @param body borrows the value
   * @param <X> what {@code body} throws
   * @throws X if {@code body} does
   */
  public <X extends Throwable> void run(Action<? super T, X> body) throws X {
    requireNonNull(body, "body");
    increment();
    try {
      body.run(object.ownedValue());
    } catch (Throwable failure) {
      object.decrementAfter(failure);
      throw failure;
    }
    object.decrementAndMaybeDeinit();
  }

  /**
   * Adds an owner.
   *
   * @return a new handle to the same value
   */
  public Strong<T> retain() {
    increment();
    return new Strong<>(object);
  }

  /**
   * Passes this handle's count to a new handle, and leaves this one closed. That lets a handle out
   * of the try-with-resources block that guards it.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "move"}
   *
   * <p>Move a handle that another thread will close, too. That is safe without a move, but it makes
   * every later close of the value's handles a little slower.
   *
   * @return the new handle
   */
  public Strong<T> move() {
    if (!tryTakeCount() && !object.isImmortal()) {
      throw closed(object, trace);
    }
    return new Strong<>(object, NO_MAKER);
  }

  /**
   * {@linkplain #move Moves} this handle into a sink, and closes it if the sink throws.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "transfer"}
   *
   * <p>The sink must refuse by throwing. One that returns false, like {@code queue::offer}, leaks
   * the handle.
   *
   * @param sink owns the handle if it returns
   * @param <X> what {@code sink} throws
   * @throws X if {@code sink} does
   */
  public <X extends Throwable> void transfer(Action<? super Strong<T>, X> sink) throws X {
    requireNonNull(sink, "sink");
    Strong<T> moved = move();
    try {
      sink.run(moved);
    } catch (Throwable failure) {
      Failures.cleanUpAfter(failure, moved::close);
      throw failure;
    }
  }

  /**
   * Opens a resource that depends on this one. The child has counts of its own, and holds one count
   * of this value until its own deinit is over. So it is closed first, in whatever order the
   * handles close. A chain of children may be any length.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "child"}
   *
   * @param open borrows this value and returns the new resource
   * @param <C> the type of the new resource
   * @param <X> what {@code open} throws
   * @return the child's first owner
   * @throws X if {@code open} does
   */
  public <C extends AutoCloseable, X extends Throwable> Strong<C> child(
      Use<? super T, ? extends C, X> open) throws X {
    return child(open, Teardown.CLOSE);
  }

  /**
   * Does as {@link #child(Use)}, for a value with a clean-up of its own.
   *
   * @param open borrows this value and returns the new one
   * @param deinit the new value's clean-up, during which this value is still alive
   * @param <C> the type of the new value
   * @param <X> what {@code open} throws
   * @return the child's first owner
   * @throws X if {@code open} does
   */
  public <C, X extends Throwable> Strong<C> child(
      Use<? super T, ? extends C, X> open, Deinit<? super C> deinit) throws X {
    return derive(open, "open", requireNonNull(deinit, "deinit"));
  }

  /**
   * Makes a handle to a part of this value that keeps the whole alive: a {@linkplain #child(Use)
   * child} with no deinit.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "project"}
   *
   * @param part borrows this value and returns the part
   * @param <P> the type of the part
   * @param <X> what {@code part} throws
   * @return the part's first owner
   * @throws X if {@code part} does
   */
  public <P, X extends Throwable> Strong<P> project(Use<? super T, ? extends P, X> part) throws X {
    return derive(part, "part", /* deinit= */ null);
  }

  /**
   * Adds an owner in the resource's own shape, for code that knows nothing of handles and will
   * close what it is given.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "as"}
   *
   * <ul>
   *   <li>{@code close()} gives up one count, after a flush if the resource is {@link
   *       java.io.Flushable}. Like a deinit, the flush sees no pending interrupt.
   *   <li>Other calls go to the resource and keep it alive while they run. {@code equals} and
   *       {@code hashCode} go by the wrapper's identity.
   *   <li>Exceptions that a method declares arrive unwrapped, from {@code close()} too.
   *   <li>A call that returns the resource itself returns the wrapper, unless the caller asked for
   *       a type that the wrapper does not have, as {@code unwrap(VendorConnection.class)} does.
   *   <li>After close, {@code isClosed()} and {@code isOpen()} say so. Other calls throw {@link
   *       java.io.IOException} where they may, and otherwise {@link IllegalStateException}.
   * </ul>
   *
   * <p>Objects that the resource hands out are not wrapped: a statement's {@code getConnection()}
   * is the real connection, and closing that closes it for every owner. So do methods that end the
   * resource under another name, such as {@code abort} or {@code shutdown}.
   *
   * @param type an interface that the value implements, or whichever it is of {@code InputStream},
   *     {@code OutputStream}, {@code Reader} and {@code Writer}
   * @param <I> the type of the wrapper
   * @return the wrapper
   * @throws IllegalArgumentException if {@code type} is anything else, or is sealed, or is hidden
   *     from this library by its module
   */
  public <I extends AutoCloseable> I as(Class<I> type) {
    requireNonNull(type, "type");
    increment();
    try {
      return DropIn.wrap(object, type);
    } catch (Throwable failure) {
      object.decrementAfter(failure);
      throw failure;
    }
  }

  /**
   * Makes a handle that does not keep the value alive, and that can tell when it has gone.
   *
   * @return a new weak handle
   */
  public Weak<T> weak() {
    SideTable<T> table = isOpen() ? object.promote() : null;
    // With an owner left after promotion, the deinit is sure to leave its outcome in the table.
    if (table == null || !table.hasOwner()) {
      throw closed(object, trace);
    }
    return Weak.to(table);
  }

  /**
   * Makes a handle that does not keep the value alive, for a holder that the owners outlive.
   *
   * @return a new unowned handle
   */
  public Unowned<T> unowned() {
    if (!isOpen() || !object.tryIncrementUnowned()) {
      throw closed(object, trace);
    }
    return new Unowned<>(object);
  }

  /**
   * Adds an owner that only this thread can use, and that retains and closes without atomics.
   *
   * @return a new confined handle
   */
  public Confined<T> confine() {
    increment();
    return Confined.holding(object);
  }

  /**
   * Reads the object's counts. This works on a closed handle too.
   *
   * @return a snapshot
   */
  public RefCounts counts() {
    return object.counts();
  }

  /**
   * Tells whether two handles, open or closed, count the owners of one object. A child is another
   * object, and so is the same value wrapped a second time.
   *
   * @param other another handle
   * @return true if the handles come from the same first owner
   */
  @SuppressWarnings("ReferenceEquality")
  public boolean sharesCountsWith(Strong<?> other) {
    return object == requireNonNull(other, "other").object;
  }

  /**
   * Tells whether this handle is open. Other handles to the value make no difference.
   *
   * @return false once this handle has been closed, moved or consumed
   */
  public boolean isOpen() {
    return !(closedByMaker || claimed) || object.isImmortal();
  }

  /**
   * Gives up this handle's count and, if it was the last, runs the deinit before returning. Does
   * nothing if the handle is already closed. If the deinit throws, the handle is closed all the
   * same.
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    Tracing.closed(trace);
    if (isMaker()) {
      if (!markClosedByMaker() || object.decrementAndMaybeDeinit(CountWord.HANDED_OFF)) {
        return;
      }
    } else if (!warnMaker()) {
      return;
    }
    if (arbitrate()) {
      object.decrementAndMaybeDeinit(/* stopAt= */ 0);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Failures.describe(Strong.class, object.type(), isOpen());
  }

  /** Closes this handle and leaves its count with the caller. Returns true to one caller only. */
  boolean tryTakeCount() {
    Tracing.closed(trace);
    return (isMaker() ? markClosedByMaker() : warnMaker()) && arbitrate();
  }

  private void increment() {
    if (!isOpen() || !object.tryIncrement()) {
      throw closed(object, trace);
    }
  }

  private boolean isMaker() {
    return maker == Thread.currentThread().threadId();
  }

  /** The maker's first step in closing. Returns false if it has been here before. */
  private boolean markClosedByMaker() {
    if (closedByMaker) {
      return false;
    }
    // A volatile store would cost the atomic that this protocol exists to save. The caller's next
    // atomic publishes it. Partner: the read in warnMaker. Test: CloseRaces.AgainstClose.
    CLOSED_BY_MAKER.setRelease(this, true);
    return true;
  }

  /** Any other thread's first step in closing. Returns false if the handle is closed already. */
  private boolean warnMaker() {
    return maker == NO_MAKER || (object.tryHandOff() && !closedByMaker);
  }

  /** Returns true to exactly one caller. */
  private boolean arbitrate() {
    return !(boolean) CLAIMED.getAndSet(this, true);
  }

  private <C, X extends Throwable> Strong<C> derive(
      Use<? super T, ? extends C, X> open, String parameter, @Nullable Deinit<? super C> deinit)
      throws X {
    requireNonNull(open, parameter);
    increment();
    C value =
        object.applyOrDecrement(whole -> Failures.requireResult(open.apply(whole), parameter));
    return new Strong<>(new HeapObject.Linked<C>(value, deinit, /* free= */ null, object));
  }

  private static IllegalStateException closed(HeapObject<?> object, @Nullable Trace trace) {
    return Failures.closed(Strong.class, object.type(), trace);
  }
}
