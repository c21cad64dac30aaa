package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static io.arc4j.RefCounts.State.DEINITED;
import static io.arc4j.RefCounts.State.DEINITING;
import static io.arc4j.RefCounts.State.FREED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deinit and free, and the unowned handles that stand between them. */
class TwoPhaseTest {
  private final List<String> events = new ArrayList<>();
  private final Deinit<Object> deinit = unused -> events.add("deinit");
  private final Deinit<Object> free = unused -> events.add("free");

  @Test
  void freeWaitsForTheLastUnownedHandle() {
    Strong<String> owner = Strong.of("value", deinit, free);
    Unowned<String> first = owner.unowned();
    Unowned<String> second = first.retain();

    owner.close();
    assertThat(first.counts()).isEqualTo(new RefCounts(DEINITED, 0, 2, 0, false));
    first.close();
    first.close();
    assertThat(events).containsExactly("deinit");

    second.close();
    assertThat(events).containsExactly("deinit", "free");
    assertThat(second.counts()).isEqualTo(new RefCounts(DEAD, 0, 0, 0, false));
  }

  @Test
  void aWeakHandleDoesNotHoldBackFree() {
    Strong<String> owner = Strong.of("value", deinit, free);
    try (Weak<String> weak = owner.weak()) {
      owner.close();
      assertThat(events).containsExactly("deinit", "free");
      assertThat(weak.counts().state()).isEqualTo(FREED);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void freeWaitsForADeinitThatClosesTheLastUnownedHandle(boolean promoted) {
    var self = new AtomicReference<Unowned<String>>();
    Strong<String> owner =
        Strong.of(
            "value",
            unused -> {
              self.get().close();
              assertThat(self.get().counts())
                  .isEqualTo(new RefCounts(DEINITING, 0, 0, 0, promoted));
              events.add("deinit");
            },
            free);
    self.set(owner.unowned());
    if (promoted) {
      owner.weak().close();
    }

    owner.close();
    assertThat(events).containsExactly("deinit", "free");
  }

  @Test
  void freeRunsThoughTheDeinitThrew() {
    var first = new IOException("deinit");
    var second = new IllegalStateException("free");

    assertThatThrownBy(Strong.of("value", throwing(first), throwing(second))::close)
        .isInstanceOf(DeinitException.class)
        .hasCause(first)
        .hasSuppressedException(second);
  }

  @Test
  void oneExceptionThrownByBothPhasesIsThrownOnce() {
    var failure = new IllegalStateException();

    assertThatThrownBy(Strong.of("value", throwing(failure), throwing(failure))::close)
        .isSameAs(failure)
        .hasNoSuppressedExceptions();
  }

  @Test
  void aFailedFreeIsThrownByTheUnownedCloseAndIsNoFailureOfTheDeinit() throws Exception {
    var failure = new IOException("free");
    Strong<String> owner = Strong.of("value", deinit, throwing(failure));
    Unowned<String> unowned = owner.unowned();
    try (Weak<String> weak = owner.weak()) {
      owner.close();

      assertThatThrownBy(unowned::close).isInstanceOf(DeinitException.class).hasCause(failure);
      unowned.close();
      assertThat(weak.awaitDeinit(Duration.ZERO)).isTrue();
    }
  }

  @Test
  void aClosedUnownedHandleRefusesEverything() {
    try (Strong<String> owner = Strong.of("value", deinit, free)) {
      Unowned<String> closed = owner.unowned();
      closed.close();

      for (ThrowingCallable call :
          List.<ThrowingCallable>of(closed::get, closed::load, closed::retain, closed::move)) {
        assertThatIllegalStateException()
            .isThrownBy(call)
            .withMessageContainingAll("Unowned<java.lang.String>", "after close()");
      }
      assertThat(closed.counts().unowned()).isZero();
    }
  }

  private static Deinit<Object> throwing(Exception failure) {
    return unused -> {
      throw failure;
    };
  }
}
