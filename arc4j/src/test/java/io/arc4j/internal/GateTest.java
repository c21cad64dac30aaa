package io.arc4j.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.Threads;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class GateTest {
  @Test
  void aWorkerThatWaitsLetsItsPoolRunTheTaskThatOpensTheGate() throws InterruptedException {
    var gate = new Gate();
    var started = new CountDownLatch(1);
    var pool = new ForkJoinPool(1);
    try (var unused = new Threads.Pool(pool)) {
      Future<?> waiter =
          pool.submit(() -> {
            started.countDown();
            gate.await(/* interruptible= */ false);
          });
      Threads.await(started);

      pool.execute(gate::open);

      Threads.join(waiter);
      assertThat(gate.isReleasable()).isTrue();
    }
  }
}
