package io.arc4j.soak;

import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import java.io.Serial;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts births, deinits and frees, and keeps the first thing that went wrong. */
final class Census {
  final OffHeap heap = OffHeap.withLimit(16 * 1024);
  final OffHeap pool = OffHeap.pooled(256 * 1024);
  final LongAdder operations = new LongAdder();
  final LongAdder born = new LongAdder();
  final LongAdder deinited = new LongAdder();
  final LongAdder freed = new LongAdder();
  final LongAdder refusals = new LongAdder();
  final AtomicReference<Throwable> fault = new AtomicReference<>();

  /** What some deinits throw on purpose. */
  static final class Planted extends RuntimeException {
    @Serial private static final long serialVersionUID = 1;

    Planted() {
      super("planted", null, /* enableSuppression= */ true, /* writableStackTrace= */ false);
    }
  }

  /** A value that checks the order of its own life. */
  final class Thing implements AutoCloseable {
    private final AtomicInteger stage = new AtomicInteger();
    private final Thing parent;
    private final boolean throwing = ThreadLocalRandom.current().nextInt(64) == 0;

    Thing(Thing parent) {
      this.parent = parent;
      born.increment();
    }

    Thing use() {
      check(stage.get() == 0, "used after its deinit");
      return this;
    }

    void deinit() {
      check(stage.compareAndSet(0, 1), "deinited twice");
      check(
          !Thread.currentThread().isInterrupted() || Thread.currentThread().isVirtual(),
          "a deinit saw an interrupt");
      if (parent != null) {
        parent.use();
      }
      deinited.increment();
      if (throwing) {
        switch (ThreadLocalRandom.current().nextInt(64)) {
          case 0 -> throw new OutOfMemoryError("planted");
          case 1 -> throw new StackOverflowError();
          default -> throw new Planted();
        }
      }
    }

    void free() {
      check(stage.compareAndSet(1, 2), "freed twice, or before its deinit");
      freed.increment();
    }

    @Override
    public void close() {
      try {
        deinit();
      } finally {
        free();
      }
    }
  }

  void check(boolean condition, String otherwise) {
    if (!condition) {
      fault.compareAndSet(null, new AssertionError(otherwise));
    }
  }

  /** Lets through only what a race or a planted failure explains. */
  void judge(Throwable thrown) {
    switch (thrown) {
      case Planted _, CancellationException _, InterruptedException _ -> {}
      case StackOverflowError _ -> {}
      case OutOfMemoryError e when "planted".equals(e.getMessage()) -> {}
      case OffHeapLimitException _, RejectedExecutionException _ -> refusals.increment();
      case IllegalStateException e
          when String.valueOf(e.getMessage())
              .matches(".*(was used after|was read while empty).*") -> {}
      case ExecutionException _, CompletionException _ -> judge(thrown.getCause());
      default -> fault.compareAndSet(null, thrown);
    }
    Stream.of(thrown.getSuppressed()).forEach(this::judge);
  }
}
