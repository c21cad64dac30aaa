package io.arc4j.soak;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
import io.arc4j.Confined;
import io.arc4j.Handoff;
import io.arc4j.OwningQueue;
import io.arc4j.Scope;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.Unowned;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.View;
import io.arc4j.soak.Census.Thing;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Random operations on shared holders, and on handles that any thread may close under another. */
final class Workload implements AutoCloseable {
  private static final int SLOTS = 8;

  private final Census census;
  private final AtomicReferenceArray<Strong<Thing>> loose = new AtomicReferenceArray<>(SLOTS);
  private final List<AtomicStrong<Thing>> things =
      Stream.generate(AtomicStrong<Thing>::new).limit(SLOTS).toList();
  private final List<AtomicWeak<Thing>> watches =
      Stream.generate(AtomicWeak<Thing>::new).limit(SLOTS).toList();
  private final List<AtomicStrong<Block>> blocks =
      Stream.generate(AtomicStrong<Block>::new).limit(SLOTS).toList();
  private final SharedMap<Integer, Thing> map = new SharedMap<>();
  private final AtomicIntegerArray openPerKey = new AtomicIntegerArray(SLOTS);

  private final OwningQueue<Strong<Thing>> queue = new OwningQueue<>(SLOTS);

  // Small, so that it rejects.
  private final ExecutorService pool =
      new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(2));

  private final ExecutorService closers = Executors.newSingleThreadExecutor();

  Workload(Census census) {
    this.census = census;
  }

  /** Does one thing. Each takes, uses and closes at least one handle, unless it loses a race. */
  void step(RandomGenerator random, NativeStack stack) {
    int slot = random.nextInt(SLOTS);
    try {
      if (random.nextInt(256) == 0) {
        Thread.currentThread().interrupt();
      }
      switch (random.nextInt(16)) {
        case 0 -> things.get(slot).store(newThing());
        case 1 -> closeIfAny(loose.getAndSet(slot, things.get(slot).load()));
        case 2 -> closeIfAny(things.get(slot).swap(watches.get(random.nextInt(SLOTS)).load()));
        case 3 -> race(loose.get(slot), random);
        case 4 -> acquire(slot);
        case 5 -> blocks.get(slot).store(random.nextInt(8) == 0 ? await(random) : newBlock(random));
        case 8 -> readIfAny(things.get(slot));
        case 6, 7 -> read(blocks.get(slot), random, stack);
        default -> own(slot, random);
      }
    } catch (Throwable thrown) {
      census.judge(thrown);
    }
    Thread.interrupted();
  }

  private Strong<Thing> newThing() {
    return Strong.of(census.new Thing(null), Thing::deinit, Thing::free);
  }

  /** An empty variable would throw, which costs microseconds. */
  private static void readIfAny(AtomicStrong<Thing> variable) {
    try (Strong<Thing> held = variable.load()) {
      if (held != null) {
        held.close();
        variable.read(Thing::use);
      }
    }
  }

  private static void closeIfAny(Strong<?> handle) {
    if (handle != null) {
      handle.close();
    }
  }

  /** Other threads are doing the same to the same handle. */
  private static void race(Strong<Thing> handle, RandomGenerator random) {
    if (handle != null && handle.isOpen()) {
      switch (random.nextInt(8)) {
        case 0 -> handle.close();
        case 1 -> handle.move().close();
        case 2 -> handle.weak().close();
        case 3 -> handle.retain().close();
        case 4 -> closeIfAny(handle.tryRetain());
        default -> handle.use(Thing::use);
      }
    }
  }

  private void own(int slot, RandomGenerator random) throws Exception {
    try (Strong<Thing> mine =
        random.nextBoolean() ? things.get(slot).load() : watches.get(slot).load()) {
      if (mine == null) {
        return;
      }
      mine.get().use();
      switch (random.nextInt(12)) {
        case 0 -> watches.get(random.nextInt(SLOTS)).store(mine);
        case 1 -> mine.child(parent -> census.new Thing(parent)).close();
        case 2 -> mine.project(Thing::use).offerTo(_ -> false);
        case 3 -> {
          try (Unowned<Thing> unowned = mine.unowned()) {
            unowned.load().close();
            mine.close();
          }
        }
        case 4 -> {
          try (Confined<Thing> confined = mine.confine()) {
            mine.close();
            things.get(slot).store(confined.share());
          }
        }
        case 5 -> build(mine).close();
        case 7 -> things.get(slot).update(current -> current == null ? null : mine.retain());
        case 8 -> things.get(random.nextInt(SLOTS)).compareAndSet(mine, mine);
        case 9 -> pass(mine, random);
        case 6 -> rarely(mine, random);
        default -> mine.run(Thing::use);
      }
    }
  }

  private void pass(Strong<Thing> mine, RandomGenerator random) throws InterruptedException {
    if (random.nextBoolean()) {
      queue.offer(mine);
    } else {
      closeIfAny(queue.poll(Duration.ZERO));
    }
  }

  private Strong<Thing> build(Strong<Thing> part) {
    return Strong.build(scope -> scope.own(census.new Thing(scope.own(part).get())));
  }

  /** These cost microseconds, and would crowd out the rest. */
  private void rarely(Strong<Thing> mine, RandomGenerator random) throws Exception {
    switch (random.nextInt(256)) {
      case 0 -> {
        try (Scope scope = Scope.open()) {
          Strong<Thing> kept = scope.own(mine);
          var _ = scope.fork(() -> kept.child(parent -> census.new Thing(parent)));
          scope.cancel();
        }
      }
      case 1, 2, 3, 4 -> {
        var future = Handoff.submit(pool, mine, Thing::use);
        var _ =
            future.whenComplete(
                (_, thrown) -> Optional.ofNullable(thrown).ifPresent(census::judge));
        if (random.nextBoolean()) {
          future.cancel(false);
        }
      }
      case 5 -> mine.as(AutoCloseable.class).close();
      case 6 -> Strong.cyclic(_ -> census.new Thing(null)).close();
      case 7 -> NativeRef.release(NativeRef.export(mine));
      case 9, 10 -> {
        var stages =
            List.of(
                Handoff.lend(pool, mine.retain(), Strong::retain),
                Handoff.during(mine, kept -> Handoff.lend(pool, kept.retain(), Strong::retain)));
        Handoff.abandon(Handoff.thenAll(stages, pool, both -> both.getFirst().retain()));
      }
      case 11 -> {
        try (Strong<Thing> child = mine.child(parent -> census.new Thing(parent))) {
          var _ = child.whenFreed();
          child.deinitOn(closers).close();
        }
      }
      case 8 -> {
        if (random.nextInt(64) == 0) {
          // This may leak. Neither the census nor the leak log watches a projection.
          overflow(Strong.immortal("").project(value -> value));
        }
      }
      default -> {}
    }
  }

  /** Borrows until the stack really overflows. */
  private static Object overflow(Strong<?> handle) {
    return handle.use(_ -> overflow(handle));
  }

  private void acquire(int key) {
    try (Strong<Thing> value =
        map.acquire(
            key,
            _ -> {
              census.check(openPerKey.incrementAndGet(key) == 1, "a key had two values");
              return Strong.of(
                  census.new Thing(null), Thing::close, _ -> openPerKey.decrementAndGet(key));
            })) {
      value.get().use();
    }
  }

  /** A block holds its own size at each end. Reused memory would not. */
  private Strong<Block> newBlock(RandomGenerator random) {
    long bytes = 16 * random.nextLong(1, 256);
    Strong<Block> block =
        (random.nextBoolean() ? census.heap : census.pool)
            .allocate(
                MemoryLayout.sequenceLayout(bytes / 8, JAVA_LONG),
                data -> {
                  checkStamps(data);
                  data.set(JAVA_LONG, 0, -1);
                  census.deinited.increment();
                  census.freed.increment(); // The gauge vouches for the free.
                });
    census.born.increment();
    return stamped(block);
  }

  /** Returns null if the block does not come at once, and then withdraws the request. */
  private Strong<Block> await(RandomGenerator random) {
    long bytes = 16L << random.nextInt(14);
    var future = census.pool.child("waiter", bytes).allocateWhenAvailable(bytes, closers);
    return future.cancel(false) ? null : stamped(future.join());
  }

  private static Strong<Block> stamped(Strong<Block> block) {
    long bytes = block.get().byteSize();
    try (View view = View.unchecked(block)) {
      view.segment().set(JAVA_LONG, 0, bytes);
      view.segment().set(JAVA_LONG, bytes - 8, bytes);
    }
    return block;
  }

  private void read(AtomicStrong<Block> variable, RandomGenerator random, NativeStack stack) {
    try (Strong<Block> block = variable.load()) {
      if (block == null) {
        return;
      }
      if (random.nextInt(64) == 0) {
        NativeRef.release(NativeRef.exportData(block));
      }
      try (Strong<Block> whole =
              random.nextBoolean() ? block.move() : Block.slice(block, 0, block.get().byteSize());
          View view = random.nextInt(20_000) == 0 ? View.shared(whole) : View.confined(whole);
          Arena frame = stack.push()) {
        whole.close();
        checkStamps(view.segment());
        census.check(frame.allocate(JAVA_LONG).get(JAVA_LONG, 0) == 0, "a frame was not zeroed");
      }
    }
  }

  private void checkStamps(MemorySegment data) {
    long bytes = data.byteSize();
    census.check(
        data.get(JAVA_LONG, 0) == bytes && data.get(JAVA_LONG, bytes - 8) == bytes,
        "a block was used after its deinit");
  }

  @Override
  public void close() {
    pool.close();
    closers.close();
    try (Scope all = Scope.open()) {
      all.own(queue);
      Stream.<List<? extends AutoCloseable>>of(things, watches, blocks)
          .flatMap(List::stream)
          .forEach(all::own);
      IntStream.range(0, SLOTS)
          .mapToObj(loose::get)
          .filter(Objects::nonNull)
          .filter(Strong::isOpen)
          .forEach(all::own);
    } catch (Census.Planted | VirtualMachineError thrown) {
      census.judge(thrown);
    }
  }
}
