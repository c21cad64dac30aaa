package io.arc4j.examples;

import io.arc4j.Strong;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A pool whose deinit takes the buffer back. Each lease is an object with a count of its own. */
final class BufferPool {
  private final Queue<ByteBuffer> idle = new ConcurrentLinkedQueue<>();

  Strong<ByteBuffer> lease() {
    ByteBuffer reused = idle.poll();
    ByteBuffer buffer = reused == null ? ByteBuffer.allocateDirect(8192) : reused.clear();
    return Strong.of(buffer, idle::add);
  }
}
