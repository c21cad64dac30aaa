package io.arc4j;

import static io.arc4j.Threads.await;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A fork's cancellation must not reach the clean-up that it runs on its way out. */
@SuppressWarnings({"FutureReturnValueIgnored", "ThreadPriorityCheck"})
class CancelledForkTest {
  private final AtomicInteger flushed = new AtomicInteger();

  /** Each makes an owner whose clean-up is the given one. */
  static Stream<Named<Function<AutoCloseable, AutoCloseable>>> routes() {
    return Stream.of(
        Named.of("a deinit", Strong::of),
        Named.of("a free", step -> Strong.of(step, unused -> {}, AutoCloseable::close)),
        Named.of("a confined value", Confined::of),
        Named.of("a part of a built value", step -> Strong.build(scope -> scope.own(step))),
        Named.of(
            "a scope's resource",
            step -> {
              Scope scope = Scope.open();
              scope.own(step);
              return scope;
            }));
  }

  /** The flushes go on only once the scope is waiting for them, so a cancel would come first. */
  private void flushFourTimes() {
    Thread closer = Thread.currentThread();
    try (Scope scope = Scope.open()) {
      for (int i = 0; i < 4; i++) {
        scope.fork(() -> {
          while (closer.getState() != Thread.State.WAITING) {
            Thread.yield();
          }
          return Thread.interrupted() ? 0 : flushed.incrementAndGet();
        });
      }
    }
  }

  @ParameterizedTest
  @MethodSource("routes")
  void itsCleanUpMayForkAndWait(Function<AutoCloseable, AutoCloseable> route) throws Exception {
    var started = new CountDownLatch(1);
    try (Scope scope = Scope.open()) {
      scope.fork(() -> {
        try (AutoCloseable owner = route.apply(this::flushFourTimes)) {
          started.countDown();
          await(new CountDownLatch(1));
        }
        return null;
      });
      await(started);
      scope.cancel();
    }
    assertThat(flushed).hasValue(4);
  }

  @Test
  void aForkThatIsCancelledAsItStartsIsInterruptedOnce() {
    var again = new AtomicInteger();
    for (int i = 0; i < 3000; i++) {
      var cancelReturned = new AtomicBoolean();
      try (Scope scope = Scope.open()) {
        scope.fork(() -> {
          while (!Thread.interrupted()) {
            Thread.yield();
          }
          while (!cancelReturned.get()) {
            Thread.yield();
          }
          return Thread.interrupted() ? again.incrementAndGet() : 0;
        });
        scope.cancel();
        cancelReturned.set(true);
      }
    }
    assertThat(again).hasValue(0);
  }

  @Test
  void afterTheDeinitTheCancellationAppliesAgain() {
    Future<?>[] inner = new Future<?>[1];
    try (Scope scope = Scope.open()) {
      scope.cancel();
      scope.fork(() -> {
        try (Scope own = Scope.open();
            Strong<Probe> value = Strong.of(new Probe())) {
          inner[0] = own.fork(() -> new CountDownLatch(1).await(2, TimeUnit.MINUTES));
          await(new CountDownLatch(1));
        }
        return null;
      });
    }
    assertThat(Jdk.exceptionNow(inner[0])).isInstanceOf(InterruptedException.class);
  }

  @Test
  void aCancelReachesAScopeThatIsOlderThanAFork() {
    var never = new CountDownLatch(1);
    try (Scope outer = Scope.open()) {
      Future<Boolean> inner = outer.own(Scope.open()).fork(() -> never.await(2, MINUTES));
      Threads.join(outer.fork(() -> "newer"));

      outer.cancel();

      assertThatThrownBy(inner::get).hasCauseInstanceOf(InterruptedException.class);
    }
  }
}
