package io.arc4j.netty;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.ReplayingDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(LeakCheck.class)
class AllocatorTest {
  private final OffHeap budget = OffHeap.pooled(1 << 20).child("tenant", 4096);
  private final ByteBufAllocator allocator = ByteBufs.allocator(budget);

  @AfterEach
  void nothingIsLeft() {
    assertThat(budget.usedBytes()).isZero();
  }

  @Test
  void everyBufferButAHeapOneIsCharged() {
    List<ByteBuf> buffers =
        List.of(
            allocator.buffer(1),
            allocator.ioBuffer(10),
            allocator.directBuffer(100),
            allocator.compositeBuffer().capacity(1000),
            allocator.heapBuffer(10_000));

    assertThat(budget.usedBytes()).isEqualTo(1111);
    assertThat(buffers).allMatch(buffer -> buffer.alloc().equals(allocator) && buffer.release());
  }

  @Test
  void aBufferThatGrowsIsChargedForItsNewCapacityAlone() {
    ByteBuf buffer = allocator.directBuffer(4).writeInt(7).writeZero(1000);

    assertThat(budget.usedBytes()).isEqualTo(buffer.capacity());
    assertThat(buffer.readInt()).isEqualTo(7);
    buffer.release();
  }

  @Test
  void aBufferThatCannotGrowStaysAsItWas() {
    ByteBuf buffer = allocator.directBuffer(4).writeInt(7);

    assertThatThrownBy(() -> buffer.writeZero(5000))
        .isInstanceOf(OutOfMemoryError.class)
        .hasCauseInstanceOf(OffHeapLimitException.class)
        .hasMessageContaining("tenant");

    assertThat(buffer.capacity()).isEqualTo(4);
    assertThat(buffer.readInt()).isEqualTo(7);
    buffer.release();
  }

  @Test
  void aReplayingDecoderCanCopyItsInputToABuffer() {
    var channel =
        new EmbeddedChannel(
            new ReplayingDecoder<Void>() {
              @Override
              protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
                out.add(allocator.directBuffer(4).writeBytes(in, 4));
              }
            });

    channel.writeInbound(allocator.directBuffer(4).writeInt(7));

    try (Strong<ByteBuf> copy = ByteBufs.own(channel.<ByteBuf>readInbound())) {
      assertThat(copy.get().readInt()).isEqualTo(7);
    }
  }

  @Test
  void anEvictorsFailureIsARefusalToo() {
    var failure = new IllegalStateException("evictor");
    try (Strong<Block> _ = budget.allocate(4096);
        Strong<?> _ =
            budget.onPressure(() -> {
              throw failure;
            })) {
      assertThatThrownBy(() -> allocator.ioBuffer(1))
          .isInstanceOf(OutOfMemoryError.class)
          .hasCause(failure);
    }
  }

  @Test
  void aBufferThatIsNeverReleasedIsReportedWhereItWasAllocated() {
    try (LeakTracker tracker = LeakTracker.start()) {
      ByteBuf buffer = allocator.directBuffer(8);

      assertThat(tracker.report().toString()).contains("aBufferThatIsNeverReleased");

      buffer.release();
      assertThat(tracker.report().isEmpty()).isTrue();
    }
  }

  @Test
  void threadsThatRaceToReleaseSlicesEachSeeTheirOwnBytes() throws Exception {
    try (var threads = Executors.newFixedThreadPool(4)) {
      for (int round = 0; round < 200; round++) {
        ByteBuf buffer = allocator.directBuffer(4);
        List<Callable<Integer>> readers = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
          ByteBuf slice = buffer.writeInt(round + i).retainedSlice(4 * i, 4);
          readers.add(() -> {
            try {
              return slice.nioBuffer().getInt();
            } finally {
              slice.release();
            }
          });
        }
        buffer.release();

        assertThat(threads.invokeAll(readers))
            .extracting(Future::resultNow)
            .containsExactly(round, round + 1, round + 2, round + 3);
      }
    }
  }
}
