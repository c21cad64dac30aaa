package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class AtomicStrongTest {
  private final Probe first = new Probe();
  private final Probe second = new Probe();

  @Test
  void aReaderFinishesUnderAShutdownThatRefusesNewReaders() throws Exception {
    Strong<Probe> owner = Strong.of(first);
    var inside = new CountDownLatch(1);
    var resume = new CountDownLatch(1);
    try (Weak<Probe> watch = owner.weak();
        var variable = new AtomicStrong<>(owner)) {
      Future<Thread> reader =
          start(() -> {
            try (Strong<Probe> mine = variable.load()) {
              inside.countDown();
              await(resume);
              mine.get().use();
            }
            return Thread.currentThread();
          });
      await(inside);

      variable.close();
      assertThat(variable.load()).isNull();
      assertThat(watch.awaitDeinit(Duration.ZERO)).isFalse();
      resume.countDown();

      assertThat(watch.awaitDeinit(Duration.ofMinutes(2))).isTrue();
      first.assertClosedOnce();
      assertThat(first.closer()).isSameAs(join(reader));
    }
  }

  @Test
  void storeConsumesTheNewValueAndClosesTheOld() {
    try (Strong<Probe> initial = Strong.of(first);
        Strong<Probe> next = Strong.of(second);
        var variable = new AtomicStrong<AutoCloseable>(initial)) {
      variable.store(next);

      assertThat(initial.isOpen() || next.isOpen()).isFalse();
      first.assertClosedOnce();
      try (var loaded = variable.load()) {
        assertThat(loaded.get() == second).isTrue();
        assertThat(loaded.counts().strong()).isEqualTo(2);
      }
      variable.store(null);
      second.assertClosedOnce();
      assertThat(variable.load()).isNull();
    }
  }

  @Test
  void swapHandsOverTheOldValue() {
    try (var variable = new AtomicStrong<Probe>()) {
      assertThat(variable.swap(Strong.of(first))).isNull();
      try (Strong<Probe> old = variable.swap(Strong.of(second))) {
        assertThat(old.counts().strong()).isOne();
        first.assertOpen();
      }
      first.assertClosedOnce();
    }
    second.assertClosedOnce();
  }

  @Test
  void aWriteAfterCloseConsumesAndThenThrows() {
    var variable = new AtomicStrong<Probe>();
    variable.close();
    variable.close();

    assertThatIllegalStateException()
        .isThrownBy(() -> variable.store(Strong.of(first)))
        .withMessageContaining("AtomicStrong was written after close()");
    assertThatIllegalStateException().isThrownBy(() -> variable.swap(Strong.of(second)));
    assertThatIllegalStateException().isThrownBy(() -> variable.store(null));

    first.assertClosedOnce();
    second.assertClosedOnce();
    assertThat(variable.load()).isNull();
  }

  @Test
  void aClosedHandleIsRefusedAndChangesNothing() {
    Strong<Probe> stale = Strong.of(second);
    stale.close();
    try (var variable = new AtomicStrong<>(Strong.of(first))) {
      assertThatIllegalStateException().isThrownBy(() -> variable.store(stale));
      first.assertOpen();
    }
    assertThatNullPointerException()
        .isThrownBy(() -> new AtomicStrong<>(null))
        .withMessage("initial");
  }

  @Test
  void theOldValuesDeinitSeesTheNewValueAndMayFail() {
    var failure = new IOException();
    try (var variable = new AtomicStrong<Probe>()) {
      variable.store(
          Strong.of(
              first,
              unused -> {
                variable.load().close();
                throw failure;
              }));

      assertThatThrownBy(() -> variable.store(Strong.of(second))).hasCause(failure);
      second.assertOpen();
    }
    second.assertClosedOnce();
  }

  @Test
  void anImmortalValueSurvivesTheVariable() {
    Strong<Probe> constant = Strong.immortal(first);
    try (var variable = new AtomicStrong<>(constant)) {
      variable.store(constant);
      assertThat(variable.load().get() == first).isTrue();
    }
    assertThat(constant.isOpen()).isTrue();
  }
}
