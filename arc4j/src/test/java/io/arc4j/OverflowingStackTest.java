package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.RepeatedTest;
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
  void aRecursionThroughABorrowLeavesTheValueAlive() {
    try (Strong<Probe> handle = Strong.of(probe)) {
      overflows(() -> use(handle));
      overflows(() -> run(handle));
      overflows(() -> project(handle));

      assertThat(handle.counts().strong()).isPositive();
      assertThat(handle.<Probe, RuntimeException>use(value -> value)).isSameAs(probe);
      probe.assertOpen();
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

  private static void endless() {
    endless();
  }
}
