package io.arc4j.kotlin

import io.arc4j.Handoff
import io.arc4j.Strong
import io.arc4j.leaks.LeakTracker
import io.arc4j.offheap.Block
import io.arc4j.offheap.OffHeap
import io.arc4j.offheap.OffHeapLimitException
import io.arc4j.offheap.View
import java.io.Reader
import java.io.StringReader
import java.nio.channels.FileChannel
import java.nio.file.Files
import java.nio.file.Path
import java.nio.file.StandardOpenOption.CREATE
import java.nio.file.StandardOpenOption.WRITE
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.Executor
import java.util.concurrent.Executors
import kotlin.coroutines.EmptyCoroutineContext
import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.CoroutineStart
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancel
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.channels.ClosedSendChannelException
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.supervisorScope
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.junit.jupiter.api.io.TempDir

/** On real dispatchers, with real memory. */
@Timeout(60)
class CoroutinesTest {
  private val heap = OffHeap.pooled(1 shl 20)
  private val tracker = LeakTracker.start()

  @AfterEach
  fun nothingIsLeft() {
    tracker.use { assertThat(it.report().leaks()).isEmpty() }
    assertThat(heap.usedBytes()).isZero()
  }

  @Test
  fun theManualsExamplesWork(@TempDir directory: Path): Unit = runBlocking {
    val file = Files.write(directory.resolve("file"), ByteArray(10_000) { 1 })

    assertThat(sizeOf(file)).isEqualTo(10_000)
    assertThat(sumOf(file, heap.child("reader", 8192))).isEqualTo(10_000)
  }

  @Test
  fun aBlocksChildrenMayUseTheHandleThatItReturns(): Unit = runBlocking {
    val sizes = mutableListOf<Long>()
    val block: suspend CoroutineScope.() -> Strong<Block> = {
      heap.allocate(8).also { launch { sizes += it.get().byteSize() } }
    }

    withContextOwner(EmptyCoroutineContext, block).close()
    withTimeoutOwner(Long.MAX_VALUE, block).close()
    asyncOwner(block = block).await().close()

    assertThat(sizes).containsExactly(8, 8, 8)
  }

  @Test
  fun aResourceThatATaskOpensAfterTheCancellationIsClosed(@TempDir directory: Path): Unit =
    runBlocking {
      lateinit var file: FileChannel
      lateinit var wait: Job
      val tasks = mutableListOf<Runnable>()
      val opening =
        Handoff.submit({ tasks += it }, Strong.of(directory) {}) {
          runBlocking { wait.cancelAndJoin() }
          FileChannel.open(it.resolve("file"), CREATE, WRITE).also { opened -> file = opened }
        }
      wait = launch(Dispatchers.Unconfined) { opening.awaitOwner().close() }

      tasks.single().run()

      assertThat(file.isOpen).isFalse()
    }

  @Test
  fun aCoroutineThatChangesThreadsClosesAnUncheckedView(): Unit = runBlocking {
    Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { other ->
      val threads = mutableSetOf<Thread>()
      val job =
        lendAsync(heap.allocate(8), Dispatchers.Unconfined) { block ->
          View.unchecked(block).use {
            threads += Thread.currentThread()
            try {
              awaitCancellation()
            } finally {
              threads += Thread.currentThread()
            }
          }
        }
      launch(other) { job.cancelAndJoin() }.join()

      assertThat(threads).hasSize(2)
    }
  }

  @Test
  fun awaitAllOwnersFailsAsSoonAsAnyDoesAndClosesTheRest(): Unit = runBlocking {
    supervisorScope {
      val never = asyncOwner<Strong<Block>> { awaitCancellation() }
      val blocks = List(7) { asyncOwner { heap.allocate(8) } }
      val failing = asyncOwner { heap.allocate(2L shl 20) }

      assertThrows<OffHeapLimitException> { (blocks + never + failing).awaitAllOwners() }
      assertThat(heap.usedBytes()).isZero()
    }
  }

  @Test
  fun awaitAllOwnersKeepsTheOrderAndRefusesToDeliverOneTwice(): Unit = runBlocking {
    val blocks =
      List(3) { size -> asyncOwner(Dispatchers.IO) { heap.allocate(size.toLong()) } }
        .awaitAllOwners()
    assertThat(blocks.map { block -> block.consume { it.byteSize() } }).containsExactly(0, 1, 2)

    val one = asyncOwner { heap.allocate(8) }
    assertThrows<IllegalStateException> { listOf(one, one).awaitAllOwners() }
    assertThat(heap.usedBytes()).isZero()
  }

  @Test
  fun anOwnerThatComesAfterItsTimeoutIsClosed(): Unit = runBlocking {
    assertThrows<TimeoutCancellationException> {
      withTimeoutOwner(1) {
        runCatching { awaitCancellation() }
        heap.allocate(8)
      }
    }
    assertThat(heap.usedBytes()).isZero()
  }

  @Test
  fun aDropInIsAnOwnerToo(): Unit = runBlocking {
    Strong.of(StringReader("text")).use { handle ->
      withContextOwner(Dispatchers.IO) { handle.`as`(Reader::class.java) }
        .use { assertThat(it.readText()).isEqualTo("text") }
    }
  }

  @Test
  fun aConfinedOwnerIsClosedOnItsOwnThreadAndRefused(): Unit = runBlocking {
    heap.allocate(8).use { block ->
      supervisorScope {
        assertThrows<IllegalArgumentException> { lendAsync(View.confined(block)) {} }
        assertThrows<IllegalArgumentException> {
          withContextOwner(Dispatchers.IO) { View.confined(block) }
        }
        assertThrows<IllegalArgumentException> {
          asyncOwner(Dispatchers.IO) { View.confined(block) }.await()
        }
      }
      assertThat(block.counts().strong).isOne()
    }
  }

  @Test
  fun lendAsyncMovesTheHandleAndClosesItIfTheExecutorRefuses(): Unit = runBlocking {
    val stopped = Executors.newSingleThreadExecutor().asCoroutineDispatcher().apply { close() }
    val block = heap.allocate(8)

    val task = lendAsync(block, stopped) { error("must not run") }

    assertThat(block.isOpen).isFalse()
    assertThrows<CancellationException> { task.await() }
  }

  @Test
  fun aDispatcherThatThrowsFailsTheCoroutineAndDoesNotHangItsScope(): Unit = runBlocking {
    val broken = Executor { error("no thread") }.asCoroutineDispatcher()

    supervisorScope {
      assertThrows<Exception> { lendAsync(heap.allocate(8), broken) {}.await() }
      assertThrows<Exception> { asyncOwner(broken) { heap.allocate(8) }.await() }
    }
  }

  @Test
  fun aBlockRunsOnItsDispatcherEvenIfItIsCancelledFirst(): Unit = runBlocking {
    val threads = ConcurrentHashMap.newKeySet<Thread>()
    launch {
      cancel()
      asyncOwner(Dispatchers.IO) { heap.allocate(8).also { threads += Thread.currentThread() } }
    }
      .join()

    assertThat(threads).hasSize(1).doesNotContain(Thread.currentThread())
  }

  @Test
  fun aResultIsReceivedOnceAndOnlyInsideItsScope(): Unit = runBlocking {
    val once = asyncOwner { heap.allocate(8) }
    once.await().close()
    val late = coroutineScope { asyncOwner { heap.allocate(8) } }

    assertThat(heap.usedBytes()).isZero()
    for (gone in listOf(once, late)) {
      assertThat(assertThrows<IllegalStateException> { gone.await() }).hasMessageContaining("once")
    }
  }

  @Test
  fun aWaitThatIsCancelledClosesTheResultThoughTheScopeGoesOn(): Unit = runBlocking {
    val result = asyncOwner { heap.allocate(8).also { launch { awaitCancellation() } } }
    val waiter = launch { result.await() }
    yield()
    assertThat(heap.usedBytes()).isEqualTo(8)

    waiter.cancelAndJoin()
    result.producer.join() // Its child may use the result until it ends.

    assertThat(heap.usedBytes()).isZero()
  }

  @Test
  fun aResultIsClosedAtOnceIfItsCoroutineThenFails(): Unit = runBlocking {
    supervisorScope {
      asyncOwner { heap.allocate(8).also { launch { error("child") } } }
      coroutineContext[Job]!!.children.forEach { it.join() }

      assertThat(heap.peakBytes() - heap.usedBytes()).isEqualTo(8)
    }
  }

  @Test
  fun aWaitForRoomThatIsCancelledIsWithdrawn(): Unit = runBlocking {
    val budget = heap.child("small", 8)
    budget.allocate(8).use {
      val request = budget.allocateWhenAvailable(8, Dispatchers.Default.asExecutor())

      launch(start = CoroutineStart.UNDISPATCHED) { request.awaitOwner() }.cancelAndJoin()

      assertThat(request).isCancelled()
    }
  }

  @Test
  fun aChannelClosesWhatItRefusesAndWhatNobodyReceives(): Unit = runBlocking {
    coroutineScope {
      val channel = ownerChannel<Strong<Block>>(1)
      assertThat(channel.trySendOrClose(heap.allocate(1))).isTrue()
      assertThat(channel.trySendOrClose(heap.allocate(2))).isFalse()
      channel.close()
      assertThrows<ClosedSendChannelException> { channel.send(heap.allocate(4)) }

      assertThat(heap.usedBytes()).isOne()
    }
    assertThat(heap.usedBytes()).isZero()
  }

  @Test
  fun anInterruptIsLeftPendingAndLosesNothing(): Unit = runBlocking {
    val block =
      withContextOwner(coroutineContext) {
        heap.allocate(8).also { Thread.currentThread().interrupt() }
      }

    assertThat(Thread.interrupted()).isTrue()
    block.close()
  }
}
