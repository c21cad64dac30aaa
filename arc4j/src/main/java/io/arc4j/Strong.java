package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Background;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Fields;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Platform;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Managed;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.SideTable;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.dropin.DropIns;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.trace.Activity;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import io.arc4j.kotlin.LeavesHandleOpen;
import io.arc4j.leaks.record.LeakLog;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import kotlin.internal.LowPriorityInOverloadResolution;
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
public final class Strong<T> extends AbstractOwner {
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
   *
   * A new handle is allocated before its count is taken, so that a full heap costs no count.
   */

  private static final VarHandle CLOSED_BY_MAKER =
      Fields.find(MethodHandles.lookup(), "closedByMaker", boolean.class);
  private static final VarHandle CLAIMED =
      Fields.find(MethodHandles.lookup(), "claimed", boolean.class);

  // Thread ids are positive. A thread whose id cannot be trusted is never a maker: the
  // fallback ids of a handle and of a closing thread differ, so that they cannot match.
  private static final long NO_MAKER = 0;
  private static final long NOT_A_MAKER = -1;

  final ControlBlock<T> object;
  private final @Nullable Trace trace;

  // An id, not the thread, which a long-lived handle would keep from being collected.
  private final long maker;

  // Each goes from false to true, once. The handle is closed if either is set, unless its object is
  // immortal. They have no initialisers, which could overwrite a close after a racy publication.
  private volatile boolean closedByMaker;
  private volatile boolean claimed;

  /** Makes the handle for a strong count that the caller holds, or is about to take. */
  Strong(ControlBlock<T> object) {
    this(object, Platform.currentThreadId(/* fallback= */ NO_MAKER));
  }

  private Strong(ControlBlock<T> object, long maker) {
    this.object = object;
    this.maker = maker;
    this.trace =
        Tracking.isOn() && !object.isImmortal()
            ? Tracking.opened(Strong.class, /* owns= */ true, object)
            : null;
  }

  /** Makes the first handle of a new object, which the leak log may choose to watch. */
  static <T> Strong<T> first(ControlBlock<T> object) {
    var handle = new Strong<T>(object);
    if (LeakLog.considers(object.type())) {
      LeakLog.offer(object);
    }
    return handle;
  }

  /** Adds an owner to an object, or returns null if its last owner has left. */
  static <T> @Nullable Strong<T> tryOwn(@Nullable ControlBlock<T> object) {
    if (object == null) {
      return null;
    }
    var handle = new Strong<T>(object);
    return handle.tryTakeNewCount() ? handle : null;
  }

  /**
   * Adds an owner for a weak handle. It tries the table's count without reading the inline word.
   */
  static <T> @Nullable Strong<T> tryOwn(SideTable<T> table) {
    ControlBlock<T> object = table.peekObject();
    if (object == null) {
      return null;
    }
    var handle = new Strong<T>(object);
    return table.incrementOnce() || handle.tryTakeNewCount() ? handle : null;
  }

  /**
   * Takes ownership of a resource, which the last close will close.
   *
   * @param resource the resource; from now on only its handles may close it
   * @param <T> the type of the resource
   * @return the first owner
   */
  public static <T extends AutoCloseable> Strong<T> of(@Consumed T resource) {
    return of(requireNonNull(resource, "resource"), CleanUp.CLOSE);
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
    T taken = Consuming.take(value, deinit, /* free= */ null);
    try {
      return first(Consuming.manage(taken, deinit));
    } catch (RuntimeException | Error failure) {
      CleanUp.runAfter(failure, deinit, taken);
      throw failure;
    }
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
    T taken = Consuming.take(value, deinit, free);
    try {
      return first(new Managed.TwoPhase<T>(taken, deinit, requireNonNull(free, "free")));
    } catch (RuntimeException | Error failure) {
      Consuming.cleanUpAfter(failure, taken, deinit, free);
      throw failure;
    }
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
    return new Strong<>(Managed.immortal(requireNonNull(value, "value")));
  }

  /**
   * Makes a value out of several resources. What {@code body} puts in the scope is closed, newest
   * first, if {@code body} throws. Otherwise closing it becomes the value's deinit.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "build"}
   *
   * <p>Only what is in the scope is closed. So if the value is {@link AutoCloseable}, return {@code
   * scope.own(value)}, or the value of a handle that the scope owns. The scope is lent to {@code
   * body}, and reads as closed afterwards, though {@link Scope#cancel} still reaches its forks. If
   * {@code body} throws, the forks are cancelled. A chain of built values, each owning the next,
   * may be any length.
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
   * @throws IllegalStateException if the value is {@code AutoCloseable} and the scope does not hold
   *     it. The scope is then closed, and the value is not.
   */
  public static <T, X extends Throwable> Strong<T> build(Use<? super Scope, ? extends T, X> body)
      throws X {
    requireNonNull(body, "body");
    Scope scope = Scope.open();
    Step parts = null; // Set once the scope has been surrendered, and can no longer close itself.
    try {
      T value = Misuse.requireResult(body.apply(scope), "body");
      if (value instanceof AutoCloseable && !scope.stack.holds(value)) {
        throw Misuse.notInScope(value);
      }
      var object = new Managed<T>(value, /* deinit= */ null);
      Plan.of(object).setParts(scope.stack);
      parts = scope.surrender();
      return first(object);
    } catch (Throwable failure) {
      scope.cancelAndCloseAfter(failure);
      Teardown.runAfter(failure, parts);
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
    var object = new Managed<T>();
    T resource = null;
    try {
      try (Weak<T> self = Weak.to(object.table())) {
        resource = Misuse.requireResult(make.apply(self), "make");
      }
      object.setDeinit(CleanUp.CLOSE);
      Consuming.closeWithoutRecursion(object, resource);
      object.initialize(resource);
    } catch (Throwable failure) {
      object.abandon();
      CleanUp.reject(resource, failure);
      throw failure;
    }
    try {
      return first(object);
    } catch (RuntimeException | Error failure) {
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
  }

  /**
   * Lends the value for as long as this handle is open, and touches no count. If another thread may
   * close this same handle meanwhile, call {@link #use} instead.
   *
   * @return the value, which the caller must not close
   */
  @Borrowed
  public T get() {
    T value = object.peekValue(); // Null only if the last close has overtaken us.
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
   * <p>In Kotlin, {@code handle.use { }} is not this method but the standard function, which closes
   * the handle. To borrow there, call {@code borrow} from {@code arc4j-kotlin}.
   *
   * @param body borrows the value
   * @param <R> the type of the result
   * @param <X> what {@code body} throws
   * @return what {@code body} returned
   * @throws X if {@code body} does
   */
  @LeavesHandleOpen // These two are for the Kotlin compiler. See src/stubs.
  @LowPriorityInOverloadResolution
  public <R extends @Nullable Object, X extends Throwable> R use(
      Use<? super T, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    increment();
    return Results.applyAndRelease(object, body);
  }

  /**
   * Runs an action on the value, which stays alive throughout. It is {@link #use} with no result.
   *
   * @param body borrows the value
   * @param <X> what {@code body} throws
   * @throws X if {@code body} does
   */
  public <X extends Throwable> void run(Action<? super T, X> body) throws X {
    requireNonNull(body, "body");
    increment();
    Trace running = Tracking.began(Activity.RunningBorrow.class, object);
    try {
      body.run(object.ownedValue());
    } catch (Throwable failure) {
      Tracking.discard(running);
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
    Tracking.discard(running);
    Teardown.release(object);
  }

  /**
   * Adds an owner.
   *
   * @return a new handle to the same value
   */
  public Strong<T> retain() {
    if (isOpen()) {
      var copy = new Strong<T>(object);
      if (copy.tryTakeNewCount()) {
        return copy;
      }
    }
    throw closed(object, trace);
  }

  /**
   * Adds an owner, unless this handle is closed. It is for a handle that another thread may close
   * at any moment, as a server does when it shuts down.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "tryRetain"}
   *
   * @return a new handle to the same value, or null if this handle is closed
   */
  public @Nullable Strong<T> tryRetain() {
    return isOpen() ? tryOwn(object) : null;
  }

  /**
   * Has an executor run the value's clean-up, for a resource that is bound to a thread. This
   * {@linkplain #move moves} the handle, and applies to every owner of the object. Children that
   * are made afterwards inherit the executor, unless they are given one of their own.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "deinitOn"}
   *
   * <p>The last close gives the executor one task, and does not wait for it. The task runs the
   * deinit, then the free if no unowned handle remains, and then releases the parent. A later free
   * goes to the executor too. Weak handles load null from the last close on. A failure in the task
   * is logged, and fails {@link Weak#awaitDeinit} and {@link #whenFreed}.
   *
   * <p>The clean-up never runs anywhere else. If the executor refuses the task, the close throws
   * the refusal, and if it drops the task, that is logged. Either way both waits fail, the parent
   * stays open, and leak reports name the object. For a close that is merely slow, call {@link
   * #deinitInBackground}.
   *
   * @param executor runs the clean-up
   * @return the new handle
   * @throws IllegalStateException if the object has been given an executor already, or is immortal
   */
  public Strong<T> deinitOn(Executor executor) {
    return defer(requireNonNull(executor, "executor"), /* isInherited= */ true);
  }

  /**
   * Has a new thread run the value's clean-up, for a close that is slow, or that waits for threads
   * which may be the last owner, as an executor's does. Nothing can refuse that clean-up, and the
   * JVM waits for it before it ends, unless it is already shutting down. So a shutdown hook must
   * wait for {@link #whenFreed}.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "deinitInBackground"}
   *
   * <p>Children do not inherit this. In every other way it is like {@link #deinitOn}.
   *
   * @return the new handle
   * @throws IllegalStateException if the object has been given an executor already, or is immortal
   */
  public Strong<T> deinitInBackground() {
    return defer(Background.EXECUTOR, /* isInherited= */ false);
  }

  /**
   * Makes a future that completes when the value's deinit and its free are over. By then a whole
   * block's bytes have been unmapped or given back. Use it to wait at shutdown, or to delete a
   * file.
   *
   * {@snippet class = "io.arc4j.AsyncSnippets" region = "whenFreed"}
   *
   * <p>It completes on the thread that ran the free, before the parent is released. (An unowned
   * handle holds back the free but not the parent.) It fails with what the deinit or the free
   * threw. It holds no count, and cancelling it affects nothing else. An immortal's never
   * completes.
   *
   * @return a new future
   */
  public CompletableFuture<@Nullable Void> whenFreed() {
    if (object instanceof Managed.Projection) {
      // Stops shortenChain from retiring this projection, which would complete the future early.
      object.promote();
    }
    return object.isImmortal() ? new OwnFuture.Notice() : use(value -> Plan.of(object).whenFreed());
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
  @Override
  public Strong<T> move() {
    var moved = new Strong<T>(object, NO_MAKER);
    // An immortal handle can be moved again and again.
    if (!tryCloseAndKeepCount() && !object.isImmortal()) {
      Tracking.discard(moved.trace);
      throw closed(object, trace);
    }
    return moved;
  }

  /**
   * {@linkplain #move Moves} this handle into a sink, and closes it if the sink returns false or
   * throws.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "offerTo"}
   *
   * @param sink owns the handle if it returns true
   * @param <X> what {@code sink} throws
   * @return what {@code sink} returned
   * @throws X if {@code sink} does
   */
  public <X extends Throwable> boolean offerTo(Use<? super Strong<T>, Boolean, X> sink) throws X {
    requireNonNull(sink, "sink");
    Strong<T> moved = Consuming.take(this);
    try {
      if (Misuse.requireResult(sink.apply(moved), "sink")) {
        return true;
      }
    } catch (Throwable failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    moved.close();
    return false;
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
    return child(open, CleanUp.CLOSE);
  }

  /**
   * Opens a value that depends on this one, and that has a clean-up of its own. It is a {@linkplain
   * #child(Use) child} in every other way.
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
   * <p>You may replace a projection by a projection of it for ever. Those in between are dropped
   * once nothing else holds them, unless they have had a weak handle or a {@link #whenFreed}.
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
   *       java.io.IOException} or {@code SQLException} where they may, and otherwise {@link
   *       IllegalStateException}.
   * </ul>
   *
   * <p>For the following types, a wrapper that is the only owner behaves as the resource does, and
   * one among several cannot end the resource for the others.
   *
   * <ul>
   *   <li>Streams, readers, writers, channels and {@code WatchService}. If the value has no parent
   *       and was given no deinit, the last owner closes it at once, which wakes a blocked call.
   *       Register paths with the {@code WatchService} from {@link #get}, as the JDK takes no
   *       other.
   *   <li>{@code FileChannel} and the channel interfaces. A pending interrupt closes only this
   *       wrapper. A scope's cancellation waits for a file's call to return. A lock is released
   *       with the wrapper that took it.
   *   <li>JDBC's {@code Connection}. Statements, results and metadata lead back to the wrapper, and
   *       close with it. {@code abort} reaches the driver only from the only owner, and is
   *       otherwise a close.
   *   <li>{@code ExecutorService} and {@code ScheduledExecutorService}. Shutting the wrapper down,
   *       or waiting for it, concerns the tasks that came through it. It gives up its count once
   *       they have ended.
   * </ul>
   *
   * <p>One thing cannot be prevented. The JDK closes a channel, or a stream that is built on one,
   * when it finds its thread interrupted. That ends it for every owner, except as said above.
   *
   * @param type an interface that the value implements, or whichever it is of {@code InputStream},
   *     {@code OutputStream}, {@code Reader}, {@code Writer} and {@code FileChannel}
   * @param <I> the type of the wrapper
   * @return the wrapper
   * @throws IllegalArgumentException if {@code type} is anything else, or is one of {@code
   *     java.util.stream}, or is any other kind of executor, or is sealed, or is hidden from this
   *     library by its module
   */
  public <I extends AutoCloseable> I as(Class<I> type) {
    requireNonNull(type, "type");
    increment();
    try {
      return DropIns.wrap(object, type);
    } catch (Throwable failure) {
      Teardown.releaseAfter(failure, object);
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
    // An unowned handle lets promotion succeed after the last close. Only with an owner left is the
    // deinit sure to leave its outcome in the table.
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
    Unowned<T> unowned = isOpen() ? Unowned.tryAdd(object) : null;
    if (unowned == null) {
      throw closed(object, trace);
    }
    return unowned;
  }

  /**
   * Adds an owner that only this thread can use, and that retains and closes without atomics.
   *
   * @return a new confined handle
   */
  public Confined<T> confine() {
    Confined<T> confined = Confined.holding(object, get());
    try {
      increment();
    } catch (RuntimeException | Error failure) {
      confined.untrack();
      throw failure;
    }
    return confined;
  }

  /**
   * Reads the object's counts. This works on a closed handle too.
   *
   * @return a snapshot
   */
  public RefCounts counts() {
    return RefCounts.of(object.counts());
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
   * same. (After {@link #deinitOn}, an executor runs the deinit.)
   *
   * @throws DeinitException if the clean-up threw a checked exception; others pass through
   */
  @Override
  public void close() {
    if (closeAndDecrement()) {
      Teardown.run(object);
    }
  }

  /** Returns the value's type and whether this handle is open. It calls no method of the value. */
  @Override
  public String toString() {
    return Misuse.describe(Strong.class, object.type(), isOpen());
  }

  @Override
  @Nullable Step release() {
    return closeAndDecrement() ? object : null;
  }

  /** Adds an owner whose handle has no maker, because any thread may close it. */
  Strong<T> retainForHolder() {
    if (isOpen()) {
      var copy = new Strong<T>(object, NO_MAKER);
      if (copy.tryTakeNewCount()) {
        return copy;
      }
    }
    throw closed(object, trace);
  }

  @Override
  boolean needsClosing() {
    return isOpen() && !object.isImmortal();
  }

  @Override
  Counted target() {
    return object;
  }

  @Override
  boolean ownsTarget() {
    return isOpen();
  }

  private Strong<T> defer(Executor executor, boolean isInherited) {
    if (isOpen() && (object.isImmortal() || Plan.hasOwnExecutor(object))) {
      throw cannotDefer(object);
    }
    Strong<T> moved = move();
    try {
      if (!Plan.of(object).trySetExecutor(executor, isInherited)) {
        throw cannotDefer(object); // Another owner has just set one.
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(moved, failure);
      throw failure;
    }
    return moved;
  }

  private void increment() {
    if (!isOpen() || !object.tryIncrement()) {
      throw closed(object, trace);
    }
  }

  /** Takes the count for this handle, which is new. On false, discard the handle unclosed. */
  private boolean tryTakeNewCount() {
    return Tracking.isOn() ? tryIncrementOrUntrack(object, trace) : object.tryIncrement();
  }

  private static boolean tryIncrementOrUntrack(ControlBlock<?> object, @Nullable Trace trace) {
    boolean added = false;
    try {
      added = object.tryIncrement();
      return added;
    } finally {
      if (!added) {
        Tracking.discard(trace);
      }
    }
  }

  // The close protocol, which the comment at the top explains

  /** Closes this handle, unless it is closed. Returns whether that gave up the last count. */
  private boolean closeAndDecrement() {
    Tracking.closed(trace);
    if (isMaker()) {
      if (!markClosedByMaker()) {
        return false;
      }
      int outcome = object.decrementUnlessHandedOff();
      if (outcome != ControlBlock.REFUSED) {
        return outcome == ControlBlock.LAST;
      }
    } else if (!handOff()) {
      return false;
    }
    return claim() && object.decrement();
  }

  /** Closes this handle, and leaves its count to the caller. Returns false if it was closed. */
  private boolean tryCloseAndKeepCount() {
    Tracking.closed(trace);
    return (isMaker() ? markClosedByMaker() : handOff()) && claim();
  }

  private boolean isMaker() {
    return maker == Platform.currentThreadId(/* fallback= */ NOT_A_MAKER);
  }

  /** Returns false if the maker has closed this handle before. */
  private boolean markClosedByMaker() {
    if (closedByMaker) {
      return false;
    }
    // A volatile store would cost the atomic that this protocol exists to save. The next atomic
    // publishes it. Partner: the read in handOff. Test: CloseRaces.AgainstClose.
    CLOSED_BY_MAKER.setRelease(this, true);
    return true;
  }

  /**
   * Makes the maker, if there is one, compete for the claim. Returns false if the maker has already
   * closed this handle, or no count is left.
   */
  private boolean handOff() {
    return maker == NO_MAKER || (object.tryHandOff() && !closedByMaker);
  }

  /** Returns true to one caller. */
  private boolean claim() {
    return !(boolean) CLAIMED.getAndSet(this, true);
  }

  private <C, X extends Throwable> Strong<C> derive(
      Use<? super T, ? extends C, X> open, String parameter, @Nullable Deinit<? super C> deinit)
      throws X {
    requireNonNull(open, parameter);
    increment();
    C value = null;
    try {
      if (object instanceof Managed.Child<T> link) {
        link.shortenChain();
      }
      value = Misuse.requireResult(open.apply(object.ownedValue()), parameter);
      Managed<C> child = Managed.Child.of(value, deinit, object);
      Consuming.closeWithoutRecursion(child, value);
      return deinit == null ? new Strong<>(child) : first(child);
    } catch (Throwable failure) {
      if (value != null) {
        CleanUp.runAfter(failure, deinit, value);
      }
      Teardown.releaseAfter(failure, object);
      throw failure;
    }
  }

  private static IllegalStateException cannotDefer(ControlBlock<?> object) {
    return new IllegalStateException(
        Misuse.name(Strong.class, object.type())
            + (object.isImmortal()
                ? " is immortal, and has no deinit to give to an executor."
                : " has an executor already. Choose one once, where the object is made."));
  }

  private static IllegalStateException closed(ControlBlock<?> object, @Nullable Trace trace) {
    return Misuse.closed(Strong.class, object.type(), trace);
  }
}
