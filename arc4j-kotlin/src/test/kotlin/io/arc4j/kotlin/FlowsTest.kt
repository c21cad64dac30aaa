package io.arc4j.kotlin

import io.arc4j.Strong
import io.arc4j.junit.LeakCheck
import java.io.IOException
import java.util.concurrent.ConcurrentLinkedQueue
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.channels.Channel
import kotlinx.coroutines.flow.buffer
import kotlinx.coroutines.flow.collect
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.take
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.api.extension.ExtendWith

/** Flows of owners, on real dispatchers. */
@Timeout(60)
@ExtendWith(LeakCheck::class)
class FlowsTest {
  private val closed = ConcurrentLinkedQueue<Int>()

  private fun open(number: Int) = Strong.of(number) { closed += it }

  private fun numbers(count: Int) = ownerFlow { for (number in 1..count) emit(open(number)) }

  @Test
  fun eachOwnerIsClosedWhenItsEmitReturnsUnlessTheCollectorRetainsIt(): Unit = runBlocking {
    val kept = numbers(3).map { if (it.get() == 2) it.retain() else it }.toList()

    assertThat(closed).containsExactly(1, 3)
    assertThat(kept[1].consume { it }).isEqualTo(2)
  }

  @Test
  fun aBufferOnAnotherThreadKeepsTheOrderAndClosesWhatIsNotTaken(): Unit = runBlocking {
    val taken =
      numbers(100).bufferOwners(context = Dispatchers.IO).take(3).map { it.get() }.toList()

    assertThat(taken).containsExactly(1, 2, 3)
    assertThat(closed).containsExactlyInAnyOrderElementsOf(1..closed.size)
  }

  @Test
  fun aConflatedOwnerIsClosedAtOnce(): Unit = runBlocking {
    val isBusy = CompletableDeferred<Unit>()
    val allAreSent = CompletableDeferred<List<Int>>()
    val source = ownerFlow {
      emit(open(1))
      isBusy.await()
      for (number in 2..5) emit(open(number))
      allAreSent.complete(closed.toList())
    }

    val seen =
      source
        .bufferOwners(Channel.CONFLATED)
        .map {
          isBusy.complete(Unit)
          allAreSent.await()
          it.get()
        }
        .toList()

    assertThat(allAreSent.await()).containsExactly(2, 3, 4)
    assertThat(seen).containsExactly(1, 5)
  }

  @Test
  fun aFailureOnEitherSideOfABufferReachesTheCollector(): Unit = runBlocking {
    val failing = ownerFlow {
      emit(open(1))
      throw IOException("source")
    }

    assertThrows<IOException> { failing.bufferOwners(context = Dispatchers.IO).collect() }
    assertThrows<IOException> { numbers(100).bufferOwners().collect { throw IOException("sink") } }
  }

  @Test
  fun aStandardOperatorThatKeepsAnOwnerFailsAndDoesNotLeak(): Unit = runBlocking {
    assertThat(numbers(3).first().isOpen).isFalse()
    assertThrows<IllegalStateException> { numbers(5).buffer().collect { it.get() } }
  }

  @Test
  fun badArgumentsAreRefusedBeforeAnythingIsCollected() {
    assertThrows<IllegalArgumentException> { numbers(1).bufferOwners(capacity = -7) }
    assertThrows<IllegalArgumentException> { numbers(1).bufferOwners(context = Job()) }
  }

  @Test
  fun aChannelIsLentOnceAndThenClosesWhatIsLeft(): Unit = runBlocking {
    val channel = ownerChannel<Strong<Int>>(3)
    for (number in 1..3) channel.send(open(number))
    val flow = channel.lendAsFlow()

    assertThat(flow.map { it.get() }.first()).isOne()
    assertThat(closed).containsExactlyInAnyOrder(1, 2, 3)
    assertThrows<IllegalStateException> { flow.collect() }
  }
}
