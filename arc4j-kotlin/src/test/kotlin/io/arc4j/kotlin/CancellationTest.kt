package io.arc4j.kotlin

import io.arc4j.Handoff
import io.arc4j.Owner
import io.arc4j.Strong
import io.arc4j.junit.LeakCheck
import io.arc4j.kotlin.Trial.Companion.faultyPoints
import java.util.concurrent.CompletableFuture
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.channels.BufferOverflow
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.drop
import kotlinx.coroutines.flow.filter
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.flow.flowOn
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.future.await
import kotlinx.coroutines.launch
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.ExtendWith
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.CsvSource
import org.junit.jupiter.params.provider.ValueSource

/** Cancels each function at each point. Its twin from kotlinx.coroutines must be caught leaking. */
@ExtendWith(LeakCheck::class)
class CancellationTest {
  private fun losesNothing(program: suspend CoroutineScope.(Trial) -> Unit) {
    assertThat(faultyPoints(program)).isEmpty()
  }

  private suspend fun work(resource: Trial.Resource) {
    resource.touch()
    yield()
    resource.touch()
  }

  private suspend fun Trial.openSlowly(): Strong<Trial.Resource> {
    yield()
    return open()
  }

  @Test
  fun borrow() = losesNothing { trial ->
    trial.open().use { handle ->
      handle.borrow {
        handle.close()
        work(it)
      }
    }
  }

  @Test fun consume() = losesNothing { trial -> trial.open().consume { work(it) } }

  @Test
  fun openChild() = losesNothing { trial ->
    val child =
      trial.open().use { handle ->
        handle.openChild { parent ->
          handle.close()
          work(parent)
          trial.Resource()
        }
      }
    child.consume { work(it) }
  }

  @Test
  fun buildStrong() = losesNothing { trial ->
    val built = buildStrong { scope ->
      val first = scope.own(trial.Resource())
      work(first)
      first to scope.own(withContextOwner(trial.elsewhere) { trial.openSlowly() })
    }
    built.consume { (first, second) ->
      work(first)
      work(second.get())
    }
  }

  @Test
  fun withContextOwner() = losesNothing { trial ->
    withContextOwner(trial.elsewhere) {
        launch { yield() }
        trial.openSlowly()
      }
      .consume { work(it) }
  }

  @Test
  fun asyncOwnerAwaitedOrNot() = losesNothing { trial ->
    val first = asyncOwner(trial.elsewhere) { trial.openSlowly() }
    val second = asyncOwner { trial.openSlowly() }
    val closed = asyncOwner { trial.open() }
    asyncOwner { trial.openSlowly() }
    closed.close()
    first.await().consume { work(it) }
    second.await().consume { work(it) }
  }

  @Test
  fun asyncOwnerClosesWhatItCaptured() = losesNothing { trial ->
    val parent = trial.open()
    asyncOwner { parent.use { it.openChild { trial.Resource() } } }.await().close()
  }

  @Test
  fun lendAsync() = losesNothing { trial ->
    lendAsync(trial.open(), trial.elsewhere) { lent -> launch { work(lent.get()) } }.await()
  }

  @ParameterizedTest
  @ValueSource(ints = [Channel.RENDEZVOUS, Channel.CONFLATED, 1, Channel.UNLIMITED])
  fun ownerChannel(capacity: Int) = losesNothing { trial -> pipe(trial, ownerChannel(capacity)) }

  @Test
  fun awaitOwnerOnTheLibrarysFuture() = losesNothing { trial ->
    val copy = Handoff.lend(trial.elsewhere.asExecutor(), trial.open()) { it.retain() }
    copy.awaitOwner().consume { work(it) }
  }

  @Test
  fun awaitOwnerOnAnotherFuture() = losesNothing { trial -> trial.supply().awaitOwner().close() }

  @Test
  fun withTimeoutOwner() = losesNothing { trial ->
    withTimeoutOwner(Long.MAX_VALUE) {
        launch { yield() }
        trial.openSlowly()
      }
      .consume { work(it) }
  }

  @Test
  fun awaitAllOwners() = losesNothing { trial ->
    val all = List(3) { asyncOwner(trial.elsewhere) { trial.openSlowly() } }.awaitAllOwners()
    Owner.closeAll(all)
  }

  @Test
  fun lendAsyncWithAResultThatComesTooLate() = losesNothing { trial ->
    val task =
      lendAsync(trial.open(), trial.elsewhere) { lent ->
        launch { work(lent.get()) }
        trial.openSlowly()
      }
    withContext(NonCancellable) { runCatching { task.await().close() } }
  }

  @Test
  fun anyCloseableIsAnOwner() = losesNothing { trial ->
    withContextOwner(trial.elsewhere) { trial.Resource() }.use { work(it) }
    withTimeoutOwner(Long.MAX_VALUE) { trial.Resource() }.use { work(it) }
    asyncOwner { trial.Resource() }.await().use { work(it) }
    lendAsync(trial.Resource()) { work(it) }.await()
    CompletableFuture.supplyAsync({ trial.Resource() }, trial.elsewhere.asExecutor())
      .awaitOwner()
      .close()
    ownerChannel<Trial.Resource>(1).trySendOrClose(trial.Resource())
    trial.open().use { parent ->
      parent.openChild { withContextOwner(trial.elsewhere) { trial.Resource() } }.close()
    }
  }

  @Test
  fun ownerFlow() = losesNothing { trial ->
    trial
      .handles()
      .drop(1)
      .filter {
        work(it.get())
        true
      }
      .take(2)
      .collect { work(it.get()) }
  }

  @ParameterizedTest
  @CsvSource(
    "0, SUSPEND",
    "1, SUSPEND",
    "-1, SUSPEND",
    "-2, SUSPEND",
    "1, DROP_OLDEST",
    "1, DROP_LATEST",
  )
  fun bufferOwners(capacity: Int, overflow: BufferOverflow) = losesNothing { trial ->
    trial.handles().bufferOwners(capacity, overflow, trial.elsewhere).collect { work(it.get()) }
    trial.handles().bufferOwners(capacity, overflow).bufferOwners().take(1).collect {
      work(it.get())
    }
  }

  @Test
  fun lendAsFlow() = losesNothing { trial ->
    val channel = ownerChannel<Strong<Trial.Resource>>(2)
    launch(trial.elsewhere) { while (true) channel.send(trial.open()) }
    channel.lendAsFlow().take(3).collect { work(it.get()) }
  }

  @Test
  @LeakCheck.Off
  fun theStandardFunctionsDoLeak() {
    assertThat(faultyPoints { withContext(it.elsewhere) { it.open() }.close() }).isNotEmpty()
    assertThat(faultyPoints { async { it.open() }.await().close() }).isNotEmpty()
    assertThat(faultyPoints { it.open().let { handle -> launch { handle.close() } } }).isNotEmpty()
    assertThat(faultyPoints { pipe(it, Channel(1)) }).isNotEmpty()
    assertThat(faultyPoints { withTimeout(Long.MAX_VALUE) { it.open() }.close() }).isNotEmpty()
    assertThat(
        faultyPoints { trial ->
          List(2) { async { trial.open() } }.awaitAll().forEach { it.close() }
        }
      )
      .isNotEmpty()
    assertThat(
        faultyPoints { trial ->
          flow { repeat(3) { emit(trial.open()) } }.flowOn(trial.elsewhere).collect { it.close() }
        }
      )
      .isNotEmpty()
    assertThat(faultyPoints { it.supply().await().close() }).isNotEmpty()
  }

  private fun Trial.handles() = ownerFlow { repeat(4) { emit(open()) } }

  private fun Trial.supply() =
    CompletableFuture.supplyAsync({ open().also { it.get().touch() } }, elsewhere.asExecutor())

  private fun CoroutineScope.pipe(trial: Trial, channel: Channel<Strong<Trial.Resource>>) {
    launch {
      repeat(3) { channel.send(trial.open()) }
      channel.trySendOrClose(trial.open())
      channel.close()
    }
    launch(trial.elsewhere) { for (handle in channel) handle.consume { work(it) } }
  }
}
