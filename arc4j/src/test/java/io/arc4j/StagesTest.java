package io.arc4j;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link Handoff}'s chains, one ordering at a time. {@link StagesPropertyTest} mixes them. */
@SuppressWarnings("FutureReturnValueIgnored")
class StagesTest {
  private final ManualExecutor executor = new ManualExecutor();
  private final Journal journal = new Journal();

  private Owner owner(String name) {
    return () -> journal.add(name);
  }

  @Test
  void eachOwnerIsClosedAfterItsStepAndBeforeTheNextStarts() throws Exception {
    CompletableFuture<Owner> first = Handoff.lend(executor, owner("input"), it -> owner("middle"));
    CompletableFuture<Owner> last = Handoff.then(first, executor, it -> owner("result"));
    last.thenRun(() -> journal.add("done"));

    executor.runAll();

    journal.assertIs("input", "middle", "done");
    Handoff.await(last, Duration.ZERO).close();
    journal.assertIs("input", "middle", "done", "result");
  }

  @Test
  void cancellingTheTailAbandonsTheLibrarysStagesAndWaitsForOthers() {
    var foreign = new CompletableFuture<Owner>();
    CompletableFuture<Owner> queued = Handoff.lend(executor, owner("input"), it -> owner("never"));
    CompletableFuture<Owner> both =
        Handoff.thenAll(
            List.of(foreign, queued, completedFuture(owner("early"))), executor, it -> owner("no"));

    assertThat(Handoff.then(both, executor, it -> "never").cancel(true)).isTrue();

    journal.assertIs("early", "input");
    assertThat(foreign.complete(owner("late"))).isTrue();
    executor.runAll();
    journal.assertIs("early", "input", "late");
  }

  @Test
  void oneFailureFailsTheRestAtOnce() {
    var failure = new IOException();
    var failing = new CompletableFuture<Owner>();
    var slow = new CompletableFuture<Owner>();
    CompletableFuture<String> all =
        Handoff.thenAll(
            List.of(completedFuture(owner("early")), failing, slow), executor, it -> "");

    failing.completeExceptionally(failure);

    assertThat(Jdk.exceptionNow(all)).isSameAs(failure);
    slow.complete(owner("late"));
    journal.assertIs("early", "late");
  }

  @Test
  void aGatheredOwnerThatFailsToCloseFailsTheFutureAndSkipsNoOther() {
    var failure = new IllegalStateException();
    Owner failing =
        () -> {
          throw failure;
        };

    CompletableFuture<Owner> all =
        Handoff.thenAll(
            List.of(completedFuture(owner("first")), completedFuture(failing)),
            Runnable::run,
            it -> owner("result"));

    assertThat(Jdk.exceptionNow(all)).isSameAs(failure);
    journal.assertIs("first", "result");
  }

  @Test
  void theStepGetsTheOwnersInTheOrderOfTheirStages() {
    var first = new CompletableFuture<Strong<String>>();
    Strong<String> second = Strong.of("b", journal::add);
    CompletableFuture<String> joined =
        Handoff.thenAll(
            List.of(first, completedFuture(second)),
            executor,
            it -> it.get(0).get() + it.get(1).get());
    assertThat(second.isOpen()).as("taken over").isFalse();

    first.complete(Strong.of("a", journal::add));
    executor.runAll();

    assertThat(joined).isCompletedWithValue("ab");
    journal.assertIs("b", "a");
    assertThat(Handoff.thenAll(List.<CompletableFuture<Owner>>of(), Runnable::run, List::size))
        .isCompletedWithValue(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"succeed", "fail", "cancel"})
  @LeakCheck.Off // Too many handles.
  void aChainMayBeAnyLength(String end) {
    var probe = new Probe();
    var head = new CompletableFuture<Strong<Probe>>();
    Threads.onSmallStack(() -> {
      CompletableFuture<Strong<Probe>> tail = head;
      for (int i = 0; i < 20_000; i++) {
        tail = Handoff.then(tail, Runnable::run, Strong::retain);
      }
      if (end.equals("cancel")) {
        tail.cancel(false);
      }
      if (end.equals("fail")) {
        head.completeExceptionally(new IOException());
        probe.close();
      } else {
        head.complete(Strong.of(probe));
      }
      assertThat(tail).isDone();
      Handoff.abandon(tail);
    });
    probe.assertClosedOnce();
  }

  @Test
  void operationsMayNestToAnyDepth() {
    var head = new CompletableFuture<String>();
    var closes = new AtomicInteger();
    CompletableFuture<String> tail = head;
    for (int i = 0; i < 10_000; i++) {
      CompletableFuture<String> inner = tail;
      tail = Handoff.during((Owner) closes::incrementAndGet, it -> inner);
    }

    Threads.onSmallStack(() -> head.complete("done"));

    assertThat(tail).isCompletedWithValue("done");
    assertThat(closes).hasValue(10_000);
  }

  @Test
  void aStepDeepInAChainMayWaitForAnotherChain() {
    var head = new CompletableFuture<Owner>();
    CompletableFuture<Owner> tail = head;
    for (int i = 0; i < 40; i++) {
      tail =
          Handoff.then(
              tail,
              Runnable::run,
              it ->
                  Jdk.resultNow(
                      Handoff.then(completedFuture(owner("")), Runnable::run, x -> owner(""))));
    }

    head.complete(owner(""));

    assertThat(tail).isCompleted();
  }

  @Test
  void duringKeepsItsOwnerThroughACancelAndClosesALateResult() {
    var operation = new CompletableFuture<Owner>();

    Handoff.during(owner("buffer"), it -> operation).cancel(true);

    journal.assertIs();
    assertThat(operation.complete(owner("late"))).isTrue();
    journal.assertIs("buffer", "late");
  }

  @Test
  void aStartThatFailsFailsTheFuture() {
    CompletableFuture<Object> future = Handoff.during(owner("buffer"), it -> null);

    assertThat(Jdk.exceptionNow(future)).hasMessage("start returned null");
    journal.assertIs("buffer");
  }

  @Test
  void aResultThatComesAfterATimeOutOrAnInterruptIsClosed() {
    var timed = new CompletableFuture<Owner>();
    var interrupted = new CompletableFuture<Owner>();

    assertThatThrownBy(() -> Handoff.await(timed, Duration.ZERO))
        .isInstanceOf(TimeoutException.class);
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> Handoff.await(interrupted, Duration.ofDays(1)))
        .isInstanceOf(InterruptedException.class);

    assertThat(timed.complete(owner("timed"))).isTrue();
    assertThat(interrupted.complete(owner("interrupted"))).isTrue();
    journal.assertIs("timed", "interrupted");
  }

  @Test
  void abandonLeavesAloneWhatIsNoOwnerAndLogsAFailedClose() {
    var failure = new IllegalStateException();
    try (var logged = new Logged()) {
      Handoff.abandon(completedFuture(journal.resource("borrowed")));
      Handoff.abandon(completedFuture((Owner) journal.failing("owner", failure)::close));

      assertThat(logged.failures()).containsExactly(failure);
    }
    journal.assertIs("owner");
  }

  @Test
  void misuseStillClosesWhatWasGiven() {
    assertThatNullPointerException().isThrownBy(() -> Handoff.lend(null, owner("a"), it -> ""));
    assertThatNullPointerException().isThrownBy(() -> Handoff.during(owner("b"), null));
    assertThatNullPointerException()
        .isThrownBy(() -> Handoff.then(completedFuture(owner("c")), executor, null));
    assertThatNullPointerException()
        .isThrownBy(() ->
            Handoff.thenAll(Arrays.asList(null, completedFuture(owner("d"))), executor, it -> ""));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Handoff.lend(executor, Confined.of(owner("e")), it -> ""));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Handoff.during(Confined.of(owner("f")), it -> completedFuture("")));
    CompletableFuture<String> confined =
        Handoff.then(completedFuture(Confined.of(owner("g"))), executor, it -> "");
    CompletableFuture<String> empty =
        Handoff.then(CompletableFuture.<Owner>completedFuture(null), executor, it -> "");

    journal.assertIs("a", "b", "c", "d", "e", "f", "g");
    assertThat(Jdk.exceptionNow(confined)).isInstanceOf(IllegalArgumentException.class);
    assertThat(Jdk.exceptionNow(empty)).hasMessage("A stage returned null");
  }

  @Test
  @LeakCheck.Off
  void reportsFollowHandlesThroughAChain() throws Exception {
    try (var pool = Threads.Pool.single()) {
      pool.service().submit(() -> {}).get();
      try (LeakTracker here = LeakTracker.startHere()) {
        var first = new CompletableFuture<Strong<Probe>>();
        var second = new CompletableFuture<Strong<Probe>>();
        CompletableFuture<Strong<Probe>> leaky =
            Handoff.thenAll(List.of(first, second), pool, it -> it.get(0).retain());
        Strong<Probe> input = Strong.of(new Probe());
        pool.service().submit(() -> first.complete(input)).get();

        try (Strong<?> request = Strong.of(leaky, it -> {})) {
          assertThat(here.report().leaks())
              .singleElement()
              .satisfies(leak -> assertThat(leak.held()).hasSize(1));
        }
        second.complete(Strong.of(new Probe()));
        Threads.join(leaky);
        assertThat(here.report().leaks()).singleElement().asString().contains("Strong.retain");
      }
    }
  }

  @Test
  void aGatheringThatFailsOrIsCompletedFromOutsideCancelsItsOtherStages() {
    for (boolean fromOutside : new boolean[] {false, true}) {
      var idle = new ManualExecutor();
      var resource = new Probe();
      var waiting = Handoff.submit(idle, Strong.of(resource), unused -> Scope.open());
      var foreign = new CompletableFuture<Scope>();
      var both = Handoff.thenAll(List.of(waiting, foreign), idle, List::size);

      (fromOutside ? both : foreign).completeExceptionally(new IOException());

      assertThat(waiting).isCancelled();
      assertThat(both.cancel(false)).isFalse();
      resource.assertClosedOnce();
    }
  }

  @Test
  void aStartThatIsInterruptedLeavesTheCallerInterrupted() {
    var future =
        Handoff.during(
            Scope.open(),
            unused -> {
              throw new InterruptedException();
            });

    assertThat(Thread.interrupted()).isTrue();
    assertThat(future).isCompletedExceptionally();
  }

  @Test
  void aCallbackDeepInOthersCanAwaitAStageThatItStarts() {
    var outcome =
        new FutureTask<>(() ->
            Handoff.await(
                Handoff.then(
                    CompletableFuture.completedFuture(Scope.open()), Runnable::run, unused -> 1),
                Duration.ZERO));

    Threads.deepInCallbacks(outcome);

    assertThat(Threads.join(outcome)).isOne();
  }
}
