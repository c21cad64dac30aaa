package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // The journal has what the callbacks did.
class WhenFreedTest {
  private final Journal journal = new Journal();

  @Test
  void itCompletesAfterTheDeinitAndBeforeTheParentIsReleased() {
    Strong<AutoCloseable> child;
    try (Strong<AutoCloseable> parent = Strong.of(journal.resource("parent"))) {
      child = parent.child(it -> journal.resource("child"));
    }
    child.whenFreed().thenRun(() -> journal.add("first"));
    child.whenFreed().thenRun(() -> journal.add("second"));
    assertThat(child.counts()).isEqualTo(new RefCounts(RefCounts.State.LIVE, 1, 0, 0, false));

    child.close();

    journal.assertIs("child", "first", "second", "parent");
  }

  @Test
  void itWaitsForTheLastUnownedHandleAndCompletesOnItsThread() {
    Strong<String> handle = Strong.of("value", it -> {}, it -> journal.add("free"));
    Unowned<String> unowned = handle.unowned();
    handle.whenFreed().thenRun(() -> journal.add(Thread.currentThread().getName()));
    handle.close();
    journal.assertIs();

    Threads.run(Threads.named("last", Thread::new), unowned::close);

    journal.assertIs("free", "last");
  }

  @Test
  void itFailsWithWhatTheDeinitOrTheFreeThrew() {
    var failure = new IOException();
    AutoCloseable failing = journal.failing("value", failure);
    for (Strong<AutoCloseable> handle :
        List.of(
            Strong.of(failing),
            Strong.of(failing, it -> {}, AutoCloseable::close),
            Strong.<AutoCloseable, RuntimeException>build(scope -> scope.own(failing)))) {
      CompletableFuture<Void> freed = handle.whenFreed();

      assertThatThrownBy(handle::close).hasCause(failure);

      assertThat(Jdk.exceptionNow(freed)).isSameAs(failure);
    }
  }

  @Test
  void aCancelledOneIsForgottenAndAffectsNothing() {
    CompletableFuture<Void> kept;
    try (Strong<Probe> handle = Strong.of(new Probe())) {
      kept = handle.whenFreed();
      var cancelled = new WeakReference<>(handle.whenFreed());
      cancelled.get().cancel(true);

      assertThat(Threads.isCollected(cancelled)).isTrue();
      assertThat(kept).isNotDone();
    }
    assertThat(kept).isCompleted();
  }

  @Test
  void aProjectionThatIsWatchedLivesAsLongAsItsOwnProjections() {
    Strong<Probe> head;
    try (Strong<Probe> root = Strong.of(new Probe())) {
      head = root.project(it -> it);
    }
    CompletableFuture<Void> freed = head.whenFreed();
    for (int i = 0; i < 100; i++) {
      try (Strong<Probe> previous = head) {
        head = previous.project(it -> it);
      }
    }
    assertThat(freed).isNotDone();
    head.close();
    assertThat(freed).isCompleted();
  }

  @Test
  void aClosedHandleThrowsAndAnImmortalIsNeverFreed() {
    try (Strong<Probe> owner = Strong.of(new Probe())) {
      Strong<Probe> closed = owner.retain();
      closed.close();
      assertThatIllegalStateException().isThrownBy(closed::whenFreed);
      assertThat(closed.tryRetain()).isNull();
    }
    Strong<String> immortal = Strong.immortal("");
    CompletableFuture<Void> freed = immortal.whenFreed();
    immortal.close();
    assertThat(freed).isNotDone();
    assertThat(immortal.tryRetain()).isNotNull();
  }
}
