package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport.Leak;
import io.arc4j.leaks.LeakTracker;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runaway recursions, as a program has them. The tests in {@code faults} try every depth. */
@LeakCheck.Off
@SuppressWarnings("InfiniteRecursion")
class OverflowingStackTest {
  private final Probe probe = new Probe();

  private static void overflows(Callable<?> recursion) {
    Threads.onSmallStack(
        () -> assertThatThrownBy(recursion::call).isInstanceOf(StackOverflowError.class));
  }

  private static Object use(Strong<Probe> handle) {
    return handle.use(unused -> use(handle));
  }

  private static Object run(Strong<Probe> handle) {
    handle.run(unused -> run(handle));
    return handle;
  }

  private static Object project(Strong<Probe> handle) {
    return handle.project(unused -> project(handle));
  }

  @RepeatedTest(30) // So that the later ones are compiled.
  void aRecursionThroughABorrowKeepsNoCount() {
    try (Strong<Probe> handle = Strong.of(probe)) {
      overflows(() -> use(handle));
      overflows(() -> run(handle));
      overflows(() -> project(handle));

      assertThat(handle.counts().strong()).isOne();
    }
    probe.assertClosedOnce();
  }

  /** The handlers have never run, so each frame is deoptimised, and grows, as it is unwound. */
  @Test
  @Tag("large")
  void aRecursionThroughCompiledBorrowsKeepsNoCount() throws Exception {
    assertThat(ChildProcess.java(List.of("-Xbatch"), getClass())).isEqualTo("1");
  }

  public static void main(String[] args) {
    Strong<Probe> handle = Strong.of(new Probe());
    for (int i = 0; i < 100_000; i++) {
      useNested(handle, 3);
    }
    overflows(() -> useNested(handle, Integer.MAX_VALUE));
    System.out.print(handle.counts().strong());
  }

  private static Object useNested(Strong<Probe> handle, int depth) {
    return depth == 0 ? handle : handle.use(unused -> useNested(handle, depth - 1));
  }

  @Test
  void aCleanUpThatHadNoStackIsReported() {
    try (LeakTracker tracker = LeakTracker.startHere()) {
      Strong<Probe> handle = Strong.of(probe, unused -> endless());
      overflows(() -> closeAsDeepAsPossible(handle));

      assertThat(tracker.report().leaks())
          .extracting(Leak::handle)
          .containsExactly("UnfinishedCleanUp<io.arc4j.Probe>");
    }
  }

  @Test
  void aDeinitThatOverflowsByItselfSkipsNothingElse() {
    Scope scope = Scope.open();
    scope.own(probe);
    scope.own(OverflowingStackTest::endless);

    assertThatThrownBy(scope::close).isInstanceOf(StackOverflowError.class);

    probe.assertClosedOnce();
  }

  private static Object closeAsDeepAsPossible(Strong<?> handle) {
    try (handle) {
      return closeAsDeepAsPossible(handle);
    }
  }

  private static void endless() {
    endless();
  }
}
