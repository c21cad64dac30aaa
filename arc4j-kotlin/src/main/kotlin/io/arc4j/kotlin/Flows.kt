package io.arc4j.kotlin

import io.arc4j.Strong
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.channels.ReceiveChannel
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.FlowCollector
import kotlinx.coroutines.flow.buffer
import kotlinx.coroutines.flow.consumeAsFlow
import kotlinx.coroutines.flow.emitAll
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.launch

/**
 * Makes a flow that lends its owners: each is closed when its `emit` returns, so no operator can
 * leak one. `emit` takes over its argument, even if it throws. A collector keeps a handle with
 * `retain()`.
 *
 * A standard operator that buffers or keeps an element, such as `flowOn`, `zip` or `first`, gets an
 * owner that may be closed. To buffer, use [bufferOwners].
 */
public fun <O : AutoCloseable> ownerFlow(block: suspend FlowCollector<O>.() -> Unit): Flow<O> =
  flow {
    block(FlowCollector { owner -> owner.use { emit(it) } })
  }

/**
 * Lends each owner that this channel delivers, as [ownerFlow] does. The flow can be collected once,
 * and then cancels the channel. Use an [ownerChannel], which closes whatever is left in it.
 */
public fun <O : AutoCloseable> ReceiveChannel<O>.lendAsFlow(): Flow<O> {
  val elements = consumeAsFlow()
  return ownerFlow { emitAll(elements) }
}

/**
 * Collects this flow in a coroutine of its own, and keeps an owner of each element until the
 * collector has had it. Use it in place of `buffer`, `conflate` and `flowOn`. What it drops, it
 * closes at once.
 *
 * @param capacity as for [buffer]
 * @param onBufferOverflow as for [buffer]
 * @param context where this flow runs, as for [flowOn]
 * @throws IllegalArgumentException if those functions would refuse the arguments
 */
public fun <T : Any> Flow<Strong<T>>.bufferOwners(
  capacity: Int = Channel.BUFFERED,
  onBufferOverflow: BufferOverflow = BufferOverflow.SUSPEND,
  context: CoroutineContext = EmptyCoroutineContext,
): Flow<Strong<T>> {
  buffer(capacity, onBufferOverflow).flowOn(context) // Only to check the arguments now.
  return ownerFlow {
    val buffered = Channel<Strong<T>>(capacity, onBufferOverflow) { it.close() }
    coroutineScope {
      launch(context) { collect { buffered.send(it.retain()) } }
        .invokeOnCompletion { buffered.close(it) }
      emitAll(buffered) // However this ends, it cancels the channel.
    }
  }
}
