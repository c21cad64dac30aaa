package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** While {@code isEmpty} is true a free skips the lock, so it must be so exactly when it can. */
class WaitersTest {
  private final Budget budget = new Budget("root", 10, /* parent= */ null, /* isInPool= */ false);
  private final Waiters waiters = new Waiters();

  private class Charge extends Waiters.Waiter {
    private final boolean tellsUnderLock;
    int timesTold;
    Throwable failure;

    Charge(boolean tellsUnderLock) {
      super(WaitersTest.this.budget, 10, 10);
      this.tellsUnderLock = tellsUnderLock;
    }

    @Override
    Budget tryToFinish() {
      return this.budget.tryCharge(bytes, footprint, null);
    }

    @Override
    public boolean couldFit() {
      return true;
    }

    @Override
    public Budget tryAgain() {
      return waiters.obstacleOf(this);
    }

    @Override
    void failIfHopeless() {}

    @Override
    void fail(Throwable failure) {
      this.failure = failure;
    }

    @Override
    boolean tryNotifyUnderLock() {
      timesTold += tellsUnderLock ? 1 : 0;
      return tellsUnderLock;
    }

    @Override
    void notifyOutcome() {
      timesTold++;
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRequestCountsFromWhenItJoinsUntilItLeavesOrIsTold(boolean tellsUnderLock) {
    assertThat(waiters.finishOrJoin(new Charge(tellsUnderLock))).isTrue();
    assertThat(waiters.isEmpty()).isTrue();
    var leaver = new Charge(tellsUnderLock);
    var stayer = new Charge(tellsUnderLock);
    assertThat(waiters.finishOrJoin(leaver)).isFalse();
    assertThat(waiters.finishOrJoin(stayer)).isFalse();
    assertThat(waiters.leave(leaver)).isSameAs(budget);
    assertThat(waiters.isEmpty()).isFalse();

    budget.refund(10, 10, null);
    waiters.serve(budget);

    assertThat(waiters.isEmpty()).isTrue();
    assertThat(List.of(leaver.timesTold, stayer.timesTold)).containsExactly(0, 1);
  }

  @Test
  void aRequestThatRunsOutOfMemoryIsFailedAndDoesNotWait() {
    var noMemory = new OutOfMemoryError();
    Charge charge =
        new Charge(/* tellsUnderLock= */ false) {
          @Override
          Budget tryToFinish() {
            throw noMemory;
          }
        };

    assertThat(waiters.finishOrJoin(charge)).isTrue();

    assertThat(charge.failure).isSameAs(noMemory);
    assertThat(waiters.isEmpty()).isTrue();
  }
}
