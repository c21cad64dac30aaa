package io.arc4j.examples;

import io.arc4j.OwningQueue;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.nio.channels.ReadableByteChannel;
import java.time.Duration;

/** Buffers for a server's connections. One whose consumer is slow waits, and the others go on. */
final class BufferPool {
  static final int BUFFER_BYTES = 8192;
  static final int BYTES_PER_CONNECTION = 4 * BUFFER_BYTES;

  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final OffHeap pool = OffHeap.pooled(64 << 20);

  /** Reads a connection to its end. The consumer makes room by closing what it takes. */
  void pump(String peer, ReadableByteChannel from, OwningQueue<Strong<Block>> to)
      throws IOException, InterruptedException {
    OffHeap budget = pool.child(peer, BYTES_PER_CONNECTION);
    while (true) {
      try (Strong<Block> buffer = budget.allocate(BUFFER_BYTES, PATIENCE);
          View view = View.confined(buffer)) {
        int bytes = from.read(view.segment().asByteBuffer());
        if (bytes < 0) {
          to.finish();
          return;
        }
        to.put(Block.slice(buffer, 0, bytes));
      }
    }
  }

  long usedBytes() {
    return pool.usedBytes();
  }
}
