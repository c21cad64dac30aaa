package io.arc4j;

import static io.arc4j.Threads.onAnotherThread;
import static io.arc4j.internal.count.CountWord.HANDED_OFF;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Teardown;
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
    boolean taken = owner.object.decrement(HANDED_OFF) != ControlBlock.REFUSED;
    if (!taken) {
      Teardown.release(owner.object);
    }
    return taken;
  }
}
