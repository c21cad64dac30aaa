package io.arc4j.faults;

import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.offheap.OffHeap;
import java.util.ArrayList;
import java.util.List;

/** One attempt at an operation under a fault, with all that it touches. */
final class Trial {
  /** The part that runs under the fault. It allocates nothing of its own, and calls only arc4j. */
  interface Attempt {
    /** Returns what the caller now owns, if anything. */
    Object run() throws Throwable;
  }

  /** A resource that counts its closes. */
  static final class Thing implements Owner {
    volatile int closes;

    // It has been given to the library, which must therefore close it.
    volatile boolean given;

    Thing give() {
      given = true;
      return this;
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // A call here could overflow.
    public void close() {
      closes++;
    }
  }

  final OffHeap heap = OffHeap.withLimit(1 << 20);
  Attempt attempt;
  Object result;
  Throwable thrown;

  private OffHeap pool = heap;
  private final List<Thing> things = new ArrayList<>();
  private final List<Thing> kept = new ArrayList<>();
  private final List<AutoCloseable> afterwards = new ArrayList<>();

  /** Returns a resource that the attempt may give to the library. */
  Thing spare() {
    var thing = new Thing();
    things.add(thing);
    return thing;
  }

  /** Returns the only owner of a new resource, which the attempt may close or give away. */
  Strong<Thing> last() {
    return later(Strong.of(spare().give()));
  }

  /** Returns an owner of a resource that must outlive the attempt. */
  Strong<Thing> shared() {
    Strong<Thing> first = last();
    kept.add(first.get());
    return later(first.retain());
  }

  /** Has something closed after the attempt, when there is room again. */
  <C extends AutoCloseable> C later(C resource) {
    afterwards.add(resource);
    return resource;
  }

  /** Returns a child of a pool. Whatever is still in use or held afterwards counts as lost. */
  OffHeap pool() {
    pool = OffHeap.pooled(1 << 20);
    return pool.child("trial", 1 << 20);
  }

  /** Makes the attempt. It records the outcome without a call or an allocation. */
  void run() {
    try {
      result = attempt.run();
    } catch (Throwable e) {
      thrown = e;
    }
  }

  /** Closes everything, and returns whether anything has been lost. Throws for a worse fault. */
  boolean finishAndFindLoss() throws Exception {
    for (Thing thing : kept) {
      check(thing.closes == 0, "a value was deinited early");
    }
    if (result instanceof AutoCloseable owner) {
      owner.close();
    }
    for (int i = afterwards.size() - 1; i >= 0; i--) {
      afterwards.get(i).close();
    }
    pool.trim();
    boolean lost = heap.usedBytes() + pool.usedBytes() + pool.reservedBytes() != 0;
    for (Thing thing : things) {
      check(thing.closes <= 1, "a value was deinited twice");
      lost |= thing.given && thing.closes == 0;
    }
    check(!lost || thrown != null, "something was lost, and the call did not throw");
    return lost;
  }

  private void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise, thrown);
    }
  }
}
