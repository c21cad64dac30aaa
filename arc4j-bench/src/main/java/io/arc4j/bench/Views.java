package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Ways to reach native memory that is already there. */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public class Views extends Defaults {
  private static final int MEBIBYTE = 1 << 20;

  private final Strong<Block> block = OffHeap.unlimited().allocate(MEBIBYTE);
  private final MemorySegment plain = Arena.global().allocate(MEBIBYTE, 16);

  @State(Scope.Thread)
  public static class Scratch {
    final NativeStack stack = NativeStack.open();
  }

  /** Another thread, which allocates and frees without a pause. */
  @State(Scope.Benchmark)
  public static class Neighbour {
    @Param({"MALLOC", "UNPOOLED", "SHARED"})
    public Allocator allocator = Allocator.UNPOOLED;

    private final ExecutorService thread = Executors.newSingleThreadExecutor();

    @Setup
    public void start() {
      var _ =
          thread.submit(() -> {
            while (!Thread.interrupted()) {
              allocator.free(allocator.allocate(256));
            }
            return null;
          });
    }

    @TearDown
    public void stop() {
      thread.shutdownNow();
    }
  }

  /** Until they are written, a mebibyte's pages may all be the kernel's one page of zeros. */
  @Setup
  public void fill() {
    plain.fill((byte) 1);
    try (View view = View.confined(block)) {
      view.segment().fill((byte) 1);
    }
  }

  @Benchmark
  public long openAndClose() {
    try (View view = View.confined(block)) {
      return view.segment().get(JAVA_LONG, 0);
    }
  }

  @Benchmark
  public void frame(Scratch scratch) {
    try (Arena frame = scratch.stack.push()) {
      frame.allocate(256, 8).set(JAVA_LONG, 0, 1);
    }
  }

  @Benchmark
  public void confinedArena() {
    try (Arena arena = Arena.ofConfined()) {
      arena.allocate(256, 8).set(JAVA_LONG, 0, 1);
    }
  }

  @Benchmark
  public long sumPlain() {
    return sum(plain);
  }

  @Benchmark
  public long sumView() {
    try (View view = View.confined(block)) {
      return sum(view.segment());
    }
  }

  @Benchmark
  public long sumViewApart() {
    try (View view = View.confined(block)) {
      return sumApart(view.segment());
    }
  }

  /** The loop as it is when a caller is too large, or too cold, for the JIT to inline it. */
  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private static long sumApart(MemorySegment bytes) {
    return sum(bytes);
  }

  @Benchmark
  public long sumBeside(Neighbour unused) {
    return sum(plain);
  }

  private static long sum(MemorySegment bytes) {
    long sum = 0;
    for (int i = 0; i < MEBIBYTE / Long.BYTES; i++) {
      sum += bytes.getAtIndex(JAVA_LONG, i);
    }
    return sum;
  }
}
