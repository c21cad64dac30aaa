package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/**
 * One thread fills 16 KiB buffers and passes them on; another reads and frees them. The producer
 * runs flat out, so a buffer's latency, from before its allocation until after its free, includes
 * its wait in a queue of up to 160.
 */
@Fork(
    value = 3,
    jvmArgsAppend = {
      "-Xms128m",
      "-Xmx128m",
      "-XX:MaxDirectMemorySize=512m",
      "-XX:+UseG1GC",
      "-XX:+AlwaysPreTouch",
      "--enable-native-access=ALL-UNNAMED",
      "--sun-misc-unsafe-memory-access=allow"
    })
@SuppressWarnings("NullAway.Init") // JMH sets the fields.
public class Pipeline extends Defaults {
  private static final int WORDS = 2048;
  private static final int BYTES = WORDS * Long.BYTES;
  private static final OffHeap HEAP = OffHeap.pooled(64 << 20);

  /** Each writes a time stamp to every word of a buffer, and reads them all back. */
  public enum Memory {
    ARC4J {
      @Override
      Object fill(long stamp) {
        try (Strong<Block> block = HEAP.allocateUninitialized(BYTES);
            View view = View.confined(block)) {
          write(view.segment(), stamp);
          return block.move();
        }
      }

      @Override
      @SuppressWarnings("unchecked")
      long drain(Object buffer) {
        try (var block = (Strong<Block>) buffer;
            View view = View.confined(block)) {
          return read(view.segment());
        }
      }
    },
    NETTY {
      @Override
      Object fill(long stamp) {
        ByteBuf buffer = ByteBufAllocator.DEFAULT.directBuffer(BYTES);
        // Through a segment, so that every contender runs the same two loops.
        write(MemorySegment.ofBuffer(buffer.nioBuffer(0, BYTES)), stamp);
        return buffer;
      }

      @Override
      long drain(Object buffer) {
        try {
          return read(MemorySegment.ofBuffer(((ByteBuf) buffer).nioBuffer(0, BYTES)));
        } finally {
          ((ByteBuf) buffer).release();
        }
      }
    },
    SHARED {
      @Override
      @SuppressWarnings("MustBeClosedChecker")
      Object fill(long stamp) {
        Arena arena = Arena.ofShared();
        return new InArena(arena, write(arena.allocate(BYTES, Long.BYTES), stamp));
      }

      @Override
      long drain(Object buffer) {
        try (Arena _ = ((InArena) buffer).arena) {
          return read(((InArena) buffer).segment);
        }
      }
    },
    AUTO {
      @Override
      Object fill(long stamp) {
        return write(Arena.ofAuto().allocate(BYTES, Long.BYTES), stamp);
      }

      @Override
      long drain(Object buffer) {
        return read((MemorySegment) buffer);
      }
    };

    abstract Object fill(long stamp);

    /** Returns the stamp. */
    abstract long drain(Object buffer);
  }

  private record InArena(Arena arena, MemorySegment segment) {}

  @Param public Memory memory;

  private Relay<Object> relay;

  @Setup(Level.Iteration)
  public void start() {
    relay =
        new Relay<>(buffer -> {
          long stamp = memory.drain(buffer);
          PipelineProfiler.record(System.nanoTime() - stamp);
        });
  }

  @TearDown(Level.Iteration)
  public void stop() throws Exception {
    relay.close();
  }

  @Benchmark
  public void pass() {
    relay.pass(memory.fill(System.nanoTime()));
  }

  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private static MemorySegment write(MemorySegment buffer, long stamp) {
    for (int i = 0; i < WORDS; i++) {
      buffer.setAtIndex(JAVA_LONG_UNALIGNED, i, stamp);
    }
    return buffer;
  }

  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private static long read(MemorySegment buffer) {
    long stamp = 0;
    for (int i = 0; i < WORDS; i++) {
      stamp |= buffer.getAtIndex(JAVA_LONG_UNALIGNED, i);
    }
    return stamp;
  }
}
