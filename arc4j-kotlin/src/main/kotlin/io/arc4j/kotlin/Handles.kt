package io.arc4j.kotlin

import io.arc4j.Deinit
import io.arc4j.Scope
import io.arc4j.Strong

/**
 * Lends the value to [block], and leaves this handle open. The value stays alive throughout, even
 * if the handle is closed meanwhile. The block may suspend.
 *
 * @throws IllegalStateException if this handle is closed
 */
public inline fun <T : Any, R> Strong<T>.borrow(block: (T) -> R): R =
  closing(retain()) { block(it.get()) }

/**
 * Takes over this handle, lends the value to [block], and then lets go of it. This handle reads as
 * closed from the start. The block may suspend.
 *
 * @throws IllegalStateException if this handle is closed
 */
public inline fun <T : Any, R> Strong<T>.consume(block: (T) -> R): R =
  closing(move()) { block(it.get()) }

/**
 * Opens a resource that needs this value, as [Strong.child] does. The value stays alive until the
 * child has been closed. [open] may suspend.
 *
 * @return the child's first owner
 */
public inline fun <T : Any, C : AutoCloseable> Strong<T>.openChild(open: (T) -> C): Strong<C> =
  openChild({ it.close() }, open)

/** Opens a value that depends on this one, and that [deinit] cleans up. */
public inline fun <T : Any, C : Any> Strong<T>.openChild(
  deinit: Deinit<C>,
  open: (T) -> C,
): Strong<C> = closing(retain()) { parent -> attach(parent, open(parent.get()), deinit) }

/**
 * Makes a value out of several resources, as [Strong.build] does. What [body] puts in the scope is
 * closed, newest first, if it ends with no value, and its forks are then cancelled. Otherwise the
 * value's last owner closes it. The body may suspend.
 *
 * @return the value's first owner
 * @throws IllegalStateException if the value is [AutoCloseable] and the scope does not hold it
 */
public inline fun <T : Any> buildStrong(body: (Scope) -> T): Strong<T> =
  // The body gets an inner scope, since the outer one is moved and would ignore a later cancel().
  closing(Scope.open()) { parts ->
    try {
      assemble(body(parts.own(Scope.open())), parts)
    } finally {
      parts.cancel() // It does nothing once the value has taken the parts.
    }
  }

@PublishedApi
internal fun <C : Any> attach(parent: Strong<*>, child: C, deinit: Deinit<C>): Strong<C> {
  var isTaken = false
  try {
    return parent.child<C, Nothing>({ child.also { isTaken = true } }, deinit)
  } catch (failure: Throwable) {
    rethrowAfter(failure) { if (!isTaken) deinit.run(child) }
  }
}

@PublishedApi
internal fun <T : Any> assemble(value: T, parts: Scope): Strong<T> =
  Strong.build<T, Nothing> { scope ->
    scope.own(parts)
    value
  }
