package io.arc4j.kotlin

import io.arc4j.Owner
import io.arc4j.OwningQueue
import java.time.Duration
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.coroutineScope

/**
 * Holds one owner on its way between coroutines, which may drop what they return. The owner is
 * either taken or closed. As an [OwningQueue] does, it moves a handle and refuses a confined owner.
 */
internal class Slot<O : AutoCloseable> : Owner {
  private val queue = OwningQueue<Owner>(1)

  /** Closes the owner if the slot has been closed. */
  fun put(owner: O) {
    queue.offer(owner as? Owner ?: Adapter(owner))
  }

  /** Puts a block's result here, but only after the block's children, which may be using it. */
  suspend fun fill(block: suspend CoroutineScope.() -> O) {
    var result: O? = null
    try {
      coroutineScope { result = block() }
    } catch (failure: Throwable) {
      rethrowAfter(failure) { result?.close() }
    }
    put(checkNotNull(result))
  }

  @Suppress("UNCHECKED_CAST") // Only put fills the queue.
  fun take(): O? = poll().let { if (it is Adapter<*>) it.resource else it } as O?

  override fun close() = queue.close()

  /** It never waits, so an interrupt is left for whoever does. */
  private fun poll(): Owner? =
    try {
      queue.poll(Duration.ZERO)
    } catch (_: InterruptedException) {
      poll().also { Thread.currentThread().interrupt() }
    }
}

/** Presents any resource as an [Owner], which is all that the core library closes unasked. */
internal class Adapter<O : AutoCloseable>(val resource: O) : Owner {
  override fun close() = resource.close()
}
