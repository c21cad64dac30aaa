package io.arc4j.faults;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.util.Objects.requireNonNullElseGet;

import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
import io.arc4j.Confined;
import io.arc4j.Deinit;
import io.arc4j.Handoff;
import io.arc4j.Owner;
import io.arc4j.OwningQueue;
import io.arc4j.Scope;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.Unowned;
import io.arc4j.Use;
import io.arc4j.Weak;
import io.arc4j.faults.Trial.Attempt;
import io.arc4j.faults.Trial.Thing;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.Pointer;
import io.arc4j.offheap.View;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** A public operation, ready to be tried under a fault. */
record Operation(String name, SetUp setUp) {
  interface SetUp {
    Attempt prepare(Trial trial) throws Exception;
  }

  /** For an attempt that needs one thing made beforehand. */
  interface Call<T> {
    Object on(T subject) throws Throwable;
  }

  interface Make<T> {
    T in(Trial trial) throws Exception;
  }

  private static final Use<Object, Object, RuntimeException> SAME = value -> value;
  private static final Use<Object, Object, RuntimeException> NOTHING = _ -> null;
  private static final Use<Object, Boolean, RuntimeException> REFUSE = _ -> false;
  private static final Deinit<Thing> CLOSE = Thing::close;
  private static final Deinit<Object> IGNORE = _ -> {};
  private static final Executor DIRECT = Runnable::run;
  private static final Duration NO_WAIT = Duration.ZERO;

  Trial newTrial() throws Exception {
    var trial = new Trial();
    trial.attempt = setUp.prepare(trial);
    return trial;
  }

  static List<Operation> all() {
    var all = new Builder();
    handles(all);
    holders(all);
    asynchronous(all);
    offHeap(all);
    pools(all);
    pointers(all);
    return all.operations;
  }

  private static void handles(Builder all) {
    all.add(
        "Strong.of, with the JDK's frames on the stack",
        trial -> {
          Thing thing = trial.spare();
          Supplier<Object> make = () -> Strong.of(thing.give());
          return () -> requireNonNullElseGet(null, make);
        });
    all.calls("Strong.of", Trial::spare, thing -> Strong.of(thing.give()));
    all.calls("Strong.of, two phases", Trial::spare, it -> Strong.of(it.give(), IGNORE, CLOSE));
    all.calls("Strong.of, a handle", Trial::last, Strong::of);
    all.calls("Strong.build", Operation::filler, Strong::build);
    all.calls("Strong.cyclic", Operation::opener, Strong::cyclic);
    all.calls("Strong.immortal", Trial::spare, Strong::immortal);
    all.calls("Strong.retain", Trial::shared, Strong::retain);
    all.calls("Strong.move", Trial::shared, Strong::move);
    all.calls("Strong.use", Trial::shared, handle -> handle.use(NOTHING));
    all.calls("Strong.project", Trial::shared, handle -> handle.project(SAME));
    all.calls("Strong.weak", Trial::shared, Strong::weak);
    all.calls("Strong.unowned", Trial::shared, Strong::unowned);
    all.calls("Strong.confine", Trial::shared, Strong::confine);
    all.calls("Strong.as", Trial::shared, handle -> handle.as(AutoCloseable.class));
    all.add(
        "Strong.child",
        trial -> {
          Strong<Thing> parent = trial.shared();
          Use<Object, Thing, RuntimeException> open = opener(trial);
          return () -> parent.child(open);
        });
    all.calls("Strong.close, not the last", Trial::shared, Operation::close);
    all.calls("Strong.close, moved", it -> it.later(it.shared().move()), Operation::close);
    all.closes("Strong.close", Trial::last);
    all.closes("Strong.close, a child", trial -> lastChild(trial.last(), trial));
    all.closes("Strong.close, a built value", trial -> Strong.build(filler(trial)));
    all.calls("Weak.load", trial -> trial.later(trial.shared().weak()), Weak::load);
    all.calls("Weak.retain", trial -> trial.later(trial.shared().weak()), Weak::retain);
    all.calls("Weak.close", trial -> trial.later(trial.shared().weak()), Operation::close);
    all.calls("Unowned.load", trial -> trial.later(trial.shared().unowned()), Unowned::load);
    all.calls("Unowned.retain", trial -> trial.later(trial.shared().unowned()), Unowned::retain);
    all.closes(
        "Unowned.close, which frees",
        trial -> {
          try (Strong<Thing> owner = Strong.of(trial.spare().give(), IGNORE, CLOSE)) {
            return owner.unowned();
          }
        });
    all.calls("Confined.of", Trial::spare, thing -> Confined.of(thing.give()));
    all.calls("Confined.retain", Operation::confined, Confined::retain);
    all.calls("Confined.share", Operation::confined, Confined::share);
    all.closes("Confined.close", Operation::confined);
    all.closes("a drop-in's close", trial -> only(trial.last(), it -> it.as(AutoCloseable.class)));
    all.calls(
        "a drop-in's read",
        trial -> {
          Strong<InputStream> stream = trial.shared().project(_ -> InputStream.nullInputStream());
          return trial.later(trial.later(stream).as(InputStream.class));
        },
        InputStream::read);
  }

  private static void holders(Builder all) {
    all.calls("new AtomicStrong", Trial::last, AtomicStrong::new);
    all.calls("AtomicStrong.load", Operation::variable, AtomicStrong::load);
    all.calls("AtomicStrong.swap", Operation::variable, variable -> variable.swap(null));
    all.add(
        "AtomicStrong.store",
        trial -> {
          AtomicStrong<Thing> variable = variable(trial);
          Strong<Thing> next = trial.last();
          return () -> {
            variable.store(next);
            return null;
          };
        });
    all.closes("AtomicStrong.close", Operation::variable);
    all.calls("new AtomicWeak", Trial::shared, AtomicWeak::new);
    all.calls("AtomicWeak.load", it -> it.later(new AtomicWeak<>(it.shared())), AtomicWeak::load);
    all.add(
        "Scope.own",
        trial -> {
          Scope scope = trial.later(Scope.open());
          for (int i = 0; i < 15; i++) { // The next makes it sweep.
            scope.own(trial.last());
          }
          Strong<Thing> handle = trial.last();
          return () -> scope.own(handle);
        });
    all.calls("Scope.move", Operation::scope, Scope::move);
    all.closes("Scope.close", Operation::scope);
    all.add(
        "Scope.fork",
        trial -> {
          Scope scope = trial.later(Scope.open());
          Callable<Object> task = () -> null;
          return () -> (Object) scope.fork(task);
        });
    all.closes(
        "Scope.close, with a fork",
        trial -> {
          Scope scope = scope(trial);
          Strong<Thing> result = trial.last().move();
          var _ = scope.fork(() -> result);
          return scope;
        });
    all.add(
        "SharedMap.acquire",
        trial -> {
          SharedMap<String, Thing> map = mapThatStillWorks(trial);
          Strong<Thing> value = trial.last();
          Use<String, Strong<Thing>, RuntimeException> open = _ -> value;
          return () -> map.acquire("key", open);
        });
    all.closes(
        "Strong.close, a SharedMap's value",
        trial -> mapThatStillWorks(trial).acquire("key", _ -> trial.last()));
    all.calls(
        "Handoff.submit", Trial::last, handle -> Handoff.submit(DIRECT, handle, NOTHING).join());
    all.add(
        "Handoff.complete",
        trial -> {
          var future = new CompletableFuture<Strong<Thing>>();
          trial.later(() -> close(future.getNow(null)));
          Strong<Thing> handle = trial.last();
          return () -> Handoff.complete(future, handle);
        });
  }

  private static void asynchronous(Builder all) {
    all.calls("Strong.offerTo", Trial::last, handle -> handle.offerTo(REFUSE));
    all.calls("Scope.call", trial -> dropResult(filler(trial)), Scope::call);
    all.calls("Strong.tryRetain", Trial::shared, Strong::tryRetain);
    all.calls("Strong.whenFreed", Trial::shared, handle -> (Object) handle.whenFreed());
    all.calls("Strong.deinitOn", Trial::last, handle -> handle.deinitOn(DIRECT));
    all.closes("Strong.close, with an executor", trial -> trial.last().deinitOn(DIRECT));
    all.closes(
        "Strong.close, with a future",
        trial -> {
          Strong<Thing> handle = trial.last();
          CompletableFuture<Void> freed = handle.whenFreed();
          trial.later(() -> {
            if (!freed.isDone() && trial.thrown == null) {
              throw new AssertionError("the close returned, and the future is not done");
            }
          });
          return handle;
        });
    all.calls("AtomicStrong.read", Operation::variable, variable -> variable.read(NOTHING));
    all.calls("AtomicStrong.read, again", Operation::readVariable, it -> it.read(NOTHING));
    all.calls("AtomicStrong.swap, once read", Operation::readVariable, it -> it.swap(null));
    all.add(
        "AtomicStrong.compareAndSet",
        trial -> {
          AtomicStrong<Thing> variable = trial.later(new AtomicStrong<>());
          Strong<Thing> next = trial.shared();
          return () -> variable.compareAndSet(null, next);
        });
    all.add(
        "AtomicStrong.update",
        trial -> {
          AtomicStrong<Thing> variable = variable(trial);
          Strong<Thing> next = trial.last();
          Use<Object, Strong<Thing>, RuntimeException> step = _ -> next;
          return () -> {
            variable.update(step);
            return null;
          };
        });
    all.add(
        "OwningQueue.offer",
        trial -> {
          OwningQueue<Owner> queue = queue(trial);
          Strong<Thing> item = trial.last();
          return () -> queue.offer(item);
        });
    all.calls("OwningQueue.take", Operation::queue, OwningQueue::take);
    all.closes("OwningQueue.close", Operation::queue);
    all.calls("Handoff.lend", Trial::last, it -> Handoff.lend(DIRECT, it, NOTHING).join());
    all.calls(
        "Handoff.then",
        trial -> CompletableFuture.completedFuture(trial.last()),
        stage -> Handoff.then(stage, DIRECT, NOTHING).join());
    all.add(
        "Handoff.during",
        trial -> {
          Strong<Thing> owner = trial.last();
          var done = CompletableFuture.completedFuture("done");
          Use<Object, CompletableFuture<String>, RuntimeException> start = _ -> done;
          return () -> Handoff.during(owner, start).join();
        });
  }

  private static void offHeap(Builder all) {
    all.calls("OffHeap.allocate", trial -> trial.heap, heap -> heap.allocate(8));
    all.add(
        "OffHeap.adopt",
        trial -> {
          Thing freed = trial.spare();
          MemorySegment memory = Arena.ofAuto().allocate(8);
          Deinit<MemorySegment> free = _ -> freed.close();
          return () -> {
            freed.given = true;
            return trial.heap.adopt(memory, free);
          };
        });
    all.add(
        "OffHeap.map",
        trial -> {
          Path file = Path.of(System.getProperty("java.home"), "release");
          var _ = Files.size(file);
          var mode = READ_ONLY; // Its class is initialised here, and not under the fault.
          return () -> trial.heap.map(file, mode);
        });
    all.closes("Strong.close, a block", Operation::block);
    all.calls("Block.slice", Operation::block, block -> Block.slice(block, 0, 4));
    all.calls("View.confined", Operation::block, View::confined);
    all.calls("View.shared", Operation::block, View::shared);
    all.closes("View.close", trial -> only(block(trial), View::confined));
    all.calls("NativeStack.open", _ -> null, _ -> NativeStack.open());
    all.calls("NativeStack.push", trial -> trial.later(NativeStack.open()), NativeStack::push);
    all.add(
        "NativeRef.export",
        trial -> {
          Strong<Thing> handle = trial.shared();
          trial.later(() -> {
            if (trial.result instanceof MemorySegment pointer) {
              NativeRef.release(pointer);
            }
          });
          return () -> NativeRef.export(handle);
        });
  }

  private static void pointers(Builder all) {
    all.calls(
        "Pointer.own",
        trial -> Map.entry(MemorySegment.ofAddress(8), trial.last()),
        both -> Pointer.own("thing", both.getKey(), _ -> {}, both.getValue()));
    all.calls("Pointer.use", Operation::pointer, pointer -> Pointer.use(pointer, _ -> null));
    all.closes("Strong.close, a pointer", Operation::pointer);
    all.calls(
        "Pointer.consume", Operation::pointer, pointer -> Pointer.consume(pointer, _ -> null));
    all.calls(
        "Pointer.toFunction",
        _ -> Map.entry(MethodHandles.zero(void.class), FunctionDescriptor.ofVoid()),
        both -> Pointer.toFunction(both.getKey(), both.getValue()));
    all.closes(
        "Strong.close, a function",
        _ -> Pointer.toFunction(MethodHandles.zero(void.class), FunctionDescriptor.ofVoid()));
  }

  private static Strong<Pointer> pointer(Trial trial) {
    try (Strong<Thing> parent = trial.last()) {
      return trial.later(Pointer.own("thing", MemorySegment.ofAddress(8), _ -> {}, parent));
    }
  }

  private static void pools(Builder all) {
    all.calls("a pool's first block", Trial::pool, pool -> pool.allocate(8));
    all.calls("a pool's cached block", Operation::warmPool, pool -> pool.allocateUninitialized(8));
    all.calls("a pool's large block", Trial::pool, pool -> pool.tryAllocate(100_000));
    all.calls("a pool's aligned block", Operation::warmPool, pool -> pool.allocate(8, 64));
    all.closes("Strong.close, a pooled block", trial -> trial.pool().allocate(8));
    all.closes("Strong.close, a large pooled block", trial -> trial.pool().allocate(100_000));
    all.calls(
        "OffHeap.trim",
        Operation::warmPool,
        pool -> {
          pool.trim();
          return null;
        });
    all.calls("View.unchecked", Operation::block, View::unchecked);
    all.calls("View.use", Operation::block, block -> View.use(block, _ -> null));
    all.calls(
        "OffHeap.copyOf",
        trial -> Map.entry(trial.pool(), MemorySegment.ofArray(new byte[8])),
        both -> both.getKey().copyOf(both.getValue()));
    all.calls("OffHeap.onPressure", Trial::pool, pool -> pool.onPressure(() -> false));
    all.closes("Strong.close, an evictor", trial -> trial.pool().onPressure(() -> false));
    all.calls(
        "OffHeap.allocate, evicting",
        trial -> {
          OffHeap budget = trial.pool().child("small", 8);
          Strong<Block> spare = budget.allocate(8);
          trial.later(spare);
          trial.later(
              budget.onPressure(() -> {
                spare.close();
                return true;
              }));
          return budget;
        },
        budget -> budget.allocate(8));
    all.calls(
        "OffHeap.recharge",
        trial -> {
          Strong<Block> block = block(trial);
          trial.later(block);
          return Map.entry(trial.heap.child("next", 1024), block);
        },
        move -> {
          move.getKey().recharge(move.getValue());
          return null;
        });
    all.calls(
        "OffHeap.openArena",
        Trial::pool,
        pool -> {
          try (Arena arena = pool.openArena()) {
            var _ = arena.allocate(8);
            return null;
          }
        });
    all.calls(
        "OffHeap.setLimit",
        Operation::warmPool,
        pool -> {
          pool.setLimit(0);
          return null;
        });
    all.calls("OffHeap.allocate, waiting", it -> it.heap, heap -> heap.allocate(8, NO_WAIT));
    for (boolean isFull : new boolean[] {false, true}) {
      all.calls(
          "OffHeap.allocateWhenAvailable, " + (isFull ? "full" : "with room"),
          trial -> {
            OffHeap budget = trial.heap.child("small", 8);
            trial.later(budget.allocate(isFull ? 8 : 0));
            trial.later(() -> {
              if (trial.result instanceof CompletableFuture<?> future) {
                Handoff.abandon(future);
              }
            });
            return budget;
          },
          heap -> (Object) heap.allocateWhenAvailable(8, DIRECT));
    }
    all.closes(
        "a free that serves a waiter",
        trial -> {
          OffHeap budget = trial.heap.child("small", 8);
          Strong<Block> block = budget.allocate(8);
          CompletableFuture<Strong<Block>> waiter = budget.allocateWhenAvailable(8, DIRECT);
          trial.later(() -> Handoff.abandon(waiter));
          return block;
        });
  }

  private static OffHeap warmPool(Trial trial) {
    OffHeap pool = trial.pool();
    pool.allocate(8).close();
    return pool;
  }

  private static Object close(AutoCloseable resource) throws Exception {
    if (resource != null) {
      resource.close();
    }
    return null;
  }

  /** Returns another kind of owner, and leaves it as the only one. */
  private static <T, R> R only(Strong<T> handle, Use<Strong<T>, R, RuntimeException> convert) {
    try (handle) {
      return convert.apply(handle);
    }
  }

  private static Strong<Thing> lastChild(Strong<Thing> parent, Trial trial) {
    return only(parent, it -> it.child(opener(trial)));
  }

  private static Use<Object, Thing, RuntimeException> opener(Trial trial) {
    Thing thing = trial.spare();
    return _ -> thing.give();
  }

  private static Use<Scope, Object, RuntimeException> filler(Trial trial) {
    Thing first = trial.spare();
    Strong<Thing> second = trial.last();
    return scope -> {
      scope.own(first.give());
      scope.own(second);
      return first;
    };
  }

  private static Use<Scope, Object, RuntimeException> dropResult(
      Use<Scope, Object, RuntimeException> body) {
    return scope -> body.apply(scope) == null;
  }

  private static Scope scope(Trial trial) {
    Scope scope = trial.later(Scope.open());
    filler(trial).apply(scope);
    filler(trial).apply(scope.own(Scope.open()));
    return scope;
  }

  private static Confined<Thing> confined(Trial trial) {
    return trial.later(Confined.of(trial.spare().give()));
  }

  private static AtomicStrong<Thing> variable(Trial trial) {
    return trial.later(new AtomicStrong<>(trial.last()));
  }

  private static AtomicStrong<Thing> readVariable(Trial trial) {
    AtomicStrong<Thing> variable = variable(trial);
    variable.read(NOTHING);
    return variable;
  }

  /** One more item makes it grow. */
  private static OwningQueue<Owner> queue(Trial trial) {
    OwningQueue<Owner> queue = trial.later(new OwningQueue<>(100));
    for (int i = 0; i < 16; i++) {
      queue.offer(trial.last());
    }
    return queue;
  }

  private static Strong<Block> block(Trial trial) {
    return trial.later(trial.heap.allocate(8));
  }

  /** After the attempt, an acquire of the key must not wait for ever. */
  private static SharedMap<String, Thing> mapThatStillWorks(Trial trial) {
    var map = new SharedMap<String, Thing>();
    trial.later(() -> map.acquire("key", _ -> Strong.of(new Thing())).close());
    return map;
  }

  private static final class Builder {
    final List<Operation> operations = new ArrayList<>();

    void add(String name, SetUp setUp) {
      operations.add(new Operation(name, setUp));
    }

    <T> void calls(String name, Make<T> make, Call<T> call) {
      add(name, bind(make, call));
    }

    void closes(String name, Make<? extends AutoCloseable> make) {
      calls(name, trial -> trial.later(make.in(trial)), Operation::close);
    }

    private static <T> SetUp bind(Make<T> make, Call<T> call) {
      return trial -> {
        T subject = make.in(trial);
        return () -> call.on(subject);
      };
    }
  }
}
