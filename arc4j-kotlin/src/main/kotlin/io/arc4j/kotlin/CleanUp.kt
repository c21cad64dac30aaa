package io.arc4j.kotlin

import io.arc4j.Owner

/**
 * Runs a block and then closes this, like [use]. If only the close fails, the result has no
 * receiver, and is discarded. It cannot see the value of a non-local return.
 */
@PublishedApi
internal inline fun <O : Owner, R> closing(owner: O, block: (O) -> R): R {
  var result: R? = null
  try {
    return owner.use { block(owner).also { result = it } }
  } catch (failure: Throwable) {
    rethrowAfterDiscarding(failure, result)
  }
}

/** Closes a result if it is an owner. Any other may be borrowed, and is left alone. */
@PublishedApi
internal fun rethrowAfterDiscarding(failure: Throwable, result: Any?): Nothing =
  rethrowAfter(failure) { (result as? Owner)?.close() }

/** Cleans up on the way out of a failure, which stays the one to be thrown. */
internal fun rethrowAfter(failure: Throwable, cleanUp: AutoCloseable): Nothing = cleanUp.use {
  throw failure
}
