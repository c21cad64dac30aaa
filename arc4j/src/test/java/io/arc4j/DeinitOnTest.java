package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport.Leak;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

class DeinitOnTest {
  private final ManualExecutor executor = new ManualExecutor();
  private final Journal journal = new Journal();
  private final Probe probe = new Probe();

  private Strong<String> twoPhase() {
    return Strong.of("value", it -> journal.add("deinit"), it -> journal.add("free"))
        .deinitOn(executor);
  }

  private Strong<AutoCloseable> child() {
    try (Strong<AutoCloseable> parent = Strong.of(journal.resource("parent"))) {
      return parent.child(it -> journal.resource("child")).deinitOn(executor);
    }
  }

  @Test
  void theDeinitRunsOnTheExecutorsThreadWhoeverClosesLast() throws Exception {
    try (var pool = Threads.Pool.single()) {
      Strong<Probe> first = Strong.of(probe);
      Strong<Probe> earlier = first.retain();
      first.deinitOn(pool).close();
      assertThat(first.isOpen()).isFalse();
      CompletableFuture<Void> freed = earlier.whenFreed();

      earlier.close();

      Threads.join(freed);
      assertThat(probe.closer()).isSameAs(pool.service().submit(Thread::currentThread).get());
    }
  }

  @Test
  void oneTaskRunsTheDeinitAndThenReleasesTheParent() throws Exception {
    Strong<AutoCloseable> child = child();
    try (Weak<AutoCloseable> weak = child.weak()) {
      child.close();

      assertThat(weak.load()).isNull();
      assertThat(weak.awaitDeinit(Duration.ZERO)).isFalse();
      assertThat(executor.tasks).hasSize(1);
      journal.assertIs();
      executor.runAll();
      journal.assertIs("child", "parent");
      assertThat(weak.awaitDeinit(Duration.ZERO)).isTrue();
    }
  }

  @Test
  void aLaterFreeGoesToTheExecutorToo() {
    Strong<String> handle = twoPhase();
    Unowned<String> unowned = handle.unowned();
    handle.close();
    executor.runAll();

    unowned.close();

    journal.assertIs("deinit");
    executor.runAll();
    journal.assertIs("deinit", "free");
  }

  @Test
  void anUnownedHandleThatClosesBeforeTheTaskLeavesTheFreeToIt() {
    Strong<String> handle = twoPhase();
    try (Unowned<String> unowned = handle.unowned()) {
      handle.close();
    }
    assertThat(executor.tasks).hasSize(1);
    executor.runAll();
    journal.assertIs("deinit", "free");
  }

  @Test
  void aBuiltValueAndAParentAreDeferredWhole() {
    Strong<AutoCloseable> built =
        Strong.<AutoCloseable, RuntimeException>build(scope -> scope.own(journal.resource("part")))
            .deinitOn(executor);
    Strong<AutoCloseable> child = built.child(it -> journal.resource("child"));
    built.close();

    child.close();

    journal.assertIs();
    executor.tasks.remove().run();
    journal.assertIs("child");
    executor.runAll();
    journal.assertIs("child", "part");
  }

  @Test
  void itIsSetOnceAndNotOnAnImmortal() {
    try (Strong<String> handle = twoPhase()) {
      assertThatIllegalStateException()
          .isThrownBy(() -> handle.deinitOn(Runnable::run))
          .withMessageContaining("has an executor already");
      assertThatThrownBy(() -> handle.deinitOn(null)).isInstanceOf(NullPointerException.class);
      assertThat(handle.isOpen()).isTrue();
    }
    assertThatIllegalStateException()
        .isThrownBy(() -> Strong.immortal("").deinitOn(executor))
        .withMessageContaining("immortal");
    assertThat(executor.tasks).hasSize(1);
  }

  @Test
  void aFailureIsLoggedAndFailsBothWaits() {
    var failure = new IOException();
    Strong<AutoCloseable> handle = Strong.of(journal.failing("value", failure)).deinitOn(executor);
    CompletableFuture<Void> freed = handle.whenFreed();
    try (var logged = new Logged();
        Weak<AutoCloseable> weak = handle.weak()) {
      handle.close();
      executor.runAll();

      assertThat(logged.failures())
          .singleElement()
          .extracting(Throwable::getCause)
          .isSameAs(failure);
      assertThatThrownBy(() -> weak.awaitDeinit(Duration.ZERO)).hasCause(failure);
      assertThat(Jdk.exceptionNow(freed)).isSameAs(failure);
    }
  }

  @Test
  @LeakCheck.Off
  void aRefusalRunsNothingAndTellsEveryone() {
    try (LeakTracker tracker = LeakTracker.startHere()) {
      Strong<AutoCloseable> child = child();
      CompletableFuture<Void> freed = child.whenFreed();
      try (Weak<AutoCloseable> weak = child.weak();
          Unowned<AutoCloseable> unowned = child.unowned()) {
        var early = new FutureTask<>(() -> weak.awaitDeinit(Duration.ofMinutes(2)));
        Threads.startUntilBlocked(early);
        executor.refuses = true;

        Throwable refusal = catchThrowable(child::close);

        assertThat(refusal).isInstanceOf(RejectedExecutionException.class);
        assertThatThrownBy(early::get).hasRootCause(refusal);
        assertThatThrownBy(() -> weak.awaitDeinit(Duration.ZERO)).hasCause(refusal);
        assertThat(Jdk.exceptionNow(freed)).isSameAs(refusal);
      }
      journal.assertIs();
      assertThat(tracker.report().leaks())
          .extracting(Leak::handle)
          .singleElement()
          .asString()
          .startsWith("RefusedCleanUp<io.arc4j.Journal");
    }
  }

  @Test
  void anExecutorThatRunsTheTaskAndThenThrowsHasNotRefusedIt() {
    Executor confused =
        task -> {
          task.run();
          throw new RejectedExecutionException();
        };
    Strong<Probe> handle = Strong.of(probe).deinitOn(confused);
    CompletableFuture<Void> freed = handle.whenFreed();

    try (var logged = new Logged()) {
      handle.close();
      assertThat(logged.failures()).singleElement().isInstanceOf(RejectedExecutionException.class);
    }
    probe.assertClosedOnce();
    assertThat(freed).isCompleted();
  }

  @Test
  void aSharedMapDoesNotReopenAKeyBeforeTheTaskHasRun() {
    var map = new SharedMap<String, String>();
    map.acquire("key", key -> twoPhase()).close();
    Use<String, Strong<String>, RuntimeException> reopen =
        key -> Strong.of(key, it -> journal.add("reopened"));
    var second = new FutureTask<Void>(() -> map.acquire("key", reopen).close(), null);
    Threads.startUntilBlocked(second);

    executor.runAll();

    Threads.join(second);
    journal.assertIs("deinit", "free", "reopened");
  }

  @Test
  @LeakCheck.Off
  void whatTheTaskLeaksIsOnTheClosersAccount() throws Exception {
    try (var pool = Threads.Pool.single()) {
      pool.service().submit(() -> {}).get();
      try (LeakTracker here = LeakTracker.startHere()) {
        Strong.of("value", it -> Strong.of(probe)).deinitOn(pool).close();
        pool.service().submit(() -> {}).get();

        assertThat(here.report().leaks()).hasSize(1);
      }
    }
  }

  @Test
  void theExecutorDoesNotSeeTheClosersInterruptWhichIsKept() {
    List<Boolean> seen = new ArrayList<>();
    Strong<Probe> last =
        Strong.of(new Probe())
            .deinitOn(task -> {
              seen.add(Thread.currentThread().isInterrupted());
              task.run();
            });
    Thread.currentThread().interrupt();

    last.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(seen).containsOnly(false);
  }
}
