package io.arc4j.examples.tour;

import io.arc4j.Strong;
import io.arc4j.examples.ChildJvm;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** What a missing close costs in resident memory. Each case runs in a JVM of its own. */
enum MissingRelease {
  IDLE("idle"),
  CLOSED("with the close"),
  FORGOTTEN("without it"),
  COLLECTED("Arena.ofAuto");

  private static final int BLOCKS = 512;
  private static final int BLOCK_BYTES = 256 * 1024;
  private static final int KIB_PER_MARK = 4 * 1024;
  private static final Path STATUS = Path.of("/proc/self/status");

  private final String label;

  MissingRelease(String label) {
    this.label = label;
  }

  static void chart(PrintStream out) throws IOException, InterruptedException {
    if (!Files.exists(STATUS)) {
      out.println("   This system does not report a process's peak memory in /proc.");
      return;
    }
    long idle = IDLE.measure();
    for (MissingRelease experiment : List.of(CLOSED, FORGOTTEN, COLLECTED)) {
      long kib = Math.max(0, experiment.measure() - idle);
      String bar = "#".repeat((int) Math.ceilDiv(kib, KIB_PER_MARK));
      out.printf(Locale.ROOT, "   %-15s %5.1f MiB %s%n", experiment.label + ":", kib / 1024.0, bar);
    }
  }

  private long measure() throws IOException, InterruptedException {
    return Long.parseLong(ChildJvm.run(MissingRelease.class, name()).lines().toList().getLast());
  }

  /** Runs one case, and prints the process's peak resident memory in KiB. */
  public static void main(String[] args) throws IOException {
    MissingRelease experiment = valueOf(args[0]);
    OffHeap heap = OffHeap.unlimited();
    CLOSED.useOneBlock(heap); // So that the idle JVM, too, has linked malloc.
    for (int i = 0; i < BLOCKS; i++) {
      experiment.useOneBlock(heap);
    }
    try (Stream<String> lines = Files.lines(STATUS)) {
      lines
          .filter(line -> line.startsWith("VmHWM:"))
          .forEach(line -> System.out.println(line.replaceAll("\\D", "")));
    }
  }

  @SuppressWarnings("HandleLeak") // The mistake is the point.
  private static void forgetTheClose(OffHeap heap) {
    fill(heap.allocate(BLOCK_BYTES));
  }

  private void useOneBlock(OffHeap heap) {
    switch (this) {
      case IDLE -> {}
      case CLOSED -> {
        try (Strong<Block> block = heap.allocate(BLOCK_BYTES)) {
          fill(block);
        }
      }
      case FORGOTTEN -> forgetTheClose(heap);
      case COLLECTED -> Arena.ofAuto().allocate(BLOCK_BYTES).fill((byte) 1);
    }
  }

  private static void fill(Strong<Block> block) {
    try (View view = View.confined(block)) {
      view.segment().fill((byte) 1);
    }
  }
}
