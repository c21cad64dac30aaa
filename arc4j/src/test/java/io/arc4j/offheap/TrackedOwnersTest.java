package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.Action;
import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
import io.arc4j.Confined;
import io.arc4j.Probe;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import io.arc4j.Unowned;
import io.arc4j.Weak;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport;
import io.arc4j.leaks.LeakReport.Leak;
import io.arc4j.leaks.LeakTracker;
import java.io.InputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.zip.CRC32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Leak tracking of every kind of owner, the off-heap ones among them. */
@LeakCheck.Off
class TrackedOwnersTest {
  private final LeakTracker tracker = LeakTracker.start();

  @AfterEach
  void stop() {
    tracker.close();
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
          .extracting(leak -> leak.handle().replaceAll("<.*", "") + " " + leak.via())
          .containsExactly(
              "Strong OffHeap.allocate",
              "Strong Strong.of",
              "Weak Strong.weak",
              "Unowned Strong.unowned",
              "Confined Strong.confine",
              "AutoCloseable Strong.as",
              "Strong View.confined",
              "NativeStack NativeStack.open",
              "Strong new AtomicStrong",
              "Weak new AtomicWeak",
              "Strong Scope.own",
              "Strong NativeRef.exportData");
      assertThat(leaks)
          .extracting(leak -> leak.stack().getFirst().getMethodName())
          .containsOnly("everyKindIsFollowedAndNamedByTheCallThatGaveIt");
      assertThat(tracker.report().cycles()).isEmpty();
      assertThat(tracker.report().blindSpots()).isEmpty();
    }
    NativeRef.release(exported);
    assertThat(tracker.report().leaks()).isEmpty();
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

  private static void closeInX(AutoCloseable handle) throws Exception {
    handle.close();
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
  void anExportShowsOnlyTheHandleThatCHolds() {
    try (LeakTracker tracker = LeakTracker.start()) {
      MemorySegment pointer;
      try (Strong<String> handler = Strong.of("handler", _ -> {})) {
        pointer = NativeRef.export(handler);
      }
      LeakReport report = tracker.report();
      NativeRef.release(pointer);

      assertThat(report.toString())
          .startsWith("1 open handle:\n1 x Strong<java.lang.String> from NativeRef.export");
    }
  }

  @Test
  void trackingDoesNotKeepAChecksumFromAnUncheckedView() {
    var checksum = new CRC32();
    try (Strong<Block> block = OffHeap.unlimited().allocate(4);
        View view = View.unchecked(block)) {
      checksum.update(view.segment().asByteBuffer());
    }

    assertThat(checksum.getValue()).isEqualTo(0x2144DF1CL);
  }

  @Test
  void aLongLivedScopeForgetsViewsThatHaveBeenClosed() {
    try (Scope scope = Scope.open()) {
      Strong<Block> block = scope.own(OffHeap.unlimited().allocate(4));
      var first = new WeakReference<>(scope.own(View.confined(block)));
      first.get().close();
      for (int i = 0; i < 100; i++) {
        scope.own(View.confined(block)).close();
      }

      assertThat(Threads.isCollected(first)).isTrue();
    }
  }
}
