package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import java.util.List;
import org.junit.jupiter.api.Test;

class AtomicWeakTest {
  @Test
  void itLoadsItsTargetWithoutKeepingItAlive() {
    var probe = new Probe();
    try (Strong<Probe> owner = Strong.of(probe);
        var variable = new AtomicWeak<AutoCloseable>(owner)) {
      try (var loaded = variable.load()) {
        assertThat(loaded.get() == probe).isTrue();
      }
      owner.close();

      probe.assertClosedOnce();
      assertThat(variable.load()).isNull();
    }
  }

  @Test
  void itHoldsOneWeakCountOfItsCurrentTargetOnly() {
    try (Strong<Probe> a = Strong.of(new Probe());
        Strong<Probe> b = Strong.of(new Probe());
        var variable = new AtomicWeak<Probe>()) {
      assertThat(variable.load()).isNull();
      variable.store(a);
      variable.store(b);
      assertThat(List.of(a.counts().weak(), b.counts().weak())).containsExactly(0L, 1L);

      variable.store(null);
      assertThat(variable.load()).isNull();
      variable.store(a);
      variable.close();
      assertThat(List.of(a.counts().weak(), b.counts().weak())).containsExactly(0L, 0L);
      assertThat(variable.load()).isNull();
    }
  }

  @Test
  void misuseChangesNothing() {
    try (Strong<Probe> owner = Strong.of(new Probe());
        var variable = new AtomicWeak<>(owner)) {
      Strong<Probe> stale = owner.retain();
      stale.close();
      assertThatIllegalStateException().isThrownBy(() -> variable.store(stale));
      assertThat(owner.counts().weak()).isOne();

      variable.close();
      assertThatIllegalStateException()
          .isThrownBy(() -> variable.store(owner))
          .withMessageContaining("AtomicWeak was written after close()");
      assertThat(owner.isOpen()).isTrue();
      assertThat(owner.counts().weak()).isZero();
    }
    assertThatNullPointerException().isThrownBy(() -> new AtomicWeak<>(null)).withMessage("target");
  }
}
