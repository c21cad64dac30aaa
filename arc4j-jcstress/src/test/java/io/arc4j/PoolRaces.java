package io.arc4j;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races on a pool's caches, on a tree of budgets, and between a waiter and a free. */
public final class PoolRaces {
  private static final OffHeap SHARED = OffHeap.pooled(1L << 30);

  private PoolRaces() {}

  /** Returns whether a block came zeroed, and kept a mark while another block came and went. */
  private static boolean isPrivate(OffHeap heap, long mark) {
    try (Strong<Block> block = heap.allocate(64);
        View view = View.confined(block)) {
      long before = view.segment().get(JAVA_LONG, 0);
      view.segment().set(JAVA_LONG, 0, mark);
      heap.allocate(64).close();
      return before == 0 && view.segment().get(JAVA_LONG, 0) == mark;
    }
  }

  /** A trim reaches into the other thread's cache while that thread is using it. */
  @JCStressTest
  @Outcome(id = "true, true, 0", expect = ACCEPTABLE, desc = "No chunk was given out twice.")
  @State
  public static class RemoteFreeAgainstTrim {
    final OffHeap heap = SHARED.child("race", 1024);
    final Strong<Block> passed = heap.allocate(64).move();

    @Actor
    public void remoteOwner(LLL_Result r) {
      passed.close();
      r.r1 = isPrivate(heap, 1);
    }

    @Actor
    public void trimmer(LLL_Result r) {
      heap.trim();
      r.r2 = isPrivate(heap, 2);
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r3 = heap.usedBytes();
    }
  }

  /** The waiter needs the whole pool, and so the chunk that the free is putting in a cache. */
  @JCStressTest
  @Outcome(
      id = "true, 0",
      expect = ACCEPTABLE,
      desc = "The waiter or the free took the cache back.")
  @State
  public static class WaitAgainstFree {
    final OffHeap heap = OffHeap.pooled(60 << 10);
    final Strong<Block> held = heap.allocateUninitialized(64).move();
    CompletableFuture<Strong<Block>> future;

    @Actor
    public void waiter() {
      future = heap.allocateWhenAvailable(55 << 10, Runnable::run);
    }

    @Actor
    public void lastOwner() {
      held.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = future.isDone();
      Handoff.abandon(future);
      heap.trim();
      r.r2 = heap.reservedBytes();
    }
  }

  @JCStressTest
  @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The bytes were never counted twice.")
  @State
  public static class ReuseAgainstFree {
    final OffHeap heap = OffHeap.pooled(60 << 10);
    final Strong<Block> held = heap.allocateUninitialized(40 << 10).move();

    @Actor
    public void nextUser() {
      try (Strong<Block> _ = heap.tryAllocate(40 << 10)) {}
    }

    @Actor
    public void lastOwner() {
      held.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      heap.trim();
      r.r1 = heap.peakBytes() == 40 << 10;
      r.r2 = heap.reservedBytes() == 0;
    }
  }

  /**
   * {@link WaitAgainstFree} with a waiter that looks for room before it says that it is waiting.
   */
  @JCStressTest
  @Outcome(id = "true, 0", expect = ACCEPTABLE, desc = "One of the two served the waiter.")
  @State
  public static class BrokenWait {
    final OffHeap heap = SHARED.child("race", 64);
    final Strong<Block> held = heap.allocate(64).move();
    final AtomicBoolean isWaiting = new AtomicBoolean();
    volatile boolean isServed;

    @Actor
    public void waiter() {
      if (!tryToServe()) {
        isWaiting.set(true);
      }
    }

    @Actor
    public void lastOwner() {
      held.close();
      if (isWaiting.get()) {
        tryToServe();
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = isServed;
      r.r2 = heap.usedBytes();
    }

    private boolean tryToServe() {
      try (Strong<Block> block = heap.tryAllocate(64)) {
        isServed = block != null;
        return block != null;
      }
    }
  }

  @JCStressTest
  @Outcome(id = "true, true, 0", expect = ACCEPTABLE, desc = "Cancelled. The next got the room.")
  @Outcome(id = "false, true, 0", expect = ACCEPTABLE, desc = "The block came first.")
  @State
  public static class CancelAgainstFree {
    final OffHeap heap = SHARED.child("race", 64);
    final Strong<Block> held = heap.allocate(64).move();
    final CompletableFuture<Strong<Block>> first = heap.allocateWhenAvailable(64, Runnable::run);
    final CompletableFuture<Strong<Block>> next = heap.allocateWhenAvailable(64, Runnable::run);

    @Actor
    public void canceller(LLL_Result r) {
      boolean cancelled = first.cancel(false);
      if (!cancelled) {
        first.join().close();
      }
      r.r1 = cancelled;
    }

    @Actor
    public void lastOwner() {
      held.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r2 = next.isDone();
      Handoff.abandon(next);
      r.r3 = heap.usedBytes();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"64, 0, 64", "0, 64, 64"},
      expect = ACCEPTABLE,
      desc = "One sibling got the parent's room, and the other was charged nothing.")
  @State
  public static class SiblingsForTheLastRoom {
    final OffHeap parent = SHARED.child("parent", 100);
    final OffHeap left = parent.child("left", 100);
    final OffHeap right = parent.child("right", 100);
    Strong<Block> leftBlock;
    Strong<Block> rightBlock;

    @Actor
    public void leftUser() {
      leftBlock = left.tryAllocate(64);
    }

    @Actor
    public void rightUser() {
      rightBlock = right.tryAllocate(64);
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      try (Strong<Block> _ = leftBlock;
          Strong<Block> _ = rightBlock) {
        r.r1 = left.usedBytes();
        r.r2 = right.usedBytes();
        r.r3 = parent.peakBytes();
      }
    }
  }
}
