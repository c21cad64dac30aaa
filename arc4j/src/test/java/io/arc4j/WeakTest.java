package io.arc4j;

import static io.arc4j.RefCounts.State.DEINITED;
import static io.arc4j.RefCounts.State.FREED;
import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.startUntilBlocked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class WeakTest {
  private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

  private final Probe probe = new Probe();

  @Test
  void theFirstWeakHandlePromotesForGoodAndKeepsTheCounts() {
    try (Strong<Probe> a = Strong.of(probe);
        Strong<Probe> b = a.retain();
        Unowned<Probe> unowned = a.unowned()) {
      assertThat(a.counts()).isEqualTo(new RefCounts(LIVE, 2, 1, 0, false));
      try (Weak<Probe> weak = a.weak()) {
        assertThat(weak.counts()).isEqualTo(new RefCounts(LIVE, 2, 1, 1, true));
      }
      assertThat(a.counts()).isEqualTo(new RefCounts(LIVE, 2, 1, 0, true));
    }
    probe.assertClosedOnce();
  }

  @Test
  void aWeakHandleCanBeRetainedAfterItsValueHasGone() {
    Weak<Probe> first;
    try (Strong<Probe> owner = Strong.of(probe)) {
      first = owner.weak();
    }
    try (Weak<Probe> second = first.retain()) {
      first.close();
      first.close();
      assertThat(second.load()).isNull();
      assertThat(second.counts()).isEqualTo(new RefCounts(FREED, 0, 0, 1, true));
    }
  }

  @Test
  void fromFreedOnTheSideTableDoesNotPointAtTheObject() {
    Strong<Probe> owner = Strong.of(probe);
    var controlBlock = new WeakReference<>(owner.object);
    try (Weak<Probe> weak = owner.weak()) {
      owner.close();
      owner = null;
      assertThat(Threads.isCollected(controlBlock)).isTrue();
    }
  }

  @Test
  void aClosedWeakHandleRefusesEverything() {
    try (Strong<Probe> owner = Strong.of(probe)) {
      Weak<Probe> closed = owner.weak();
      assertThatNullPointerException()
          .isThrownBy(() -> closed.awaitDeinit(null))
          .withMessage("timeout");
      closed.close();

      for (ThrowingCallable call :
          List.<ThrowingCallable>of(
              closed::load, closed::retain, closed::move, () -> closed.awaitDeinit(FOREVER))) {
        assertThatIllegalStateException()
            .isThrownBy(call)
            .withMessageContainingAll("Weak<io.arc4j.Probe>", "after close()");
      }
      assertThat(closed.counts()).isEqualTo(new RefCounts(LIVE, 1, 0, 0, true));
    }
  }

  @Test
  void everyWaiterWakesWhenTheDeinitIsOverAndNoSooner() throws Exception {
    var begun = new CountDownLatch(1);
    var mayEnd = new CountDownLatch(1);
    Strong<Probe> owner =
        Strong.of(
            probe,
            value -> {
              begun.countDown();
              await(mayEnd);
              value.close();
            });
    try (Weak<Probe> weak = owner.weak();
        Unowned<Probe> unowned = owner.unowned()) {
      var early = new FutureTask<>(() -> weak.awaitDeinit(FOREVER));
      var late = new FutureTask<>(() -> weak.awaitDeinit(FOREVER));
      startUntilBlocked(early);
      Thread closer = Threads.startDaemon(owner::close);
      await(begun);
      startUntilBlocked(late);
      assertThat(weak.awaitDeinit(Duration.ofMillis(1))).isFalse();
      assertThat(List.of(early, late)).noneMatch(FutureTask::isDone);

      mayEnd.countDown();
      assertThat(List.of(join(early), join(late))).containsOnly(true);
      probe.assertClosedOnce();
      assertThat(weak.counts().state()).isEqualTo(DEINITED);
      closer.join();
    }
  }

  @Test
  void anInterruptEndsAWaitButDoesNotHideAFinishedDeinit() throws Exception {
    Strong<Probe> owner = Strong.of(probe);
    try (Weak<Probe> weak = owner.weak()) {
      var waiter = new FutureTask<>(() -> weak.awaitDeinit(FOREVER));
      startUntilBlocked(waiter).interrupt();
      assertThatThrownBy(waiter::get).hasCauseInstanceOf(InterruptedException.class);
      assertThat(weak.awaitDeinit(FOREVER.negated())).isFalse();

      owner.close();
      Thread.currentThread().interrupt();
      assertThat(weak.awaitDeinit(FOREVER)).isTrue();
      assertThat(Thread.interrupted()).isTrue();
    }
  }
}
