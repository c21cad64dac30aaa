package io.arc4j.kotlin

import io.arc4j.Strong
import io.arc4j.offheap.Block
import io.arc4j.offheap.OffHeap
import io.arc4j.offheap.View
import java.lang.foreign.ValueLayout.JAVA_BYTE
import java.nio.channels.FileChannel
import java.nio.file.Path
import kotlinx.coroutines.Dispatchers.IO
import kotlinx.coroutines.asExecutor
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.fold
import kotlinx.coroutines.withContext

// The examples in the manual. The tests run them.

suspend fun sizeOf(path: Path): Long =
  withContextOwner(IO) { Strong.of(FileChannel.open(path)) }
    .consume { file -> withContext(IO) { file.size() } }

fun blocksOf(path: Path, budget: OffHeap): Flow<Strong<Block>> = ownerFlow {
  FileChannel.open(path).use { file ->
    while (true) {
      budget.allocateWhenAvailable(4096, IO.asExecutor()).awaitOwner().use { block ->
        val bytes = View.use<Int, Nothing>(block) { file.read(it.asByteBuffer()) }
        if (bytes < 0) return@ownerFlow
        emit(Block.slice(block, 0, bytes.toLong()))
      }
    }
  }
}

suspend fun sumOf(path: Path, budget: OffHeap): Int =
  blocksOf(path, budget).bufferOwners(capacity = 4, context = IO).fold(0) { sum, block ->
    sum + View.use<Int, Nothing>(block) { it.toArray(JAVA_BYTE).sum() }
  }
