package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.internal.Gate;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Closes that meet a failure or a wait where the library's own code is running. */
class HardCloseTest {
  private final Probe probe = new Probe();

  @Test
  void anInterruptThatThrowsSkipsNoResourceAndNoOtherFork() throws Exception {
    var reading = new CountDownLatch(2);

    try (var logged = new Logged()) {
      Scope scope = Scope.open();
      scope.own(probe);
      for (int i = 0; i < 2; i++) {
        var unused =
            scope.fork(
                () -> Channels.newChannel(failingToClose(reading)).read(ByteBuffer.allocate(1)));
      }
      Threads.await(reading);

      Thread.currentThread().interrupt();
      scope.close();

      assertThat(Thread.interrupted()).isTrue();
    }
    probe.assertClosedOnce();
  }

  private static InputStream failingToClose(CountDownLatch reading) {
    return new InputStream() {
      @Override
      public int read() {
        throw new AssertionError("a channel reads arrays");
      }

      @Override
      public int read(byte[] into, int offset, int length) {
        var gate = new Gate();
        reading.countDown();
        gate.await(/* interruptible= */ true);
        return -1;
      }

      @Override
      public void close() {

        throw new IllegalStateException("expected by HardCloseTest");
      }
    };
  }

  @Test
  void aCancelReachesAScopeThatAForkReturnedAndNobodyFetched() throws Exception {
    var returned = new CountDownLatch(1);
    try (Scope outer = Scope.open()) {
      var unused =
          outer.fork(() -> {
            try (Scope inner = Scope.open()) {
              inner.own(probe);
              var unusedForever = inner.fork(() -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
              return inner.move();
            } finally {
              returned.countDown();
            }
          });
      Threads.await(returned);
      outer.cancel();
    }
    probe.assertClosedOnce();
  }
}
