package io.arc4j.leaks;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SynchronizedReaderTest {
  private final SynchronizedReader reader = new SynchronizedReader();
  private final Object collection = new Object();

  @AfterEach
  void close() {
    reader.close();
  }

  @Test
  void aThreadThatHasTheMonitorReadsForItself() {
    synchronized (collection) {
      assertThat(reader.tryRead(collection, Thread::currentThread))
          .isSameAs(Thread.currentThread());
    }
  }

  @Test
  void itsThreadKeepsNoJvmAliveAndTakesNoWorkAfterTheClose() {
    assertThat(reader.tryRead(collection, () -> Thread.currentThread().isDaemon())).isTrue();

    reader.close();

    assertThat(reader.tryRead(collection, () -> "read")).isNull();
  }

  @Test
  void anInterruptEndsTheWaitAndIsKept() {
    var release = new CountDownLatch(1);
    Thread.currentThread().interrupt();

    assertThat(reader.tryRead(collection, () -> release.await(2, MINUTES))).isNull();

    assertThat(Thread.interrupted()).isTrue();
    release.countDown();
  }
}
