package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.OwningQueue;
import io.arc4j.Strong;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.openjdk.jmh.annotations.Benchmark;

/** Put a new owner in a queue, take it out, read through it and close it, on one thread. */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public class Queues extends Defaults {
  private final Strong<Resource> shared = Strong.of(new Resource());
  private final BlockingQueue<Strong<Resource>> plain = new ArrayBlockingQueue<>(64);
  private final OwningQueue<Strong<Resource>> owning = new OwningQueue<>(64);

  /** With a move, as for any handle that may leave its thread. */
  @Benchmark
  public Object arrayBlockingQueue() throws InterruptedException {
    shared.retain().offerTo(plain::offer);
    try (Strong<Resource> taken = plain.take()) {
      return taken.get().read();
    }
  }

  @Benchmark
  public Object owningQueue() throws InterruptedException {
    owning.put(shared.retain());
    try (Strong<Resource> taken = requireNonNull(owning.take())) {
      return taken.get().read();
    }
  }
}
