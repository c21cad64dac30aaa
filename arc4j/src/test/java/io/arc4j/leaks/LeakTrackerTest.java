package io.arc4j.leaks;

import static io.arc4j.Threads.isCollected;
import static io.arc4j.Threads.onAnotherThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.Action;
import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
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
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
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
    return leak.stack().getFirst().getMethodName();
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
  void everyKindIsFollowedAndNamedByTheCallThatGaveIt() throws Exception {
    MemorySegment exported;
    try (Scope scope = Scope.open();
        Strong<Block> block = OffHeap.unlimited().allocate(8);
        Strong<Probe> probe = Strong.of(new Probe());
        var _ = probe.weak();
        var _ = probe.unowned();
        var _ = probe.confine();
        var _ = probe.as(AutoCloseable.class);
        var _ = View.confined(block);
        var _ = NativeStack.open();
        var _ = new AtomicStrong<>(probe.retain());
        var _ = new AtomicWeak<>(probe);
        var _ = Strong.immortal("not an owner")) {
      scope.own(probe.retain());
      exported = NativeRef.exportData(block);

      List<Leak> leaks = tracker.report().leaks();

      assertThat(leaks)
          .extracting(leak -> leak.handle().replaceAll("<.*", " ") + leak.via())
          .containsExactly(
              "Strong OffHeap.allocate",
              "Strong Strong.of",
              "Weak Strong.weak",
              "Unowned Strong.unowned",
              "Confined Strong.confine",
              "AutoCloseable Strong.as",
              "Strong View.confined",
              "Strong NativeStack.open",
              "Strong new AtomicStrong",
              "Weak new AtomicWeak",
              "Strong Scope.own",
              "Strong NativeRef.exportData");
      assertThat(leaks)
          .extracting(LeakTrackerTest::site)
          .containsOnly("everyKindIsFollowedAndNamedByTheCallThatGaveIt");
      assertThat(tracker.report().cycles()).isEmpty();
      assertThat(tracker.report().blindSpots()).isEmpty();
    }
    NativeRef.release(exported);
    assertThat(tracker.report().leaks()).isEmpty();
  }

  @Test
  void equalStacksAreGroupedLargestFirstWithTheirThreads() {
    Strong<Probe> single = Strong.of(new Probe());
    for (String name : List.of("a", "b", "a")) {
      Threads.run(Thread.ofPlatform().name(name), single::retain);
    }

    assertThat(tracker.report().leaks()).extracting(Leak::count).containsExactly(3, 1);
    assertThat(tracker.report().leaks().getFirst().threads()).containsExactly("a", "b");
  }

  record Holder(Object held) {}

  private static Strong<Holder> holding(Object held) {
    return Strong.of(new Holder(held), _ -> {});
  }

  @Test
  void whatOnlyALeakedOwnerHoldsIsShownUnderIt() {
    try (Strong<Probe> deep = Strong.of(new Probe());
        Strong<Holder> parent = holding(List.of(holding(retainAndForget(deep)), deep.weak()))) {
      var _ = parent.project(Holder::held);
    }

    LeakReport report = tracker.report();

    assertThat(report.leaks()).extracting(Leak::via).containsExactly("Strong.project");
    assertThat(report.leaks().getFirst().held())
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
        Strong<Probe> _ = Strong.of(new Probe());
        Confined<Probe> _ = database.confine();
        Strong<Probe> snapshot = database.child(_ -> new Probe());
        Strong<Probe> _ = snapshot.child(_ -> new Probe())) {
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
        Weak<Probe> _ = first.weak()) {
      tracker.close();
      try (Unowned<Probe> _ = first.unowned()) {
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
        var pool = Executors.newSingleThreadExecutor()) {
      pool.submit(() -> {}).get();
      try (LeakTracker here = LeakTracker.startHere();
          Scope scope = Scope.open()) {
        try (LeakTracker inner = LeakTracker.startHere()) {
          var _ = shared.retain();
          assertThat(inner.report().leaks()).hasSize(1);
        }
        onAnotherThread(shared::weak);
        scope.fork(shared::unowned).get();
        Handoff.submit(pool, shared.retain(), _ -> shared.project(Probe::use)).get();
        pool.submit(shared::retain).get();

        assertThat(here.report().leaks())
            .extracting(Leak::via)
            .containsExactly("Strong.weak", "Strong.unowned", "Strong.project");
      }
    }
  }

  @Test
  void aThreadIsBackOnItsOwnAccountAfterRunningAHandoff() {
    try (LeakTracker here = LeakTracker.startHere()) {
      Handoff.submit(Runnable::run, Strong.of(new Probe()), _ -> 1).join();

      try (Strong<Probe> _ = Strong.of(new Probe())) {
        assertThat(here.report().leaks()).hasSize(1);
      }
    }
  }

  @Test
  void aPoolsOwnWorkerIsOnNobodysAccount() throws Exception {
    try (LeakTracker here = LeakTracker.startHere();
        var pool = new ForkJoinPool(1)) {
      var leaked = new CompletableFuture<Strong<Probe>>();
      pool.execute(() -> leaked.complete(Strong.of(new Probe())));

      assertThat(leaked.get().isOpen()).isTrue();
      assertThat(here.report().isEmpty()).isTrue();
    }
  }

  @Test
  void trackersThatOverlapGiveTheThreadBackToTheOuterOne() {
    try (LeakTracker outer = LeakTracker.startHere()) {
      try (LeakTracker first = LeakTracker.startHere();
          LeakTracker _ = LeakTracker.startHere()) {
        first.close();
      }
      Strong.of(new Probe());
      assertThat(outer.report().leaks()).hasSize(1);
    }
  }

  @Test
  void anyShapeOfOwnerNamesItsObject() throws Exception {
    try (Strong<Block> block = OffHeap.unlimited().allocate(8);
        Strong<InputStream> stream = Strong.of(InputStream.nullInputStream());
        View view = View.confined(block);
        AutoCloseable proxy = stream.as(AutoCloseable.class);
        InputStream wrapper = stream.as(InputStream.class);
        Confined<InputStream> confined = stream.confine();
        Unowned<InputStream> unowned = stream.unowned()) {
      assertThat(tracker.holdersOf(view).leaks()).hasSize(2);
      for (Object owner : List.of(proxy, wrapper, confined, unowned)) {
        assertThat(tracker.holdersOf(owner).leaks()).hasSize(4);
      }
    }
  }

  @Test
  void aStackThatGrowsTakesNoHandle() {
    try (NativeStack stack = NativeStack.open();
        LeakTracker later = LeakTracker.start();
        Arena frame = stack.push()) {
      assertThat(frame.allocate(100_000).byteSize()).isEqualTo(100_000);
      assertThat(later.report().isEmpty()).isTrue();
    }
  }

  private static void closeInX(AutoCloseable handle) throws Exception {
    handle.close();
  }

  @Test
  void aUseAfterCloseShowsTheFirstCloseToo() throws Exception {
    try (Strong<Block> block = OffHeap.unlimited().allocate(8);
        Strong<InputStream> stream = Strong.of(InputStream.nullInputStream())) {
      assertShowsClose(block.retain(), Strong::get);
      assertShowsClose(block.weak(), Weak::load);
      assertShowsClose(block.unowned(), Unowned::load);
      assertShowsClose(block.confine(), Confined::retain);
      assertShowsClose(View.confined(block), View::segment);
      assertShowsClose(stream.as(InputStream.class), InputStream::read);

      new AtomicStrong<>(block).close();
      assertThatThrownBy(block::get)
          .cause()
          .hasMessageStartingWith("by new AtomicStrong on thread");
    }
  }

  private static <H extends AutoCloseable> void assertShowsClose(H handle, Action<H, Exception> use)
      throws Exception {
    closeInX(handle);
    handle.close();

    Throwable thrown = catchThrowable(() -> use.run(handle));

    assertThat(thrown.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().contains("assertShowsClose"));
    assertThat(thrown.getCause().getStackTrace()[0].getMethodName()).isEqualTo("closeInX");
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
    Threads.run(Thread.ofPlatform().name("a\n\033[2J"), () -> Strong.of(new Probe()));

    assertThat(tracker.report().toString()).contains("on \"a\\u000a\\u001b[2J\"");
  }
}
