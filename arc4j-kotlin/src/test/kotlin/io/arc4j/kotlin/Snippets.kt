package io.arc4j.kotlin

import io.arc4j.Scope
import io.arc4j.Strong
import io.arc4j.offheap.Block
import io.arc4j.offheap.OffHeap
import io.arc4j.offheap.View
import java.lang.foreign.ValueLayout.JAVA_BYTE
import java.nio.channels.FileChannel
import java.nio.file.Path
import kotlinx.coroutines.Dispatchers.IO
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout

// The examples in the manual. The tests run them.

suspend fun sizeOf(path: Path): Long =
  withContextOwner(IO) { Strong.of(FileChannel.open(path)) }
    .consume { file -> withContext(IO) { file.size() } }

suspend fun sumOf(path: Path, budget: OffHeap): Int = coroutineScope {
  val blocks = ownerChannel<Strong<Block>>(capacity = 4)
  lendAsync(Strong.of(FileChannel.open(path)), IO) { file ->
    while (true) {
      budget.allocateWhenAvailable(4096, IO.asExecutor()).awaitOwner().use { block ->
        val bytes = View.unchecked(block).use { file.get().read(it.segment().asByteBuffer()) }
        if (bytes < 0) return@lendAsync blocks.close()
        blocks.send(Block.slice(block, 0, bytes.toLong()))
      }
    }
  }
  var sum = 0
  for (block in blocks) {
    block.use { sum += View.unchecked(block).use { it.segment().toArray(JAVA_BYTE).sum() } }
  }
  sum
}

suspend fun <T : Any> openInTime(open: suspend () -> Strong<T>): Strong<T> =
  Scope.open().use { guard -> withTimeout(60_000) { guard.own(open()) }.move() }
