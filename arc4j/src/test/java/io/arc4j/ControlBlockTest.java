package io.arc4j;

import static io.arc4j.Threads.onAnotherThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Teardown;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Steps of the protocol that a handle reaches only by losing a race. */
class ControlBlockTest {
  private final Probe probe = new Probe();

  private Strong<Probe> owner(boolean promoted) {
    Strong<Probe> owner = Strong.of(probe);
    if (promoted) {
      owner.weak().close();
    }
    return owner;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFreedObjectTakesNoCountAndNoFlag(boolean promoted) {
    Strong<Probe> owner = owner(promoted);
    owner.close();
    RefCounts before = owner.counts();

    assertThat(owner.object.tryIncrement()).isFalse();
    assertThat(owner.object.tryIncrementUnowned()).isFalse();
    assertThat(owner.object.tryHandOff()).isFalse();
    assertThat(owner.object.promote() != null).isEqualTo(promoted);
    assertThat(owner.counts()).isEqualTo(before);
    probe.assertClosedOnce();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aStrangersCloseStopsTheMakersShortCut(boolean promoted) {
    try (Strong<Probe> owner = owner(promoted)) {
      onAnotherThread(owner.retain()::close);

      assertThat(takesShortCut(owner)).isFalse();
      assertThat(owner.counts().strong()).isOne();
    }
    probe.assertClosedOnce();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theShortCutSurvivesTheMakersClosesAndAMovedHandle(boolean promoted) {
    try (Strong<Probe> owner = owner(promoted)) {
      owner.retain().close();
      onAnotherThread(owner.retain().move()::close);

      assertThat(takesShortCut(owner)).isTrue();
      assertThat(owner.counts().strong()).isOne();
    }
    probe.assertClosedOnce();
  }

  /** Whether a maker could give up a count with one atomic. Leaves the count as it was. */
  private static boolean takesShortCut(Strong<?> owner) {
    assertThat(owner.object.tryIncrement()).isTrue();
    boolean taken = owner.object.decrementUnlessHandedOff() != ControlBlock.REFUSED;
    if (!taken) {
      Teardown.release(owner.object);
    }
    return taken;
  }

  @Test
  void aPromotedObjectLosesNoCountToTwoThreads() {
    try (Strong<Probe> owner = owner(/* promoted= */ true)) {
      Runnable churn =
          () -> {
            for (int i = 0; i < 200_000; i++) {
              assertThat(owner.object.tryIncrement()).isTrue();
              assertThat(owner.object.tryIncrementUnowned()).isTrue();
            }
          };
      Future<?> other = Threads.start(Executors.callable(churn));
      churn.run();
      Threads.join(other);

      Privates.addCounts(owner, -400_000, -400_000);
      assertThat(owner.counts()).isEqualTo(new RefCounts(RefCounts.State.LIVE, 1, 0, 0, true));
    }
  }

  @Test
  void aWeakHandleDoesNotLeadToAnObjectThatItsLastUnownedHandleFreed() {
    Strong<Probe> owner = Strong.of(probe);
    try (Weak<Probe> weak = owner.weak()) {
      Unowned<Probe> first = owner.unowned();
      Unowned<Probe> last = owner.unowned();
      owner.close();
      first.close();
      assertThat(weak.table.peekObject()).isNotNull();

      last.close();

      assertThat(weak.table.peekObject()).isNull();
    }
  }

  @Test
  void ofTwoOwnersThatSetAnExecutorAtOnceOnlyOneSucceeds() {
    try (Strong<Probe> owner = Strong.of(probe).deinitOn(Runnable::run)) {
      assertThat(Plan.of(owner.object).trySetExecutor(new ManualExecutor(), true)).isFalse();
    }
    probe.assertClosedOnce();
  }
}
