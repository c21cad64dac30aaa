package io.arc4j;

import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.Threads.onAnotherThread;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImmortalTest {
  private final Probe probe = new Probe();
  private final Strong<Probe> immortal = Strong.immortal(probe);

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nothingCountsOrClosesIt(boolean promoted) {
    if (promoted) {
      immortal.weak().close();
    }
    Runnable consumeEveryWay =
        () -> {
          for (int i = 0; i < 3; i++) {
            immortal.close();
            immortal.move().close();
            immortal.offerTo(moved -> false);
            Strong.of(immortal).close();
            immortal.retain().close();
            immortal.confine().close();
            immortal.project(unused -> "part").close();
          }
        };
    consumeEveryWay.run();
    onAnotherThread(consumeEveryWay);
    consumeEveryWay.run();

    assertThat(immortal.isOpen()).isTrue();
    assertThat(immortal.get()).isSameAs(probe);
    assertThat(immortal.retain().counts())
        .isEqualTo(new RefCounts(LIVE, Long.MAX_VALUE, 0, 0, promoted));
    probe.assertOpen();
  }

  @Test
  void weakAndUnownedHandlesAlwaysLoadIt() throws Exception {
    try (Unowned<Probe> unowned = immortal.unowned();
        Weak<Probe> weak = immortal.weak()) {
      immortal.close();

      assertThat(unowned.get()).isSameAs(probe);
      assertThat(unowned.load().get()).isSameAs(probe);
      assertThat(weak.load().get()).isSameAs(probe);
      assertThat(weak.awaitDeinit(Duration.ZERO)).isFalse();
    }
    probe.assertOpen();
  }
}
