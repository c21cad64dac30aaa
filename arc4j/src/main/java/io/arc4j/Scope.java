package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Cancellable;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Inspector;
import io.arc4j.internal.Platform;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Owns resources and running tasks, and ends them in one order: newest first. So a task may use
 * whatever was in the scope when it was forked, and none of that is closed until it has ended.
 *
 * {@snippet class = "io.arc4j.Snippets" region = "scope"}
 *
 * <p>Every method may be called from any thread. Once a scope has been closed or moved, only its
 * own forks may still add to it. What a fork adds takes that fork's place in the order: it is torn
 * down, newest first, as soon as the fork has been awaited.
 *
 * <p>A scope may live as long as the process. As it grows, it drops the handles and scopes that
 * have been closed, and the forks that have ended and left nothing to close or throw. Scopes that
 * own one another may nest to any depth.
 *
 * @see Strong#build
 */
public final class Scope implements Owner {
  private enum State {
    OPEN,
    CLOSED,
    MOVED,
    SURRENDERED
  }

  final Stack stack;

  // Leaves OPEN once, under the stack's monitor.
  private volatile State state = State.OPEN;

  private Scope(Stack stack) {
    this.stack = stack;
  }

  /**
   * Opens an empty scope.
   *
   * @return the scope
   */
  public static Scope open() {
    Startup.ensure();
    return new Scope(new Stack());
  }

  /**
   * Takes ownership of a resource. If this throws, as it does if the scope is closed, it has closed
   * the resource.
   *
   * @param resource anything that can be closed
   * @param <C> the type of the resource
   * @return the resource; or, if that is a handle or a scope, the one that it was moved to
   * @throws IllegalArgumentException if only this thread can close the resource, and this thread is
   *     a fork that did not itself open or move the scope
   */
  @Borrowed
  public <C extends AutoCloseable> C own(@Consumed C resource) {
    C taken = Consuming.take(requireNonNull(resource, "resource"), CleanUp.CLOSE);
    try {
      boolean isConfined = taken instanceof Owner && Inspector.isConfined(taken);
      if (isConfined && isForeignFork()) {
        throw Misuse.confined(taken, "given by a fork to a scope that another thread closes");
      }
      synchronized (stack) {
        if (!stack.tryPush(taken, isOpen())) {
          throw closed();
        }
        stack.holdsConfined |= isConfined;
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(taken, failure);
      throw failure;
    }
    if (taken instanceof Scope nested) {
      nested.stack.holder = stack.holder;
      if (stack.isCancelled()) {
        nested.cancel();
      }
    }
    return taken;
  }

  /**
   * Starts a task on a virtual thread, or before Java 21 on a daemon thread. The teardown waits for
   * that thread to end, even if the future has been cancelled.
   *
   * <p>Whoever fetches the outcome from the future owns it. If nobody has by the time the teardown
   * reaches the fork, {@link #close} throws its failure, or closes its result if that is an {@link
   * Owner}. A result that only the fork's thread could close is closed there at once, and the
   * future fails with {@link IllegalArgumentException}.
   *
   * @param task the task
   * @param <R> the type of its result
   * @return its outcome
   */
  public <R extends @Nullable Object> Future<R> fork(Callable<R> task) {
    requireNonNull(task, "task");
    Startup.ensureForks();
    Headroom.require(Headroom.TO_START);
    var fork = new Fork<R>(task, stack);
    synchronized (stack) {
      if (!stack.tryStart(fork, isOpen())) {
        throw closed();
      }
    }
    return fork.outcome;
  }

  /**
   * Interrupts each fork once: those of this scope, those of the scopes that it owns, and any that
   * start later. It does not wait for them, and closes nothing. It may be called while another
   * thread waits in {@link #close}. After a move it does nothing, unless one of the forks calls it.
   *
   * <p>Before Java 21, an interrupt does not end a blocking call on a {@code java.net.Socket}. Use
   * a channel, or own the socket after the fork, so that it is closed first.
   */
  public void cancel() {
    if (!isMoved() || stack.callingFork() != null) {
      stack.cancel();
    }
  }

  /**
   * Hands everything to a new scope, in constant time, and leaves this one closed.
   *
   * @return the new scope
   */
  public Scope move() {
    var moved = new Scope(stack);
    long holder = Platform.currentThreadId(/* fallback= */ 0);
    if (!tryLeaveOpen(State.MOVED)) {
      throw closed();
    }
    if (stack.holder != holder) {
      stack.holder = holder;
    }
    return moved;
  }

  /**
   * Closes each resource and waits for each fork, newest first, whatever fails. Does nothing if the
   * scope is already closed, or closing.
   *
   * <p>If this thread is interrupted, or is a fork that has been cancelled, it {@linkplain #cancel
   * cancels} the forks and goes on waiting. An interrupt's flag is still set on return. A fork that
   * ends by an interruption that the scope caused has not failed. No resource sees a pending
   * interrupt as it closes.
   *
   * <p>A fork that closes its own scope waits for the others but not for itself, and must not touch
   * the scope's resources afterwards.
   *
   * <p>If there is too little stack left to go on, this throws {@link StackOverflowError} and keeps
   * the resources that it has not reached. Another close goes on with them.
   *
   * @throws DeinitException if the first failure was a checked exception; others pass through
   */
  @Override
  public void close() {
    Step step = release();
    try {
      Teardown.run(step);
    } catch (StackOverflowError e) {
      if (step != null && !stack.isOver) {
        stack.isAbandoned = true; // The teardown may not even have begun.
      }
      throw e;
    }
  }

  /** Closes this scope, and leaves the teardown to the caller. */
  @Nullable Step release() {
    synchronized (stack) {
      return tryLeaveOpen(State.CLOSED) || (state == State.CLOSED && stack.tryResume())
          ? stack
          : null;
    }
  }

  /** Leaves the teardown to a built value. The scope must still be open. */
  Step surrender() {
    if (!tryLeaveOpen(State.SURRENDERED)) {
      throw new IllegalStateException(
          "The body of Strong.build() closed or moved its Scope, which is only lent to it.");
    }
    return stack;
  }

  /** A scope that is still closing is not spent, because a cancel must reach its forks. */
  boolean isSpent() {
    return isMoved() || stack.isOver;
  }

  boolean isOpen() {
    return state == State.OPEN;
  }

  private boolean isMoved() {
    return state == State.MOVED;
  }

  private boolean isForeignFork() {
    return Cancellable.current() != null && stack.holder != Platform.currentThreadId(0);
  }

  private static IllegalStateException closed() {
    return new IllegalStateException(
        "Scope was used after close(), or after it was moved or consumed."
            + " Use the scope that move() or own() returned, or open another.");
  }

  private boolean tryLeaveOpen(State next) {
    synchronized (stack) {
      if (!isOpen()) {
        return false;
      }
      state = next;
      return true;
    }
  }

  /** A stack that knows the library's own kinds of resource. */
  static final class Stack extends ScopeStack {
    // The id of the thread that opened the scope or last moved it, which is likely to close it.
    long holder = Platform.currentThreadId(/* fallback= */ 0);

    // It has been given something that only one thread can close.
    boolean holdsConfined;

    @Override
    @Nullable Step release(AutoCloseable resource) {
      return Consuming.Kind.of(resource).release(resource);
    }

    @Override
    boolean isSpent(AutoCloseable resource) {
      return Consuming.Kind.of(resource).isSpent(resource);
    }

    @Override
    @Nullable Counted ownedBy(AutoCloseable resource) {
      boolean owns =
          resource instanceof Strong<?> handle
              ? handle.isOpen()
              : !(resource instanceof Weak || resource instanceof Unowned || isSpent(resource));
      Counted target = owns ? Inspector.targetOf(resource) : null;
      return target == null ? null : target.canonical();
    }

    @Override
    @Nullable ScopeStack nestedIn(AutoCloseable resource) {
      return resource instanceof Scope scope && !scope.isMoved() ? scope.stack : null;
    }
  }
}
