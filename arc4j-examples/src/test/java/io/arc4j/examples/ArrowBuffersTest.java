package io.arc4j.examples;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ArrowBuffersTest {
  private final OffHeap heap = OffHeap.withLimit(1024);
  private final BufferAllocator arrow = new RootAllocator(2048);

  @AfterEach
  void nothingIsLeft() {
    assertThat(heap.usedBytes() + arrow.getAllocatedMemory()).isZero();
    arrow.close();
  }

  @Test
  void aBufferKeepsItsBlockAndSharesItsBytes() {
    try (Strong<Block> block = heap.allocate(16);
        ArrowBuf buffer = ArrowBuffers.wrap(arrow, block)) {
      try (block;
          View view = View.confined(block)) {
        view.segment().set(JAVA_LONG, 8, 42);
      }

      assertThat(buffer.getLong(8)).isEqualTo(42);
      assertThat(heap.usedBytes()).isEqualTo(16);
    }
  }

  @Test
  void aBlockKeepsItsBufferAndSharesItsBytes() {
    ArrowBuf buffer = arrow.buffer(16);
    try (Strong<Block> block = ArrowBuffers.adopt(heap, buffer);
        View view = View.confined(block)) {
      buffer.setLong(8, 42);

      assertThat(view.segment().get(JAVA_LONG, 8)).isEqualTo(42);
    }
  }

  @Test
  void anEmptyOneGoesBothWays() {
    try (Strong<Block> block = heap.allocate(0);
        Strong<Block> back = ArrowBuffers.adopt(heap, ArrowBuffers.wrap(arrow, block))) {
      assertThat(back.get().byteSize()).isZero();
    }
  }

  @Test
  void aRefusalByEitherSideLosesNothing() {
    try (Strong<Block> block = heap.allocate(16);
        BufferAllocator small = arrow.newChildAllocator("small", 0, 8)) {
      assertThatThrownBy(() -> ArrowBuffers.wrap(small, block))
          .isInstanceOf(OutOfMemoryException.class);
      assertThatThrownBy(() -> ArrowBuffers.adopt(heap, arrow.buffer(2048)))
          .isInstanceOf(OffHeapLimitException.class);
    }
  }
}
