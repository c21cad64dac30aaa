package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
import io.arc4j.Handoff;
import io.arc4j.OwningQueue;
import io.arc4j.Probe;
import io.arc4j.Scope;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;

/** Repeats each holder's normal cycle under one long-lived parent, and measures what stays. */
final class LongLife {
  private static final long MAX_GROWTH = 1 << 20;

  private interface Cycle {
    void run(int number) throws Exception;
  }

  private final Scope parent = Scope.open();
  private final Strong<Probe> root = parent.own(Strong.of(new Probe()));
  private final Map<String, Cycle> cycles = new LinkedHashMap<>();

  /** The argument is the number of cycles. Times are printed for a person, and never asserted. */
  public static void main(String[] args) throws Exception {
    int times = Integer.parseInt(args[0]);
    var suite = new LongLife();
    try (Scope _ = suite.parent) {
      suite.addScopes();
      suite.addChains();
      suite.addOthers();
      measureWhileClosing(times);
      for (var cycle : suite.cycles.entrySet()) {
        measure(cycle.getKey(), cycle.getValue(), times);
      }
    }
  }

  private static void measure(String name, Cycle cycle, int times) throws Exception {
    long before = 0;
    var report = new StringBuilder(name + ": ns for a cycle in each quarter");
    for (int quarter = 0; quarter < 4; quarter++) {
      long start = System.nanoTime();
      for (int i = 0; i < times / 4; i++) {
        cycle.run(quarter * times / 4 + i);
        if (quarter == 0 && i == 100) { // The first few load classes.
          before = retained();
          start = System.nanoTime();
        }
      }
      report.append(' ').append((System.nanoTime() - start) / (times / 4));
    }
    long growth = retained() - before;
    System.out.println(report + "; " + growth + " bytes retained");
    assertThat(growth).as(name).isLessThan(MAX_GROWTH);
  }

  /** A server whose main thread waits in close() for a fork that accepts work for ever. */
  private static void measureWhileClosing(int times) {
    try (Scope server = Scope.open()) {
      var _ =
          server.fork(() -> {
            measure("a fork's fork", _ -> server.fork(Scope::open).get().close(), times);
            return null;
          });
    }
  }

  private static long retained() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void addScopes() {
    var ended = new Semaphore(0);
    cycles.put("an inner scope", _ -> parent.own(Scope.open()).close());
    cycles.put("a moved scope", _ -> parent.own(Scope.open()).move().close());
    cycles.put("a scope's handle", _ -> parent.own(root.retain()).close());
    cycles.put("a scope's weak handle", _ -> parent.own(root.weak()).close());
    cycles.put("a scope's variable", _ -> parent.own(new AtomicWeak<>(root)).close());
    cycles.put("a fetched fork", _ -> parent.fork(root::retain).get().close());
    cycles.put(
        "a fork that adds to its scope",
        _ -> {
          parent.fork(() -> {
            parent.own(root.retain()).close();
            ended.release();
            return "needs no closing";
          });
          ended.acquire();
        });
  }

  private void addChains() {
    var rest = parent.own(new AtomicStrong<>(OffHeap.unlimited().allocate(8)));
    cycles.put(
        "a slice of the last slice",
        _ -> {
          try (Strong<Block> block = rest.load()) {
            rest.store(Block.slice(block, 0, 8));
          }
        });
    Deque<Strong<Probe>> window = new ArrayDeque<>();
    window.add(root.retain());
    parent.own(() -> window.forEach(Strong::close));
    cycles.put(
        "a window of 100 projections",
        _ -> {
          window.add(window.getLast().project(value -> value));
          if (window.size() > 100) {
            window.remove().close();
          }
        });
  }

  private void addOthers() {
    var map = new SharedMap<Integer, Probe>();
    var weak = parent.own(new AtomicWeak<Probe>());
    NativeStack stack = parent.own(NativeStack.open());
    cycles.put("a child", _ -> root.child(_ -> new Probe()).close());
    cycles.put("a key", key -> map.acquire(key, _ -> root.project(value -> value)).close());
    cycles.put("a weak variable", _ -> weak.store(root));
    cycles.put("a task", _ -> Handoff.submit(Runnable::run, root.retain(), Probe::use).get());
    var queue = parent.own(new OwningQueue<Strong<Probe>>(8));
    cycles.put(
        "a queue's item",
        _ -> {
          queue.put(root.retain());
          queue.take().close();
        });
    cycles.put("a cancelled wait for the free", _ -> root.whenFreed().cancel(false));
    var tail = new AtomicReference<>(CompletableFuture.completedFuture(root.retain()));
    parent.own(() -> Handoff.abandon(tail.get()));
    cycles.put("a stage", _ -> tail.set(Handoff.then(tail.get(), Runnable::run, Strong::retain)));
    OffHeap pool = OffHeap.pooled(1 << 20);
    cycles.put(
        "a child budget with waiters",
        _ -> {
          OffHeap budget = pool.child("connection", 8);
          try (Strong<Block> _ = budget.allocate(8)) {
            budget.allocateWhenAvailable(8, Runnable::run).cancel(false);
            var _ = budget.allocateWhenAvailable(8, Runnable::run).thenAccept(Strong::close);
          }
        });
    cycles.put("a frame", _ -> stack.push().close());
    cycles.put("an export", _ -> NativeRef.release(NativeRef.export(root)));
    // Last, because tracking slows all else.
    LeakTracker[] tracker = new LeakTracker[1];
    cycles.put(
        "overlapping trackers",
        _ -> {
          try (LeakTracker _ = tracker[0]) {
            tracker[0] = LeakTracker.startHere();
          }
        });
  }
}
