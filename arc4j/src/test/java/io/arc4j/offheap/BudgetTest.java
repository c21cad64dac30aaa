package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** Steps of a charge that an allocation reaches only by losing a race. */
class BudgetTest {
  private final Budget root = new Budget("root", 100, /* parent= */ null, /* isInPool= */ false);
  private final Budget open = new Budget("open", Budget.NO_LIMIT, root, /* isInPool= */ false);
  private final Budget leaf = new Budget("leaf", 80, open, /* isInPool= */ false);

  private List<Long> used() {
    return List.of(root.used(), open.used(), leaf.used());
  }

  @Test
  void lookingFindsTheNearestBudgetWithoutRoom() {
    assertThat(root.tryCharge(30, 30, null)).isNull();

    assertThat(leaf.findFull(70, 70, null)).isNull();
    assertThat(leaf.findFull(71, 71, null)).isSameAs(root);
    assertThat(leaf.findFull(81, 81, null)).isSameAs(leaf);
  }

  @Test
  void aChargeThatAnAncestorRefusesIsTakenBackBelowIt() {
    assertThat(root.tryCharge(30, 30, null)).isNull();

    assertThat(leaf.tryCharge(71, 71, null)).isSameAs(root);

    assertThat(used()).containsExactly(30L, 0L, 0L);
  }

  @Test
  void aChargeThatAnAncestorRefusesRaisesNoPeak() {
    assertThat(root.tryCharge(30, 30, null)).isNull();

    assertThat(leaf.tryCharge(71, 71, null)).isSameAs(root);

    assertThat(List.of(root.peak(), open.peak(), leaf.peak())).containsExactly(30L, 0L, 0L);
  }

  @Test
  void aPoolsChildThatRefusesEitherSizeKeepsNeither() {
    var child = new Budget("child", 100, new Budget("pool", 1 << 20, null, true), true);

    assertThat(child.tryCharge(101, 200, null)).isSameAs(child);
    assertThat(child.tryCharge(100, 4297, null)).isSameAs(child);

    assertThat(child.used() + child.footprint()).isZero();
    assertThat(child.tryCharge(100, 4296, null)).isNull();
  }
}
