package io.arc4j.bench;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;

/** Open a small file, map it, and unmap it. */
public class Mapping extends Seasoned {
  private final Path file = Path.of(System.getProperty("java.home"), "release");
  private final OffHeap heap = OffHeap.unlimited();

  @Benchmark
  public long sharedArena() throws IOException {
    try (Arena arena = Arena.ofShared();
        FileChannel channel = FileChannel.open(file)) {
      return channel.map(READ_ONLY, 0, channel.size(), arena).byteSize();
    }
  }

  @Benchmark
  public long block() throws IOException {
    try (Strong<Block> block = heap.map(file, READ_ONLY)) {
      return block.get().byteSize();
    }
  }
}
