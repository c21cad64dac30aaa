package io.arc4j;

import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.Threads.onAnotherThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class ConfinedTest {
  private final Probe probe = new Probe();

  @Test
  void closingTwiceLeavesTheOtherOwnerAlone() {
    Confined<Probe> a = Confined.of(probe);
    Confined<Probe> b = a.retain();
    a.close();
    a.close();

    assertThat(a.isOpen()).isFalse();
    assertThat(b.get()).isSameAs(probe);
    probe.assertOpen();
    b.close();
    b.close();
    probe.assertClosedOnce();
  }

  @Test
  void theFamilyHoldsOneCountFromTheFirstShareOn() {
    Confined<Probe> a = Confined.of(probe);
    Confined<Probe> b = a.retain();
    Strong<Probe> first = a.share();
    Strong<Probe> second = b.share();
    assertThat(first.counts()).isEqualTo(new RefCounts(LIVE, 3, 0, 0, false));

    a.close();
    assertThat(first.counts().strong()).isEqualTo(3);
    b.close();
    first.close();
    probe.assertOpen();
    onAnotherThread(second::close);
    probe.assertClosedOnce();
  }

  @Test
  void theFamilyMayOutliveWhatItShared() {
    try (Confined<Probe> handle = Confined.of(probe)) {
      onAnotherThread(handle.share()::close);
      handle.share().close();
      probe.assertOpen();
    }
    probe.assertClosedOnce();
  }

  @Test
  void anotherThreadIsRefusedAndChangesNothing() {
    try (Confined<Probe> handle = Confined.of(probe)) {
      String owner = Thread.currentThread().getName();
      List<ThrowingCallable> calls =
          List.of(handle::get, handle::retain, handle::share, handle::isOpen, handle::close);
      Threads.run(
          Threads.named("intruder", Jdk.virtualThreads()),
          () -> {
            for (ThrowingCallable call : calls) {
              assertThatThrownBy(call)
                  .isInstanceOf(Jdk.wrongThreadException())
                  .hasMessageContainingAll(
                      "Confined<io.arc4j.Probe>", owner, "intruder", "share()");
            }
          });
      assertThat(handle.isOpen()).isTrue();
      probe.assertOpen();
    }
    probe.assertClosedOnce();
  }

  @Test
  void aClosedHandleRefusesEverythingEvenInsideTheDeinit() {
    var self = new Confined<?>[1];
    Runnable assertRefused =
        () -> {
          for (ThrowingCallable call :
              List.<ThrowingCallable>of(self[0]::get, self[0]::retain, self[0]::share)) {
            assertThatIllegalStateException()
                .isThrownBy(call)
                .withMessageContainingAll("Confined<io.arc4j.Probe>", "after close()");
          }
          self[0].close();
        };
    self[0] =
        Confined.of(
            probe,
            value -> {
              assertRefused.run();
              value.close();
            });

    self[0].close();
    assertRefused.run();
    probe.assertClosedOnce();
  }

  @Test
  void aClosedHandleCannotBeConsumed() {
    try (Confined<Probe> owner = Confined.of(probe);
        Scope scope = Scope.open()) {
      Confined<Probe> stale = owner.retain();
      stale.close();

      assertThatIllegalStateException().isThrownBy(() -> scope.own(stale));
    }
    probe.assertClosedOnce();
  }

  @Test
  void aCheckedFailureIsWrappedAndCountsAsRun() {
    var failure = new IOException();
    Confined<Probe> handle =
        Confined.of(
            probe,
            value -> {
              value.close();
              throw failure;
            });

    assertThatThrownBy(handle::close).isInstanceOf(DeinitException.class).hasCause(failure);
    handle.close();
    probe.assertClosedOnce();
  }

  @Test
  void aClosedHandleDoesNotKeepTheValueReachable() {
    Confined<Probe> handle = Confined.of(new Probe());
    var value = new WeakReference<>(handle.get());
    assertThat(Threads.isCollected(value)).isFalse();

    handle.close();
    assertThat(Threads.isCollected(value)).isTrue();
    assertThat(handle.isOpen()).isFalse();
  }
}
