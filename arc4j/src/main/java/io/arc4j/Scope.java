package io.arc4j;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.scope.Fork;
import io.arc4j.internal.scope.ScopeStack;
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
public final class Scope extends AbstractOwner {
  private enum State {
    OPEN,
    CLOSED,
    MOVED
  }

  final ScopeStack stack;

  // Leaves OPEN once, under the stack's monitor.
  private volatile State state = State.OPEN;

  private Scope(ScopeStack stack) {
    this.stack = stack;
  }

  /**
   * Opens an empty scope.
   *
   * @return the scope
   */
  public static Scope open() {
    return new Scope(new ScopeStack());
  }

  /**
   * Opens a scope, lends it to a body, and closes it. If the body throws, the forks are {@linkplain
   * #cancel cancelled} first, so that none waits for work that will never come. A fork's failure
   * cancels no other fork.
   *
   * {@snippet class = "io.arc4j.Snippets" region = "scope"}
   *
   * @param body borrows the scope
   * @param <X> what {@code body} throws
   * @throws X if {@code body} does
   * @throws DeinitException if the close failed with a checked exception; others pass through
   */
  public static <X extends Throwable> void run(Action<? super Scope, X> body) throws X {
    requireNonNull(body, "body");
    Scope.<@Nullable Void, X>call(scope -> {
      body.run(scope);
      return null;
    });
  }

  /**
   * Opens a scope, lends it to a body, closes it, and returns the body's result. If the body
   * throws, the forks are {@linkplain #cancel cancelled} first. If only the close fails, a result
   * that is an {@link Owner} is closed.
   *
   * @param body borrows the scope
   * @param <R> the type of the result
   * @param <X> what {@code body} throws
   * @return what {@code body} returned
   * @throws X if {@code body} does
   * @throws DeinitException if the close failed with a checked exception; others pass through
   */
  public static <R extends @Nullable Object, X extends Throwable> R call(
      Use<? super Scope, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    Scope scope = open();
    R result;
    try {
      result = body.apply(scope);
    } catch (Throwable failure) {
      scope.cancelAndCloseAfter(failure);
      throw failure;
    }
    Results.tearDownBeforeReturning(result, scope.release());
    return result;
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
    C taken = Consuming.take(requireNonNull(resource, "resource"));
    try {
      synchronized (stack) {
        if (!stack.tryPush(taken, isOpen())) {
          throw closed();
        }
      }
    } catch (RuntimeException | Error failure) {
      CleanUp.reject(taken, failure);
      throw failure;
    }
    if (taken instanceof Scope nested) {
      stack.adopt(nested.stack);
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
    Fork<R> fork = Fork.of(requireNonNull(task, "task"), stack);
    synchronized (stack) {
      if (!stack.tryStart(fork, isOpen())) {
        throw closed();
      }
    }
    return fork.future();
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
    if (!isMoved() || stack.isCalledByItsFork()) {
      Headroom.require(); // A fork that is marked as cancelled must also be interrupted.
      stack.cancel();
    }
  }

  /**
   * Hands everything to a new scope, in constant time, and leaves this one closed.
   *
   * @return the new scope
   */
  @Override
  public Scope move() {
    var moved = new Scope(stack);
    if (!tryLeaveOpen(State.MOVED)) {
      throw closed();
    }
    stack.expectCloseHere();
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
   * @throws DeinitException if the first failure was a checked exception; others pass through
   */
  @Override
  public void close() {
    Teardown.run(release());
  }

  @Override
  @Nullable Step release() {
    return tryLeaveOpen(State.CLOSED) ? stack : null;
  }

  /** Leaves the teardown to a built value. The scope must still be open. */
  Step surrender() {
    if (!tryLeaveOpen(State.CLOSED)) {
      throw new IllegalStateException(
          "The body of Strong.build() closed or moved its Scope, which is only lent to it.");
    }
    return stack;
  }

  /** Ends a scope whose body has failed. That failure carries any later one. */
  void cancelAndCloseAfter(Throwable failure) {
    if (!isMoved()) {
      stack.cancel();
    }
    Teardown.runAfter(failure, release());
  }

  /** A scope that is still closing must stay with its owner, so that a cancel reaches its forks. */
  @Override
  boolean needsClosing() {
    return !isMoved() && !stack.isOver();
  }

  @Override
  boolean isConfined() {
    return stack.holdsConfined();
  }

  private boolean isOpen() {
    return state == State.OPEN;
  }

  boolean isMoved() {
    return state == State.MOVED;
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
}
