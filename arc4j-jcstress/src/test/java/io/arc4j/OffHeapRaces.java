package io.arc4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import io.arc4j.offheap.View;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races on native memory, judged by the gauge and by what the deinit reads. */
public final class OffHeapRaces {
  private OffHeapRaces() {}

  @JCStressTest
  @Outcome(
      id = "wrote, 7, 0",
      expect = ACCEPTABLE,
      desc = "The view came first, and the deinit saw its write.")
  @Outcome(id = "refused, 0, 0", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class ViewAgainstLastClose {
    final OffHeap heap = OffHeap.unlimited();
    volatile long seen = -1;
    final Strong<Block> block = heap.allocate(JAVA_LONG, data -> seen = data.get(JAVA_LONG, 0));

    @Actor
    public void viewer(LLL_Result r) {
      try {
        r.r1 = write(block);
      } catch (IllegalStateException e) {
        r.r1 = "refused";
      }
    }

    @Actor
    public void lastOwner() {
      block.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r2 = seen;
      r.r3 = heap.usedBytes();
    }
  }

  @JCStressTest
  @Outcome(
      id = "wrote, 7, 0",
      expect = ACCEPTABLE,
      desc = "The load came first, and the deinit saw its write.")
  @Outcome(id = "null, 0, 0", expect = ACCEPTABLE, desc = "The close came first.")
  @State
  public static class WeakLoadAgainstLastClose {
    final OffHeap heap = OffHeap.unlimited();
    volatile long seen = -1;
    final Strong<Block> block = heap.allocate(JAVA_LONG, data -> seen = data.get(JAVA_LONG, 0));
    final Weak<Block> weak = block.weak();

    @Actor
    public void weakLoader(LLL_Result r) {
      try (Strong<Block> loaded = weak.load()) {
        r.r1 = loaded == null ? "null" : write(loaded);
      }
    }

    @Actor
    public void lastOwner() {
      block.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r2 = seen;
      r.r3 = heap.usedBytes();
    }
  }

  /** The viewer has a handle that does not own the bytes, so only a pin protects them. */
  @JCStressTest
  @Outcome(id = "8, 0", expect = ACCEPTABLE, desc = "The pin came first, and held the bytes.")
  @Outcome(id = "refused, 0", expect = ACCEPTABLE, desc = "The free came first.")
  @State
  public static class ForgedViewAgainstLastClose {
    final OffHeap heap = OffHeap.unlimited();
    final Strong<Block> block = heap.allocate(8);
    final Strong<Block> forged = Strong.immortal(block.get());

    @Actor
    public void viewer(LL_Result r) {
      try (View _ = View.confined(forged)) {
        r.r1 = heap.usedBytes();
      } catch (IllegalStateException e) {
        r.r1 = "refused";
      }
    }

    @Actor
    public void lastOwner() {
      block.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = heap.usedBytes();
    }
  }

  @JCStressTest
  @Outcome(
      id = "8, 0",
      expect = ACCEPTABLE,
      desc = "The new export kept the block, until its own release.")
  @State
  public static class ExportAgainstLastRelease {
    final OffHeap heap = OffHeap.unlimited();
    final Strong<Block> block = heap.allocate(8);
    final MemorySegment pointer = NativeRef.exportData(block);

    @Actor
    public void exporter() {
      NativeRef.exportData(block);
      block.close();
    }

    @Actor
    public void lastReleaser() {
      NativeRef.release(pointer);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = heap.usedBytes();
      NativeRef.release(pointer);
      r.r2 = heap.usedBytes();
    }
  }

  /** There is room for either request, but not for both. */
  @JCStressTest
  @Outcome(id = "granted, refused, 60/60", expect = ACCEPTABLE, desc = "The first won.")
  @Outcome(id = "refused, granted, 50/50", expect = ACCEPTABLE, desc = "The second won.")
  @State
  public static class BudgetAgainstBudget {
    final OffHeap heap = OffHeap.withLimit(100);
    final Scope blocks = Scope.open();

    @Actor
    public void firstAllocator(LLL_Result r) {
      r.r1 = allocate(heap, 60, blocks);
    }

    @Actor
    public void secondAllocator(LLL_Result r) {
      r.r2 = allocate(heap, 50, blocks);
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r3 = heap.usedBytes() + "/" + heap.peakBytes();
      blocks.close();
    }
  }

  private static String write(Strong<Block> block) {
    try (View view = View.confined(block)) {
      view.segment().set(JAVA_LONG, 0, 7);
      return "wrote";
    }
  }

  private static String allocate(OffHeap heap, long bytes, Scope keeper) {
    try {
      keeper.own(heap.allocate(bytes));
      return "granted";
    } catch (OffHeapLimitException e) {
      return "refused";
    }
  }
}
