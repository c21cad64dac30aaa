package io.arc4j.kotlin

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.SendChannel
import kotlinx.coroutines.job

/**
 * Makes a channel that closes each owner that it does not deliver: because a send or a receive was
 * cancelled, the channel was closed, or the owner was conflated. When this scope ends, the channel
 * is cancelled and closes what is left in it. The scope keeps the channel until then, so make it in
 * the `coroutineScope` of the work that uses it.
 *
 * `send` takes over its argument even if it throws. Send `handle.retain()` or `handle.move()`, and
 * never an owner that only one thread can close. In place of `trySend`, call [trySendOrClose].
 *
 * @param capacity as for [Channel]
 * @throws IllegalStateException if this scope has no job
 */
public fun <O : AutoCloseable> CoroutineScope.ownerChannel(
  capacity: Int = Channel.RENDEZVOUS
): Channel<O> {
  val channel = Channel<O>(capacity, onUndeliveredElement = { it.close() })
  coroutineContext.job.invokeOnCompletion { channel.cancel() }
  return channel
}

/**
 * Sends [owner] to an [ownerChannel] if there is room now, and otherwise closes it. Do not use it
 * on a `DROP_LATEST` channel, which reports success for what it drops.
 *
 * @return false if the channel is full or closed
 */
public fun <O : AutoCloseable> SendChannel<O>.trySendOrClose(owner: O): Boolean {
  val isSent = trySend(owner).isSuccess
  if (!isSent) owner.close()
  return isSent
}
