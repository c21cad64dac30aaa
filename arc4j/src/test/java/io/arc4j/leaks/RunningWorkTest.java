package io.arc4j.leaks;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.AtomicStrong;
import io.arc4j.Probe;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.leaks.LeakReport.Leak;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reports of values that no handle holds, and that have not closed all the same. */
class RunningWorkTest {
  private final CountDownLatch entered = new CountDownLatch(1);
  private final CountDownLatch release = new CountDownLatch(1);

  private Object block() throws InterruptedException {
    entered.countDown();
    Threads.await(release);
    return this;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDeinitThatIsStuckIsListedWithItsThread(boolean isBuilt) throws Exception {
    AutoCloseable stuck = this::block;
    try (LeakTracker tracker = LeakTracker.start()) {
      Strong<Probe> handle =
          isBuilt
              ? Strong.build(scope -> {
                scope.own(stuck);
                return scope.own(new Probe());
              })
              : Strong.of(new Probe(), unused -> stuck.close());
      CompletableFuture<Void> freed = handle.whenFreed();
      handle.deinitInBackground().close();
      Threads.await(entered);

      assertThat(tracker.report().leaks())
          .singleElement()
          .satisfies(leak -> {
            assertThat(leak.handle()).isEqualTo("RunningDeinit<io.arc4j.Probe>");
            assertThat(leak.threads()).containsExactly("arc4j-deinit");
          });
      release.countDown();
      Threads.join(freed);
      assertThat(tracker.report().isEmpty()).isTrue();
    }
  }

  @Test
  void aReadIsListedOnlyWhileItAloneKeepsItsValueAlive() throws Exception {
    var probe = new Probe();
    try (LeakTracker tracker = LeakTracker.start();
        var variable = new AtomicStrong<>(Strong.of(probe))) {
      Future<Object> reader = Threads.start(() -> variable.read(value -> block()));
      Threads.await(entered);
      assertThat(tracker.holdersOf(probe).leaks())
          .extracting(Leak::handle)
          .containsExactly("Strong<io.arc4j.Probe>");

      variable.close();

      assertThat(tracker.holdersOf(probe).toString())
          .contains("RunningBorrow<io.arc4j.Probe> from AtomicStrong.read");
      release.countDown();
      Threads.join(reader);
      assertThat(tracker.report().isEmpty()).isTrue();
    }
  }

  @Test
  void aBorrowFromAHandleThatTheTrackerNeverSawIsNoLeak() {
    try (Strong<Probe> older = Strong.of(new Probe());
        LeakTracker tracker = LeakTracker.start()) {
      older.run(probe -> assertThat(tracker.report().isEmpty()).isTrue());
    }
  }
}
