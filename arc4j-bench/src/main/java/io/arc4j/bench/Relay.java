package io.arc4j.bench;

import io.arc4j.Action;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * A second thread that takes what the benchmark's thread passes it, through a ring with no lock.
 */
final class Relay<T> implements AutoCloseable {
  private static final int CAPACITY = 64;

  private final AtomicReferenceArray<@Nullable T> ring = new AtomicReferenceArray<>(CAPACITY);
  private final FutureTask<?> consumer;
  private volatile boolean closed;
  private int tail;

  Relay(Action<T, Exception> sink) {
    consumer = new FutureTask<>(() -> drainInto(sink));
    Thread.ofPlatform().daemon().start(consumer);
  }

  void pass(T item) {
    while (ring.get(tail) != null && !consumer.isDone()) {
      Thread.onSpinWait();
    }
    ring.setRelease(tail, item);
    tail = (tail + 1) % CAPACITY;
  }

  private int drainInto(Action<T, Exception> sink) throws Exception {
    int head = 0;
    while (!closed || ring.get(head) != null) {
      T item = ring.get(head);
      if (item == null) {
        Thread.onSpinWait();
      } else {
        ring.setRelease(head, null);
        head = (head + 1) % CAPACITY;
        sink.run(item);
      }
    }
    return head;
  }

  /** Waits for the rest to be taken, and throws if the sink did. */
  @Override
  public void close() throws InterruptedException, ExecutionException {
    closed = true;
    consumer.get();
  }
}
