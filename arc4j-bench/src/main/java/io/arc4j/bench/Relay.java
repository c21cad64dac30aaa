package io.arc4j.bench;

import io.arc4j.Action;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A second thread that takes what the benchmark's thread passes it. Items go in batches, through a
 * ring with no lock. One at a time, the ring's cache lines would cost more than what is measured.
 */
final class Relay<T> implements AutoCloseable {
  private static final int BATCH = 32;
  private static final int CAPACITY = 4;

  private final AtomicReferenceArray<@Nullable List<T>> ring = new AtomicReferenceArray<>(CAPACITY);
  private final AtomicBoolean closed = new AtomicBoolean();
  private final FutureTask<?> consumer;

  // The consumer does not see this object, so that writing these takes no cache line from it.
  private List<T> batch = new ArrayList<>(BATCH);
  private int tail;

  Relay(Action<T, Exception> sink) {
    consumer = new FutureTask<>(drain(ring, closed, sink));
    Thread.ofPlatform().daemon().start(consumer);
  }

  void pass(T item) {
    batch.add(item);
    if (batch.size() == BATCH) {
      flush();
    }
  }

  /** Waits for the rest to be taken, and throws if the sink did. */
  @Override
  public void close() throws InterruptedException, ExecutionException {
    flush();
    closed.set(true);
    consumer.get();
  }

  private void flush() {
    while (ring.get(tail) != null && !consumer.isDone()) {
      Thread.onSpinWait();
    }
    ring.setRelease(tail, batch);
    tail = (tail + 1) % CAPACITY;
    batch = new ArrayList<>(BATCH);
  }

  private static <T> Callable<Integer> drain(
      AtomicReferenceArray<@Nullable List<T>> ring,
      AtomicBoolean closed,
      Action<T, Exception> sink) {
    return () -> {
      int head = 0;
      while (!closed.get() || ring.get(head) != null) {
        List<T> items = ring.get(head);
        if (items == null) {
          Thread.onSpinWait();
        } else {
          ring.setRelease(head, null);
          head = (head + 1) % CAPACITY;
          for (T item : items) {
            sink.run(item);
          }
        }
      }
      return head;
    };
  }
}
