package io.arc4j.kotlin

import io.arc4j.Owner
import kotlin.coroutines.CoroutineContext
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.withContext
import kotlinx.coroutines.yield

/**
 * The owner that an [asyncOwner] coroutine will return. It is not a `Deferred`, because only one
 * caller may receive it.
 */
public class DeferredOwner<O : AutoCloseable>
internal constructor(
  scope: CoroutineScope,
  context: CoroutineContext,
  block: suspend CoroutineScope.() -> O,
) : Owner {
  private val slot = Slot<O>()
  internal val producer =
    scope.async(context, CoroutineStart.UNDISPATCHED) {
      // Goes to the dispatcher even if cancelled. ATOMIC would too, but hangs if that throws.
      withContext(NonCancellable) { yield() }
      slot.fill(block)
    }
  private val endOfScope = scope.coroutineContext[Job]?.invokeOnCompletion { slot.close() }

  init {
    producer.invokeOnCompletion { failure -> if (failure != null) close() }
  }

  /**
   * Waits for the owner, which the caller must then close. If the wait is cancelled, this calls
   * [close].
   *
   * @throws IllegalStateException if the owner has been received or closed already
   */
  public suspend fun await(): O = use {
    producer.await()
    checkNotNull(slot.take()) {
      "The result of asyncOwner has been received or closed. Await it once, inside its scope."
    }
  }

  /**
   * Cancels the coroutine, and closes its result, now or when it comes, unless that was received.
   */
  override fun close() {
    producer.cancel()
    endOfScope?.dispose()
    slot.close()
  }
}

/**
 * Waits for all the owners, which the caller must then close. As soon as any coroutine fails, or
 * the wait is cancelled, this cancels the others and closes every result.
 *
 * @return the owners, in this collection's order
 * @throws IllegalStateException if one has been received or closed already
 */
public suspend fun <O : AutoCloseable> Collection<DeferredOwner<O>>.awaitAllOwners(): List<O> {
  val all = toList()
  val received = ArrayList<O>(all.size)
  try {
    all.map { it.producer }.awaitAll()
    return all.mapTo(received) { it.await() }
  } catch (failure: Throwable) {
    rethrowAfter(failure) { Owner.closeAll(received + all) }
  }
}
