package io.arc4j;

import static java.util.Objects.requireNonNull;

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
 * <p>A scope keeps each entry, finished forks too, until it closes. Scopes that own one another may
 * nest to any depth.
 *
 * @see Strong#build
 */
public final class Scope implements AutoCloseable {
  private enum State {
    OPEN,
    CLOSED,
    MOVED
  }

  final ScopeStack stack;

  // OPEN -> CLOSED or OPEN -> MOVED, under the stack's monitor.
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
   * Takes ownership of a resource. If the scope is closed, closes the resource and throws.
   *
   * @param resource anything that can be closed
   * @param <C> the type of the resource
   * @return the resource; or, if that is a handle or a scope, the one that it was moved to
   */
  @Borrowed
  public <C extends AutoCloseable> C own(@Consumed C resource) {
    C taken = Consuming.take(requireNonNull(resource, "resource"));
    if (!stack.tryPush(taken, this)) {
      throw Consuming.reject(taken, Failures.closedScope());
    }
    if (taken instanceof Scope nested && stack.isCancelled()) {
      nested.cancel();
    }
    return taken;
  }

  /**
   * Starts a task on a virtual thread. The teardown waits for that thread to end, even if the
   * future has been cancelled.
   *
   * <p>Whoever fetches the outcome from the future owns it. If nobody has by the time the teardown
   * reaches the fork, {@link #close} throws its failure, or closes its result if that is a handle
   * or a scope. A {@link Confined} result can be neither used nor closed there: share it.
   *
   * @param task the task
   * @param <R> the type of its result
   * @return its outcome
   */
  public <R extends @Nullable Object> Future<R> fork(Callable<R> task) {
    var fork = new Fork<R>(requireNonNull(task, "task"), stack);
    if (!stack.tryPush(fork, this)) {
      throw Failures.closedScope();
    }
    return fork;
  }

  /**
   * Interrupts each fork once: those of this scope, those of the scopes that it owns, and any that
   * start later. It does not wait for them, and closes nothing. It may be called while another
   * thread waits in {@link #close}. After a move it does nothing, unless one of the forks calls it.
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
    if (!tryLeaveOpen(State.MOVED)) {
      throw Failures.closedScope();
    }
    return new Scope(stack);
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
    if (tryBeginClose()) {
      // The exception that ends a cancelled fork has cleared the flag by the time it gets here.
      Fork<?> caller = Fork.current();
      if (caller != null && caller.wasInterrupted()) {
        stack.cancel();
      }
      Unwinding.tearDown(stack);
    }
  }

  /** Leaves the teardown to the caller. Returns true to one caller only. */
  boolean tryBeginClose() {
    return tryLeaveOpen(State.CLOSED);
  }

  /** Leaves the teardown to the caller, of a scope that must still be open. */
  ScopeStack surrender() {
    if (!tryBeginClose()) {
      throw new IllegalStateException(
          "The body of Strong.build() closed or moved its Scope, which is only lent to it.");
    }
    return stack;
  }

  boolean isOpen() {
    return state == State.OPEN;
  }

  boolean isMoved() {
    return state == State.MOVED;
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
