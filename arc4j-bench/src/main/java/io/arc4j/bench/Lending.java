package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** One thread takes a count of a buffer and reads it, and another gives the count up. */
@SuppressWarnings({
  "UnclosedHandleField",
  "HandleLeak",
  "NullAway.Init"
}) // The relay closes each view.
public class Lending extends Defaults {
  private final Strong<Block> block = OffHeap.pooled(1 << 20).allocate(256);
  private final ByteBuf buffer = ByteBufAllocator.DEFAULT.directBuffer(256);
  private Relay<Object> relay;

  @Setup
  public void start() {
    relay =
        new Relay<>(lent -> {
          if (lent instanceof View view) {
            view.close();
          } else {
            ((ByteBuf) lent).release();
          }
        });
  }

  @TearDown
  public void stop() throws Exception {
    relay.close();
  }

  @Benchmark
  public long netty() {
    long first = buffer.retain().getLong(0);
    relay.pass(buffer);
    return first;
  }

  @Benchmark
  public long unchecked() {
    View view = View.unchecked(block);
    long first = view.segment().get(JAVA_LONG, 0);
    relay.pass(view);
    return first;
  }
}
