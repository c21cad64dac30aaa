package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.PooledByteBufAllocator;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.infra.ThreadParams;

/**
 * Two threads each keep 512 buffers, and replace one at a time. Sizes run from 64 B to 1 MiB, with
 * each doubling as likely as the next. Three replacements in four go to the same 16 places. Each
 * page of a buffer is written to, so that it is resident.
 */
@Threads(2)
@Fork(
    value = 3,
    jvmArgsAppend = {
      "-Xms128m",
      "-Xmx128m",
      "-XX:MaxDirectMemorySize=1g",
      "-XX:+UseG1GC",
      "-XX:+AlwaysPreTouch",
      "--enable-native-access=ALL-UNNAMED",
      "--sun-misc-unsafe-memory-access=allow"
    })
public class Mixed extends Defaults {
  private static final int PLACES = 512;
  private static final int BUSY_PLACES = 16;
  private static final int PAGE_BYTES = 4096;
  private static final OffHeap POOL = OffHeap.pooled(1L << 30);

  /** One of Netty's allocators. */
  @State(Scope.Benchmark)
  public static class Peer {
    @Param({"DEFAULT", "POOLED"})
    public String kind = "";

    ByteBufAllocator allocator = ByteBufAllocator.DEFAULT;

    @Setup
    public void choose() {
      allocator = kind.equals("POOLED") ? PooledByteBufAllocator.DEFAULT : ByteBufAllocator.DEFAULT;
    }
  }

  /** One thread's buffers. */
  @State(Scope.Thread)
  public static class Held {
    final @Nullable Object[] buffers = new Object[PLACES];
    private SplittableRandom random = new SplittableRandom();

    @Setup
    public void seed(ThreadParams thread) {
      random = new SplittableRandom(thread.getThreadIndex());
    }

    int nextPlace() {
      return random.nextInt(random.nextInt(4) == 0 ? PLACES : BUSY_PLACES);
    }

    int nextSize() {
      int least = 64 << random.nextInt(14);
      return least + random.nextInt(least);
    }
  }

  @Benchmark
  public void netty(Held held, Peer peer) {
    int place = held.nextPlace();
    if (held.buffers[place] instanceof ByteBuf old) {
      old.release();
    }
    int bytes = held.nextSize();
    ByteBuf buffer = peer.allocator.directBuffer(bytes);
    for (int at = 0; at < bytes; at += PAGE_BYTES) {
      buffer.setByte(at, 1);
    }
    held.buffers[place] = buffer;
  }

  @Benchmark
  @SuppressWarnings("HandleLeak") // A guard would add a move to what is timed.
  public void pool(Held held) {
    int place = held.nextPlace();
    if (held.buffers[place] instanceof Strong<?> old) {
      old.close();
    }
    int bytes = held.nextSize();
    Strong<Block> block = POOL.allocateUninitialized(bytes);
    try (View view = View.confined(block)) {
      MemorySegment segment = view.segment();
      for (int at = 0; at < bytes; at += PAGE_BYTES) {
        segment.set(JAVA_BYTE, at, (byte) 1);
      }
    }
    held.buffers[place] = block;
  }
}
