package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static io.arc4j.RefCounts.State.DEINITED;
import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.internal.count.CountWord.MAX_STRONG;
import static io.arc4j.internal.count.CountWord.MAX_UNOWNED;
import static io.arc4j.internal.count.SideTable.MAX_COUNT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import org.junit.jupiter.api.Test;

/** Counts at the limits of the inline word and of the side table. */
class OverflowTest {
  private final Probe probe = new Probe();
  private final Probe storage = new Probe();
  private final Strong<Probe> owner = Strong.of(probe, Probe::close, unused -> storage.close());

  private void assertEndsCleanly() {
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, 1, 0, 0, true));
    probe.assertOpen();
    owner.close();
    probe.assertClosedOnce();
    storage.assertClosedOnce();
  }

  @Test
  void theStrongCountPassesTheInlineLimitAndComesBack() {
    Unowned<Probe> unowned = owner.unowned();
    Privates.addCounts(owner, MAX_STRONG - 2, 0);
    Strong<Probe> atLimit = owner.retain();
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, MAX_STRONG, 1, 0, false));

    Strong<Probe> pastLimit = unowned.load();
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, MAX_STRONG + 1L, 1, 0, true));

    atLimit.close();
    pastLimit.close();
    unowned.close();
    Privates.addCounts(owner, -(MAX_STRONG - 2), 0);
    assertEndsCleanly();
  }

  @Test
  void theUnownedCountPassesTheInlineLimitAndComesBack() {
    Privates.addCounts(owner, 0, MAX_UNOWNED - 1);
    Unowned<Probe> atLimit = owner.unowned();
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, 1, MAX_UNOWNED, 0, false));

    Unowned<Probe> pastLimit = atLimit.retain();
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, 1, MAX_UNOWNED + 1, 0, true));

    atLimit.close();
    pastLimit.close();
    Privates.addCounts(owner, 0, -(MAX_UNOWNED - 1));
    assertEndsCleanly();
  }

  @Test
  void bothCountsFullDoNotDisturbEachOther() {
    Privates.addCounts(owner, MAX_STRONG - 1, MAX_UNOWNED);
    assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, MAX_STRONG, MAX_UNOWNED, 0, false));

    try (Strong<Probe> strong = owner.retain();
        Unowned<Probe> unowned = owner.unowned()) {
      assertThat(owner.counts())
          .isEqualTo(new RefCounts(LIVE, MAX_STRONG + 1L, MAX_UNOWNED + 1, 0, true));
    }
    Privates.addCounts(owner, -(MAX_STRONG - 1), -MAX_UNOWNED);
    assertEndsCleanly();
  }

  @Test
  void promotionAfterTheDeinitStillEndsInOneFree() {
    Unowned<Probe> first = owner.unowned();
    Privates.addCounts(owner, 0, MAX_UNOWNED - 1);
    owner.close();

    Unowned<Probe> second = first.retain();
    assertThat(first.counts()).isEqualTo(new RefCounts(DEINITED, 0, MAX_UNOWNED + 1, 0, true));
    assertThatIllegalStateException().isThrownBy(second::load);
    Privates.addCounts(owner, 0, -(MAX_UNOWNED - 1));
    first.close();
    storage.assertOpen();
    second.close();

    storage.assertClosedOnce();
    assertThat(first.counts()).isEqualTo(new RefCounts(DEAD, 0, 0, 0, true));
  }

  @Test
  void aFullSideTableRefusesRatherThanWraps() {
    try (Weak<Probe> weak = owner.weak()) {
      Privates.addCounts(owner, MAX_COUNT - 1, MAX_COUNT);

      assertThatIllegalStateException().isThrownBy(owner::retain).withMessageContaining("limit=");
      assertThatIllegalStateException().isThrownBy(weak::load).withMessageContaining("limit=");
      assertThatIllegalStateException().isThrownBy(owner::unowned).withMessageContaining("limit=");
      assertThat(owner.counts()).isEqualTo(new RefCounts(LIVE, MAX_COUNT, MAX_COUNT, 1, true));
    }
    Privates.addCounts(owner, -(MAX_COUNT - 1), -MAX_COUNT);
    assertEndsCleanly();
  }
}
