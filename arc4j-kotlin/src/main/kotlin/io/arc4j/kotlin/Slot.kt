package io.arc4j.kotlin

import io.arc4j.Owner
import io.arc4j.OwningQueue
import java.time.Duration

/**
 * Holds one owner on its way between coroutines, which may drop what they return. The owner is
 * either taken or closed. As an [OwningQueue] does, it moves a handle and refuses a confined owner.
 */
internal class Slot<O : Owner> : Owner {
  private val queue = OwningQueue<O>(1)

  /** Closes the owner if the slot has been closed. */
  fun put(owner: O) {
    queue.offer(owner)
  }

  /** It never waits, so an interrupt is left for whoever does. */
  fun take(): O? =
    try {
      queue.poll(Duration.ZERO)
    } catch (_: InterruptedException) {
      take().also { Thread.currentThread().interrupt() }
    }

  override fun close() = queue.close()
}
