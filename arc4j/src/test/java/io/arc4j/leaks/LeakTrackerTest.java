package io.arc4j.leaks;

import static io.arc4j.Threads.isCollected;
import static io.arc4j.Threads.onAnotherThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.AtomicStrong;
import io.arc4j.Confined;
import io.arc4j.Handoff;
import io.arc4j.Probe;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Unowned;
import io.arc4j.Weak;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport.Leak;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

@LeakCheck.Off
class LeakTrackerTest {
  private final LeakTracker tracker = LeakTracker.start();

  @AfterEach
  void stop() {
    tracker.close();
  }

  private static String site(Leak leak) {
    return leak.stack().get(0).getMethodName();
  }

  private static <T> Strong<T> retainAndForget(Strong<T> handle) {
    return handle.retain();
  }

  @Test
  void theOneWhoForgotIsNamedAmongTenThousandWhoDidNot() {
    Strong<Probe> forgotten;
    try (Strong<Probe> made = Strong.of(new Probe())) {
      forgotten = retainAndForget(made);
      for (int i = 0; i < 10_000; i++) {
        made.retain().close();
      }
    }

    LeakReport report = tracker.report();
    forgotten.close();

    assertThat(report.leaks())
        .singleElement()
        .extracting(LeakTrackerTest::site)
        .isEqualTo("retainAndForget");
    assertThat(report.toString())
        .startsWith(
            "1 open handle:\n1 x Strong<io.arc4j.Probe> from Strong.retain, on \""
                + Thread.currentThread().getName()
                + "\"\n    at io.arc4j.leaks.LeakTrackerTest.retainAndForget(");
    assertThat(report.isEmpty()).isFalse();
    assertThat(tracker.report().isEmpty()).isTrue();
    assertThat(tracker.report()).hasToString("No open handles.");
  }

  @Test
  void equalStacksAreGroupedLargestFirstWithTheirThreads() {
    Strong<Probe> single = Strong.of(new Probe());
    for (String name : List.of("a", "b", "a")) {
      Threads.run(Threads.named(name, Thread::new), single::retain);
    }

    assertThat(tracker.report().leaks()).extracting(Leak::count).containsExactly(3, 1);
    assertThat(tracker.report().leaks().get(0).threads()).containsExactly("a", "b");
  }

  record Holder(Object held) {}

  private static Strong<Holder> holding(Object held) {
    return Strong.of(new Holder(held), unused -> {});
  }

  @Test
  void whatOnlyALeakedOwnerHoldsIsShownUnderIt() {
    try (Strong<Probe> deep = Strong.of(new Probe());
        Strong<Holder> parent = holding(List.of(holding(retainAndForget(deep)), deep.weak()))) {
      var unused = parent.project(Holder::held);
    }

    LeakReport report = tracker.report();

    assertThat(report.leaks()).extracting(Leak::via).containsExactly("Strong.project");
    assertThat(report.leaks().get(0).held())
        .extracting(Leak::via)
        .containsExactlyInAnyOrder("Strong.of", "Strong.weak", "Strong.retain");
    assertThat(report.toString())
        .contains("4 open handles", "\n  holding 1 x Weak<io.arc4j.Probe>");
  }

  @Test
  void itTellsWhoStillHoldsOneObject() {
    var value = new Probe();
    try (Strong<Probe> database = Strong.of(value);
        Weak<Probe> watch = database.weak();
        Strong<Probe> unused = Strong.of(new Probe());
        Confined<Probe> unused2 = database.confine();
        Strong<Probe> snapshot = database.child(unused3 -> new Probe());
        Strong<Probe> unused3 = snapshot.child(unused4 -> new Probe())) {
      database.close();
      snapshot.close();

      for (Object asked : List.of(value, database, watch)) {
        assertThat(tracker.holdersOf(asked).leaks())
            .extracting(Leak::via)
            .containsExactly("Strong.confine", "Strong.child");
      }
      assertThat(tracker.holdersOf(snapshot).leaks()).hasSize(1);
      assertThat(tracker.holdersOf("a stranger").isEmpty()).isTrue();
    }
  }

  @Test
  void trackersNestAndOverlap() {
    try (Strong<Probe> first = Strong.of(new Probe());
        LeakTracker later = LeakTracker.start();
        Weak<Probe> unused = first.weak()) {
      tracker.close();
      try (Unowned<Probe> unused2 = first.unowned()) {
        assertThat(tracker.report().leaks())
            .extracting(Leak::via)
            .containsExactly("Strong.of", "Strong.weak");
        assertThat(later.report().leaks())
            .extracting(Leak::via)
            .containsExactly("Strong.weak", "Strong.unowned");
      }
    }
    assertThat(tracker.report().isEmpty()).isTrue();
  }

  @Test
  void startHereFollowsThisThreadsWorkAndNoOther() throws Exception {
    try (Strong<Probe> shared = Strong.of(new Probe());
        var pool = Threads.Pool.single()) {
      pool.service().submit(() -> {}).get();
      try (LeakTracker here = LeakTracker.startHere();
          Scope scope = Scope.open()) {
        try (LeakTracker inner = LeakTracker.startHere()) {
          var unused = shared.retain();
          assertThat(inner.report().leaks()).hasSize(1);
        }
        onAnotherThread(shared::weak);
        scope.fork(shared::unowned).get();
        Handoff.submit(pool, shared.retain(), unused -> shared.project(Probe::use)).get();
        pool.service().submit(shared::retain).get();

        assertThat(here.report().leaks())
            .extracting(Leak::via)
            .containsExactly("Strong.weak", "Strong.unowned", "Strong.project");
      }
    }
  }

  @Test
  void aThreadIsBackOnItsOwnAccountAfterRunningAHandoff() {
    try (LeakTracker here = LeakTracker.startHere()) {
      Handoff.submit(Runnable::run, Strong.of(new Probe()), unused -> 1).join();

      try (Strong<Probe> unused = Strong.of(new Probe())) {
        assertThat(here.report().leaks()).hasSize(1);
      }
    }
  }

  @Test
  void theWorkersOfAPoolThatThisThreadStartedAreOnItsAccount() throws Exception {
    try (LeakTracker here = LeakTracker.startHere();
        var pool = new Threads.Pool(new ForkJoinPool(1))) {
      var leaked = new CompletableFuture<Strong<Probe>>();
      pool.execute(() -> leaked.complete(Strong.of(new Probe())));

      assertThat(leaked.get().isOpen()).isTrue();
      assertThat(here.report().leaks()).hasSize(1);
    }
  }

  private static void leakIn(ForkJoinPool pool) {
    var leak = new FutureTask<>(() -> Strong.of(new Probe())); // Its get() runs no task itself.
    pool.execute(leak);
    assertThat(Threads.join(leak).isOpen()).isTrue();
  }

  @Test
  void theCommonPoolIsOnAnAccountOnlyIfThereIsNoOther() {
    try (LeakTracker here = LeakTracker.startHere()) {
      leakIn(ForkJoinPool.commonPool());
      assertThat(here.report().leaks()).hasSize(1);
    }
    try (LeakTracker unrelated = Threads.join(Threads.start(LeakTracker::startHere));
        LeakTracker here = LeakTracker.startHere()) {
      leakIn(ForkJoinPool.commonPool());
      assertThat(here.report().isEmpty()).isTrue();
      assertThat(unrelated.report().isEmpty()).isTrue();
    }
  }

  @Test
  void aStrangersTaskOnTheCommonPoolIsOnNobodysAccount() {
    try (var stranger = Threads.Pool.single()) {
      stranger.execute(() -> {});
      try (LeakTracker here = LeakTracker.startHere()) {
        var done = new CompletableFuture<Strong<Probe>>();
        stranger.execute(() -> {
          var unused =
              Handoff.submit(
                  ForkJoinPool.commonPool(),
                  Strong.immortal(""),
                  it -> done.complete(Strong.of(new Probe())));
        });
        Threads.join(done);
        assertThat(here.report().isEmpty()).isTrue();
      }
    }
  }

  @Test
  void aWorkerThatATaskMakesItsOwnPoolStartIsOnNobodysAccount() {
    var pool = new ForkJoinPool(2);
    try (var closing = new Threads.Pool(pool)) {
      var report = new CompletableFuture<LeakReport>();
      pool.execute(() -> {
        try (LeakTracker here = LeakTracker.startHere()) {
          leakIn(pool);
          report.complete(here.report());
        }
      });
      assertThat(Threads.join(report).isEmpty()).isTrue();
    }
  }

  @Test
  void trackersThatOverlapGiveTheThreadBackToTheOuterOne() {
    try (LeakTracker outer = LeakTracker.startHere()) {
      try (LeakTracker first = LeakTracker.startHere();
          LeakTracker unused = LeakTracker.startHere()) {
        first.close();
      }
      Strong.of(new Probe());
      assertThat(outer.report().leaks()).hasSize(1);
    }
  }

  @Test
  void aClosedHandleAndAReportKeepNoValue() {
    Strong<Probe> handle = Strong.of(new Probe());
    var value = new WeakReference<>(handle.get());
    LeakReport report = tracker.report();
    handle.close();

    assertThat(isCollected(value)).isTrue();
    assertThat(report.isEmpty() || handle.isOpen()).isFalse();
  }

  @Test
  void aThreadsNameStaysText() {
    Threads.run(Threads.named("a\n\033[2J", Thread::new), () -> Strong.of(new Probe()));

    assertThat(tracker.report().toString()).contains("on \"a\\u000a\\u001b[2J\"");
  }

  @Test
  void anOwnerThatIsOlderThanTheTrackerStillNamesItsValue() throws Exception {
    tracker.close(); // Or the owners would have records, which also lead to the value.
    try (Scope older = Scope.open()) {
      Strong<Probe> first = older.own(Strong.of(new Probe()));
      List<Object> owners =
          List.of(
              first,
              older.own(first.weak()),
              older.own(first.unowned()),
              older.own(first.confine()),
              older.own(first.as(AutoCloseable.class)),
              older.own(new AtomicStrong<>(first.retain())));
      try (LeakTracker late = LeakTracker.startHere();
          Strong<Probe> holder = first.retain()) {
        for (Object owner : owners) {
          assertThat(late.holdersOf(owner).leaks())
              .as(owner.getClass().getName())
              .extracting(LeakReport.Leak::via)
              .containsExactly("Strong.retain");
        }
      }
    }
  }
}
