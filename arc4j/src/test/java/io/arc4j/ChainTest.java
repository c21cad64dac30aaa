package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.RefCounts.State;
import io.arc4j.junit.LeakCheck;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Long chains: through each of the library's holders, and of projections. */
@LeakCheck.Off // Too many handles.
class ChainTest {
  private static final int LENGTH = 10_000;

  private final Probe probe = new Probe();

  @SuppressWarnings("FutureReturnValueIgnored") // The scope closes an unfetched result.
  static Stream<Named<UnaryOperator<Strong<?>>>> links() {
    return Stream.of(
        Named.of("a handle", Strong::of),
        Named.of(
            "a child on a direct executor",
            next -> {
              try (next) {
                return next.child(it -> new Probe()).deinitOn(Runnable::run);
              }
            }),
        Named.of(
            "a queue",
            next -> {
              var queue = new OwningQueue<Owner>(1);
              queue.offer(next);
              return Strong.of(queue);
            }),
        Named.of("a variable", next -> Strong.of(new AtomicStrong<>(next))),
        Named.of(
            "a variable in a built value",
            next -> Strong.build(scope -> scope.own(new AtomicStrong<>(next)))),
        Named.of(
            "a variable as a child",
            next -> Strong.immortal("").child(it -> new AtomicStrong<>(next))),
        Named.of("a variable from cyclic", next -> Strong.cyclic(self -> new AtomicStrong<>(next))),
        Named.of(
            "a confined handle",
            next -> {
              try (Confined<?> confined = Confined.of(next)) {
                return Strong.of(confined.retain());
              }
            }),
        Named.of(
            "a scope that a fork returned",
            next -> {
              Scope inner = Scope.open();
              inner.own(next);
              Scope outer = Scope.open();
              outer.fork(() -> inner);
              return Strong.of(outer);
            }));
  }

  @ParameterizedTest
  @MethodSource("links")
  void aChainOfAnyLengthIsReleasedOnASmallStack(UnaryOperator<Strong<?>> link) {
    Threads.onSmallStack(() -> {
      Strong<?> head = Strong.of(probe);
      for (int i = 0; i < LENGTH; i++) {
        head = link.apply(head);
      }
      probe.assertOpen();
      head.close();
    });
    probe.assertClosedOnce();
  }

  @Test
  void aProjectionThatIsWatchedOrHeldLivesAsLongAsItsOwnProjections() {
    Strong<Probe> head = Strong.of(probe);
    List<Weak<Probe>> watched = new ArrayList<>();
    List<Unowned<Probe>> held = new ArrayList<>();
    for (int i = 0; i < 1000; i++) {
      try (Strong<Probe> previous = head) {
        head = previous.project(Probe::use);
        if (i % 10 == 0) {
          watched.add(previous.weak());
        } else if (i % 10 == 5) {
          held.add(previous.unowned());
        }
      }
    }

    assertThat(watched).allMatch(weak -> weak.counts().state() == State.LIVE);
    assertThat(held).allMatch(unowned -> unowned.counts().strong() == 1);
    probe.assertOpen();
    head.close();
    probe.assertClosedOnce();
    assertThat(watched).allMatch(weak -> weak.counts().state() == State.FREED);
  }

  @Test
  void aChildWithADeinitIsNeverUnlinked() {
    var journal = new Journal();
    Strong<?> head = Strong.of(journal.resource("root"));
    for (int i = 0; i < 100; i++) {
      try (Strong<?> previous = head) {
        head =
            i == 50 ? previous.child(it -> journal.resource("child")) : previous.project(it -> it);
      }
    }

    journal.assertIs();
    head.close();
    journal.assertIs("child", "root");
  }

  @Test
  void threadsThatShortenOneChainCloseItsRootOnce() {
    try (var latest = new AtomicStrong<>(Strong.of(probe))) {
      var go = new CountDownLatch(1);
      var workers =
          Stream.generate(() ->
                  Threads.start(() -> {
                    Threads.await(go);
                    for (int i = 0; i < 100_000; i++) {
                      try (Strong<Probe> current = latest.load()) {
                        latest.store(current.project(Probe::use));
                      }
                    }
                    return null;
                  }))
              .limit(3)
              .toList();
      go.countDown();
      workers.forEach(Threads::join);
      probe.assertOpen();
    }
    probe.assertClosedOnce();
  }
}
