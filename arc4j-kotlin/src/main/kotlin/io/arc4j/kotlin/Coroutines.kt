package io.arc4j.kotlin

import io.arc4j.Handoff
import io.arc4j.Owner
import java.util.concurrent.CompletableFuture
import java.util.concurrent.atomic.AtomicReference
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Deferred
import kotlinx.coroutines.async
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.future.asDeferred
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.yield

/**
 * Runs a block that returns an owner in another context. Where a cancellation would make
 * `withContext` drop the result, this closes it.
 *
 * @throws IllegalArgumentException if only the block's thread can close the result, which has then
 *   been closed
 */
public suspend fun <O : AutoCloseable> withContextOwner(
  context: CoroutineContext,
  block: suspend CoroutineScope.() -> O,
): O =
  Slot<O>().use { slot ->
    withContext(context) { slot.fill(block) }
    checkNotNull(slot.take())
  }

/**
 * Runs a block that returns an owner, with a time limit. Where `withTimeout` would drop a result
 * that comes just too late, this closes it.
 *
 * @throws kotlinx.coroutines.TimeoutCancellationException if the time runs out
 */
public suspend fun <O : AutoCloseable> withTimeoutOwner(
  timeMillis: Long,
  block: suspend CoroutineScope.() -> O,
): O =
  Slot<O>().use { slot ->
    withTimeout(timeMillis) { slot.fill(block) }
    checkNotNull(slot.take())
  }

/**
 * Starts a coroutine that returns an owner. The result is either received from
 * [DeferredOwner.await] or closed, at the latest when this scope ends.
 *
 * The block starts even if this scope has been cancelled, so that it can close owners that it has
 * captured.
 */
public fun <O : AutoCloseable> CoroutineScope.asyncOwner(
  context: CoroutineContext = EmptyCoroutineContext,
  block: suspend CoroutineScope.() -> O,
): DeferredOwner<O> = DeferredOwner(this, context, block)

/**
 * Takes over [owner], and lends it to [block] in a new coroutine. The owner is closed once the
 * block and its children have ended. That holds if the coroutine is cancelled before the block
 * starts too.
 *
 * If the block returns an [Owner] but the coroutine fails or is cancelled, that is closed too. Once
 * the coroutine has succeeded, its result is the caller's to close; [asyncOwner] can do that for
 * you. As with [async], a failure under a supervisor is reported only to a caller that awaits it.
 *
 * @throws IllegalArgumentException if only this thread can close the owner, which has then been
 *   closed
 */
public fun <O : AutoCloseable, R> CoroutineScope.lendAsync(
  owner: O,
  context: CoroutineContext = EmptyCoroutineContext,
  block: suspend CoroutineScope.(O) -> R,
): Deferred<R> {
  val slot = Slot<O>().apply { put(owner) }
  val result = AtomicReference<Owner?>()
  val discard = AutoCloseable { result.getAndSet(null)?.close() }
  // Undispatched, so that the owner is guarded before anything can cancel or refuse the coroutine.
  return async(context, CoroutineStart.UNDISPATCHED) {
      try {
        checkNotNull(slot.take()).use { lent ->
          yield()
          coroutineScope { block(lent).also { if (it is Owner && it !== lent) result.set(it) } }
        }
      } catch (failure: Throwable) {
        rethrowAfter(failure, discard)
      }
    }
    .apply {
      // A cancellation can still come between the end of the body and the end of the coroutine.
      invokeOnCompletion { failure -> if (failure != null) discard.close() }
    }
}

/**
 * Waits for a future's owner, such as the block from `allocateWhenAvailable`. If the wait is
 * cancelled, this [abandons][Handoff.abandon] the future, which closes the owner whenever it comes.
 */
public suspend fun <O : Owner> CompletableFuture<O>.awaitOwner(): O =
  try {
    asDeferred().await() // The future's own await() would cancel it, and so drop a late result.
  } catch (failure: Throwable) {
    rethrowAfter(failure) { Handoff.abandon(this) }
  }

/**
 * Waits for a future's resource. If the wait is cancelled, this closes the resource whenever it
 * comes. It never cancels the future, whose producer would drop a result that is not an [Owner].
 */
@JvmName("awaitResource")
public suspend fun <O : AutoCloseable> CompletableFuture<O>.awaitOwner(): O =
  thenApply(::Adapter).awaitOwner().resource
