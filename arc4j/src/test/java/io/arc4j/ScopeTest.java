package io.arc4j;

import static io.arc4j.Threads.isCollected;
import static io.arc4j.Threads.onAnotherThread;
import static io.arc4j.Threads.onSmallStack;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A scope's resources. {@link ForkTest} has its tasks. */
class ScopeTest {
  private final Journal journal = new Journal();

  @Test
  void allFourCloseAndTheFirstFailureCarriesTheSecond() {
    var older = new IllegalArgumentException();
    var newer = new IOException();
    Scope scope = Scope.open();
    scope.own(journal.resource("1"));
    scope.own(journal.failing("2", older));
    scope.own(journal.failing("3", newer));
    scope.own(journal.resource("4"));

    Throwable thrown = catchThrowable(scope::close);
    scope.close();

    assertThat(thrown).isInstanceOf(DeinitException.class).hasCause(newer);
    assertThat(thrown.getSuppressed()).containsExactly(older);
    journal.assertIs("4", "3", "2", "1");
  }

  @Test
  void givenAHandleItReturnsItsOwn() {
    var probe = new Probe();
    try (Scope scope = Scope.open()) {
      Strong<Probe> kept;
      try (Strong<Probe> given = Strong.of(probe);
          Weak<Probe> weak = given.weak();
          Unowned<Probe> unowned = given.unowned();
          Confined<Probe> confined = given.confine()) {
        kept = scope.own(given);
        assertThat(scope.own(weak).isOpen() && !weak.isOpen()).isTrue();
        assertThat(scope.own(unowned).isOpen() && !unowned.isOpen()).isTrue();
        assertThat(scope.own(confined).isOpen() && !confined.isOpen()).isTrue();
        assertThat(given.isOpen()).isFalse();
      }
      assertThat(kept.counts()).isEqualTo(new RefCounts(RefCounts.State.LIVE, 2, 1, 1, true));
    }
    probe.assertClosedOnce();
  }

  @Test
  void aBorrowedHandleThatWasClosedEarlyIsNotClosedAgain() {
    try (Strong<Probe> owner = Strong.of(new Probe())) {
      try (Scope scope = Scope.open()) {
        scope.own(owner.retain()).close();
        scope.own(Strong.immortal("constant"));
      }
      assertThat(owner.counts().strong()).isOne();
    }
  }

  @Test
  void aClosedScopeClosesWhatItIsGivenAndThrows() {
    var failure = new IllegalArgumentException();
    Scope scope = Scope.open();
    scope.close();

    Throwable thrown = catchThrowable(() -> scope.own(journal.failing("late", failure)));

    assertThat(thrown)
        .hasMessageContaining("Scope was used after close()")
        .hasSuppressedException(failure);
    journal.assertIs("late");
    assertThatIllegalStateException().isThrownBy(() -> scope.fork(() -> 1));
    assertThatIllegalStateException().isThrownBy(scope::move);
    assertThatNullPointerException().isThrownBy(() -> scope.own(null)).withMessage("resource");
    assertThatNullPointerException().isThrownBy(() -> scope.fork(null)).withMessage("task");
  }

  @Test
  void aResourceThatIsClosingRunsUnderNoLockAndCannotAddMore() {
    try (Scope scope = Scope.open()) {
      scope.own(journal.resource("older"));
      scope.own(() ->
          onAnotherThread(() -> {
            scope.close();
            assertThatIllegalStateException().isThrownBy(() -> scope.own(journal.resource("late")));
          }));
    }
    journal.assertIs("late", "older");
  }

  @Test
  void moveHandsEverythingOnAndTouchesNoCount() {
    Scope moved;
    Strong<AutoCloseable> handle;
    try (Scope scope = Scope.open()) {
      scope.own(journal.resource("1"));
      handle = scope.own(Strong.of(journal.resource("2")));
      moved = scope.move();
      assertThatIllegalStateException().isThrownBy(() -> scope.own(journal.resource("refused")));
    }
    assertThat(handle.isOpen()).isTrue();
    moved.own(journal.resource("3"));
    moved.close();

    journal.assertIs("refused", "3", "2", "1");
  }

  @Test
  void aScopeThatWasMovedCannotCloseWhatItHeld() {
    Scope scope = Scope.open();
    scope.own(journal.resource("kept"));
    try (Scope unused = scope.move()) {
      scope.close();
      journal.assertIs();
    }
    journal.assertIs("kept");
  }

  @Test
  void aNestedScopeClosesInItsPlace() {
    try (Scope outer = Scope.open()) {
      outer.own(journal.resource("before"));
      Scope inner;
      try (Scope given = Scope.open()) {
        given.own(journal.resource("inner 1"));
        inner = outer.own(given);
      }
      outer.own(journal.resource("after"));
      inner.own(journal.resource("inner 2"));
    }
    journal.assertIs("after", "inner 2", "inner 1", "before");
  }

  @Test
  @LeakCheck.Off
  @Tag("large")
  void aMillionNestedScopesUnwindOnASmallStackEvenWhenInterrupted() {
    var closes = new AtomicInteger();
    AutoCloseable counted = closes::incrementAndGet;
    Scope outermost = Scope.open();
    Scope scope = outermost;
    for (int i = 0; i < 1_000_000; i++) {
      scope.own(counted);
      scope = scope.own(Scope.open());
    }

    onSmallStack(() -> {
      Thread.currentThread().interrupt();
      outermost.close();
    });

    assertThat(closes).hasValue(1_000_000);
  }

  @Test
  void noResourceSeesAPendingInterrupt() {
    AutoCloseable witness = () -> journal.add("" + Thread.currentThread().isInterrupted());
    try (Scope scope = Scope.open()) {
      scope.own(witness);
      scope.own(Strong.of(witness));
      Thread.currentThread().interrupt();
    }

    assertThat(Thread.interrupted()).isTrue();
    journal.assertIs("false", "false");
  }

  @Test
  void aClosedScopeKeepsNothingReachable() {
    Scope scope = Scope.open();
    var resource = new WeakReference<>(scope.own(new Probe()));
    scope.close();

    assertThat(isCollected(resource)).isTrue();
    assertThat(scope.needsClosing()).isFalse();
  }
}
