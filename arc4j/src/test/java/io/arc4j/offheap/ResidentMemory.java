package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Fills a pool with one size after another, each time from new threads, and keeps a few blocks of
 * each. It reads the process's resident memory, and so needs a JVM of its own.
 */
final class ResidentMemory {
  private static final long MIB = 1 << 20;
  private static final long LIMIT = 128 * MIB;
  private static final long SLACK = 16 * MIB;
  private static final long[] SIZES = {256, 100_000, 3000, MIB, 700, 16_384, 8 * MIB, 40_000};

  private ResidentMemory() {}

  public static void main(String[] args) throws IOException {
    OffHeap pool = OffHeap.pooled(LIMIT);
    fill(pool.child("warm-up", MIB), 256).forEach(Strong::close);
    pool.trim();
    long idle = status("VmRSS");

    List<Strong<Block>> survivors = new ArrayList<>();
    for (long bytes : SIZES) {
      List<Strong<Block>> blocks = fill(pool, bytes);
      long used = pool.usedBytes();
      for (int i = 0; i < blocks.size(); i++) {
        if (i % (blocks.size() / 50 + 50) == 0) {
          survivors.add(blocks.get(i));
        } else {
          blocks.get(i).close();
        }
      }
      long most = status("VmHWM") - idle;
      System.out.printf(
          "%s B: %s MiB used, at most %s MiB resident%n", bytes, used / MIB, most / MIB);
      assertThat(used).isGreaterThan(LIMIT * 7 / 10);
      assertThat(most).isBetween(LIMIT * 7 / 10, LIMIT + SLACK);
    }

    survivors.forEach(Strong::close);
    pool.trim();
    long left = status("VmRSS") - idle;
    System.out.printf("%s MiB resident after the trim%n", left / MIB);
    assertThat(left).isLessThan(SLACK);
  }

  private static List<Strong<Block>> fill(OffHeap budget, long bytes) {
    Callable<List<Strong<Block>>> filler =
        () ->
            Stream.generate(() -> budget.tryAllocate(bytes))
                .takeWhile(Objects::nonNull)
                .map(ResidentMemory::touch)
                .toList();
    var threads = Stream.generate(() -> Threads.start(filler)).limit(6).toList();
    return threads.stream().map(Threads::join).flatMap(List::stream).toList();
  }

  private static Strong<Block> touch(Strong<Block> block) {
    try (View view = View.confined(block)) {
      view.segment().fill((byte) 1);
    }
    return block;
  }

  private static long status(String field) throws IOException {
    String status = Files.readString(Path.of("/proc/self/status"));
    return 1024 * Long.parseLong(status.replaceFirst("(?s).*" + field + ":\\s*(\\d+).*", "$1"));
  }
}
