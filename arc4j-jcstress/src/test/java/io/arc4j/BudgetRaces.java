package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races of evictors, limits and moving charges, against waiters and frees. */
public final class BudgetRaces {
  private static final OffHeap SHARED = OffHeap.pooled(1L << 30);

  private BudgetRaces() {}

  /** One request's eviction makes room for both, and the waiter must not miss its half. */
  @JCStressTest
  @Outcome(id = "true, true, 0", expect = ACCEPTABLE, desc = "Both got their room.")
  @State
  public static class PressureAgainstWaiter {
    final OffHeap heap = OffHeap.withLimit(128);
    final Strong<Block> idle = heap.allocate(128).move();
    final Strong<?> evictor = heap.onPressure(this::evict).move();
    CompletableFuture<Strong<Block>> future;

    private synchronized boolean evict() {
      boolean hadOne = idle.isOpen();
      idle.close();
      return hadOne;
    }

    @Actor
    public void waiter() {
      future = heap.allocateWhenAvailable(64, Runnable::run);
    }

    @Actor
    public void requester(LLL_Result r) {
      try (Strong<Block> block = heap.tryAllocate(64)) {
        r.r1 = block != null;
      }
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      evictor.close();
      r.r2 = future.isDone();
      Handoff.abandon(future);
      r.r3 = heap.usedBytes();
    }
  }

  @JCStressTest
  @Outcome(
      id = "failed, 64",
      expect = ACCEPTABLE,
      desc = "One of the two saw that it was hopeless.")
  @State
  public static class LimitAgainstWait {
    final OffHeap heap = SHARED.child("race", 64);
    final Strong<Block> held = heap.allocate(64).move();
    CompletableFuture<Strong<Block>> future;

    @Actor
    public void waiter() {
      future = heap.allocateWhenAvailable(64, Runnable::run);
    }

    @Actor
    public void administrator() {
      heap.setLimit(63);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = future.isCompletedExceptionally() ? "failed" : "left waiting";
      r.r2 = heap.usedBytes();
      Handoff.abandon(future);
      held.close();
    }
  }

  @JCStressTest
  @Outcome(id = "true, 0", expect = ACCEPTABLE, desc = "The block came first.")
  @Outcome(id = "false, 0", expect = ACCEPTABLE, desc = "The limit came first.")
  @State
  public static class LimitAgainstFree {
    final OffHeap heap = OffHeap.pooled(60 << 10);
    final Strong<Block> held = heap.allocateUninitialized(40 << 10).move();
    final CompletableFuture<Strong<Block>> future =
        heap.allocateWhenAvailable(40 << 10, Runnable::run);

    @Actor
    public void lastOwner() {
      held.close();
    }

    @Actor
    public void administrator() {
      heap.setLimit(0);
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = future.isDone() ? !future.isCompletedExceptionally() : "left waiting";
      Handoff.abandon(future);
      r.r2 = heap.reservedBytes(); // With no trim.
    }
  }

  @JCStressTest
  @Outcome(id = "0, 0, 0", expect = ACCEPTABLE, desc = "The free refunded whoever had the charge.")
  @State
  public static class RechargesAgainstFree {
    final OffHeap parent = SHARED.child("parent", 64);
    final OffHeap left = parent.child("left", 64);
    final OffHeap right = parent.child("right", 64);
    final Strong<Block> first = parent.allocate(64).move();
    final Strong<Block> second = first.retain().move();

    @Actor
    public void leftOwner() {
      left.recharge(first);
      first.close();
    }

    @Actor
    public void rightOwner() {
      right.recharge(second);
      second.close();
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r1 = left.usedBytes();
      r.r2 = right.usedBytes();
      r.r3 = parent.usedBytes();
    }
  }
}
