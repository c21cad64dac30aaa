package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Steps of a charge that an allocation reaches only by losing a race. */
class BudgetTest {
  private final Budget root = new Budget("root", 100, /* parent= */ null, /* isPooled= */ false);
  private final Budget open = new Budget("open", Budget.NO_LIMIT, root, /* isPooled= */ false);
  private final Budget leaf = new Budget("leaf", 80, open, /* isPooled= */ false);

  private List<Long> used() {
    return List.of(root.used(), open.used(), leaf.used());
  }

  @Test
  void lookingFindsTheNearestBudgetWithoutRoom() {
    assertThat(root.reserve(30)).isNull();

    assertThat(leaf.findFull(70)).isNull();
    assertThat(leaf.findFull(71)).isSameAs(root);
    assertThat(leaf.findFull(81)).isSameAs(leaf);
  }

  @Test
  void aChargeThatAnAncestorRefusesIsTakenBackBelowIt() {
    assertThat(root.reserve(30)).isNull();

    assertThat(leaf.reserve(71)).isSameAs(root);

    assertThat(used()).containsExactly(30L, 0L, 0L);
  }

  @Test
  void aCancelledChargeLeavesNothing() {
    assertThat(leaf.reserve(80)).isNull();
    assertThat(used()).containsExactly(80L, 0L, 80L);

    leaf.cancel(80);

    assertThat(used()).containsOnly(0L);
  }

  @Test
  void thePeakNeverTrailsAChargeThatIsUnderWay() {
    assertThat(leaf.reserve(10)).isNull();

    assertThat(leaf.peak()).isEqualTo(10);
  }
}
