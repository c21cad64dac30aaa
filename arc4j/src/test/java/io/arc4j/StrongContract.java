package io.arc4j;

import static io.arc4j.RefCounts.State.DEAD;
import static io.arc4j.RefCounts.State.DEINITED;
import static io.arc4j.RefCounts.State.DEINITING;
import static io.arc4j.RefCounts.State.FREED;
import static io.arc4j.RefCounts.State.LIVE;
import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.onAnotherThread;
import static io.arc4j.Threads.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What every strong handle promises, however its object came about. */
public abstract class StrongContract<T> {

  /** Returns the only handle to a new object, whose deinit calls {@code deinit}. */
  protected abstract Strong<T> create(Deinit<Object> deinit);

  final Probe probe = new Probe();

  private Strong<T> create() {
    return create(unused -> probe.close());
  }

  private Strong<T> failingWith(Throwable failure) {
    return create(unused -> {
      probe.close();
      if (failure instanceof Error error) {
        throw error;
      }
      throw (Exception) failure;
    });
  }

  private static void assertCounts(
      RefCounts actual, RefCounts.State state, long strong, long unowned, long weak) {
    assertThat(actual)
        .isEqualTo(new RefCounts(state, strong, unowned, weak, actual.hasSideTable()));
  }

  @Test
  void closingTwiceLeavesTheOtherOwnerAlone() {
    Strong<T> a = create();
    Strong<T> b = a.retain();
    T value = a.get();

    a.close();
    a.close();
    onAnotherThread(a::close);

    probe.assertOpen();
    assertThat(a.isOpen()).isFalse();
    assertThat(b.get()).isSameAs(value);
    assertCounts(a.counts(), LIVE, 1, 0, 0);
    b.close();
    b.close();
    onAnotherThread(b::close);
    probe.assertClosedOnce();
    assertCounts(b.counts(), DEAD, 0, 0, 0);
  }

  @Test
  void theMakersCloseDoesNothingAfterAnotherThreads() {
    try (Strong<T> keeper = create()) {
      Strong<T> handle = keeper.retain();
      onAnotherThread(handle::close);
      handle.close();
      onAnotherThread(handle::close);

      assertThat(handle.isOpen()).isFalse();
      assertCounts(keeper.counts(), LIVE, 1, 0, 0);
    }
    probe.assertClosedOnce();
  }

  @Test
  void theLastCloseRunsTheDeinitOnItsOwnThread() {
    Strong<T> handle = create();
    Threads.run(
        Jdk.virtualThreads(),
        () -> {
          handle.close();
          probe.assertClosedOnce();
          assertThat(probe.closer()).isSameAs(Thread.currentThread());
        });
    handle.close();
    probe.assertClosedOnce();
  }

  @Test
  void aClosedHandleRefusesEverythingAndNamesTheMend() {
    Strong<T> keeper = create();
    String type = keeper.get().getClass().getName();
    Strong<T> closed = keeper.retain();
    closed.close();
    List<ThrowingCallable> calls =
        List.of(
            closed::get,
            closed::retain,
            closed::move,
            closed::weak,
            closed::unowned,
            closed::confine,
            () -> closed.use(unused -> probe.use()),
            () -> closed.run(unused -> probe.use()),
            () -> closed.offerTo(unused -> probe.use() != null),
            () -> closed.child(unused -> new Probe()),
            () -> closed.child(unused -> "child", unused -> {}),
            () -> closed.project(unused -> "part"),
            () -> closed.as(AutoCloseable.class),
            () -> Strong.of(closed));
    Runnable assertAllRefused =
        () -> {
          RefCounts before = closed.counts();
          for (ThrowingCallable call : calls) {
            assertThatIllegalStateException()
                .isThrownBy(call)
                .withMessageContainingAll("Strong<" + type + ">", "after close()", "retain()");
          }
          assertThat(closed.counts()).isEqualTo(before);
        };

    assertAllRefused.run();
    onAnotherThread(assertAllRefused);
    keeper.close();
    assertAllRefused.run();
    onAnotherThread(assertAllRefused);
    probe.assertClosedOnce();
  }

  @Test
  void nullIsRefusedByNameAndChangesNothing() {
    try (Strong<T> handle = create()) {
      assertThatNullPointerException().isThrownBy(() -> handle.use(null)).withMessage("body");
      assertThatNullPointerException().isThrownBy(() -> handle.run(null)).withMessage("body");
      assertThatNullPointerException().isThrownBy(() -> handle.offerTo(null)).withMessage("sink");
      assertThatNullPointerException().isThrownBy(() -> handle.child(null)).withMessage("open");
      assertThatNullPointerException().isThrownBy(() -> handle.project(null)).withMessage("part");
      assertThatNullPointerException().isThrownBy(() -> handle.as(null)).withMessage("type");
      assertThatNullPointerException()
          .isThrownBy(() -> handle.child(unused -> Integer.parseInt("never opened"), null))
          .withMessage("deinit");

      assertThat(handle.isOpen()).isTrue();
      assertCounts(handle.counts(), LIVE, 1, 0, 0);
    }
  }

  @Test
  void moveKeepsTheCountAndClosesTheSource() {
    Strong<T> source = create();
    Strong<T> first = source.move();
    Strong<T> second = join(start(first::move));
    source.close();
    first.close();

    assertThat(List.of(source, first)).noneMatch(Strong::isOpen);
    assertCounts(second.counts(), LIVE, 1, 0, 0);
    second.close();
    probe.assertClosedOnce();
  }

  @Test
  void offerToGivesTheSinkAnOpenHandle() {
    List<Strong<T>> sink = new ArrayList<>();
    try (Strong<T> handle = create()) {
      handle.offerTo(sink::add);
      assertThat(handle.isOpen()).isFalse();
    }
    probe.assertOpen();
    sink.get(0).close();
    probe.assertClosedOnce();
  }

  @Test
  void offerToClosesWhatAFullQueueWillNotTake() {
    assertThat(create().offerTo(new SynchronousQueue<Strong<T>>()::offer)).isFalse();
    probe.assertClosedOnce();
  }

  @Test
  void offerToClosesWhatTheSinkRefuses() {
    var refusal = new IOException("full");
    var deinitFailure = new IllegalStateException("deinit");
    Strong<T> handle = failingWith(deinitFailure);

    assertThatThrownBy(() ->
            handle.offerTo(unused -> {
              throw refusal;
            }))
        .isSameAs(refusal)
        .hasSuppressedException(deinitFailure);
    probe.assertClosedOnce();
  }

  @Test
  void useKeepsTheValueAliveThoughItsHandleCloses() {
    Strong<T> handle = create();
    T value = handle.get();

    T seen =
        handle.use(borrowed -> {
          onAnotherThread(handle::close);
          probe.assertOpen();
          return borrowed;
        });

    assertThat(seen).isSameAs(value);
    probe.assertClosedOnce();
    assertThat(probe.closer()).isSameAs(Thread.currentThread());
  }

  @Test
  void aUseThatClosesItsHandleAndThrowsStillRunsTheDeinit() {
    Strong<T> handle = create();
    var failure = new IOException();

    assertThatThrownBy(() ->
            handle.use(unused -> {
              handle.close();
              throw failure;
            }))
        .isSameAs(failure);

    probe.assertClosedOnce();
  }

  @Test
  void runKeepsTheValueAliveThoughItsHandleCloses() {
    Strong<T> handle = create();
    handle.run(unused -> {
      handle.close();
      probe.assertOpen();
    });
    probe.assertClosedOnce();
  }

  @Test
  void aBodyThatThrowsGivesBackItsCount() {
    var failure = new IOException("body");
    Use<T, Probe, IOException> body =
        unused -> {
          throw failure;
        };
    try (Strong<T> handle = create()) {
      assertThatThrownBy(() -> handle.use(body)).isSameAs(failure);
      assertThatThrownBy(() -> handle.run(body::apply)).isSameAs(failure);
      assertThatThrownBy(() -> handle.child(body)).isSameAs(failure);
      assertThatThrownBy(() -> handle.project(body)).isSameAs(failure);
      assertThatNullPointerException()
          .isThrownBy(() -> handle.child(unused -> null))
          .withMessage("open returned null");
      assertThatNullPointerException()
          .isThrownBy(() -> handle.project(unused -> null))
          .withMessage("part returned null");
      assertThat(handle.<Object, RuntimeException>use(unused -> null)).isNull();

      assertCounts(handle.counts(), LIVE, 1, 0, 0);
    }
  }

  @Test
  void aBodysFailureCarriesThatOfTheDeinitItLeadsTo() {
    var bodyFailure = new IOException("body");
    var deinitFailure = new IllegalStateException("deinit");
    Strong<T> handle = failingWith(deinitFailure);

    assertThatThrownBy(() ->
            handle.run(unused -> {
              handle.close();
              throw bodyFailure;
            }))
        .isSameAs(bodyFailure)
        .hasSuppressedException(deinitFailure);
  }

  @Test
  void aCheckedFailureIsWrappedAndCountsAsRun() {
    var failure = new IOException("disk full");
    Strong<T> handle = failingWith(failure);
    String type = handle.get().getClass().getName();

    assertThatThrownBy(handle::close)
        .isInstanceOf(DeinitException.class)
        .hasMessageContaining(type)
        .cause()
        .isSameAs(failure);
    handle.close();
    probe.assertClosedOnce();
    assertCounts(handle.counts(), DEAD, 0, 0, 0);
  }

  @Test
  void aHandleThatUseCannotReturnIsClosed() {
    var failure = new IllegalArgumentException();
    var result = new Probe();
    Strong<T> handle = failingWith(failure);

    assertThatThrownBy(() ->
            handle.use(unused -> {
              handle.close();
              return Strong.of(result);
            }))
        .isSameAs(failure);
    result.assertClosedOnce();
  }

  @Test
  void onlyHandlesOfOneObjectShareCounts() {
    try (Strong<T> first = create();
        Strong<T> second = first.retain();
        Strong<T> child = first.project(value -> value)) {
      first.close();
      assertThat(second.sharesCountsWith(first)).isTrue();
      assertThat(second.sharesCountsWith(child)).isFalse();
    }
  }

  @Test
  void uncheckedFailuresPassThrough() {
    for (Throwable failure : List.of(new IllegalArgumentException(), new StackOverflowError())) {
      assertThatThrownBy(failingWith(failure)::close).isSameAs(failure);
    }
  }

  @Test
  void aPendingInterruptIsHiddenFromTheDeinitAndThenRestored() {
    List<Boolean> seen = new ArrayList<>();
    Strong<T> handle =
        create(unused -> {
          seen.add(Thread.currentThread().isInterrupted());
          throw new IllegalArgumentException();
        });
    onAnotherThread(() -> {
      Thread.currentThread().interrupt();
      assertThatThrownBy(handle::close).isInstanceOf(IllegalArgumentException.class);
      seen.add(Thread.interrupted());
    });
    assertThat(seen).containsExactly(false, true);
  }

  @Test
  void duringItsDeinitAnObjectCannotBeRevived() {
    var inside = new AtomicReference<Runnable>();
    Strong<T> handle =
        create(unused -> {
          probe.close();
          inside.get().run();
        });
    try (Weak<T> weak = handle.weak();
        Unowned<T> unowned = handle.unowned()) {
      inside.set(() -> {
        assertCounts(weak.counts(), DEINITING, 0, 1, 1);
        assertThat(weak.load()).isNull();
        assertThatIllegalStateException().isThrownBy(unowned::load);
        assertThatIllegalStateException().isThrownBy(unowned::get);
        assertThatIllegalStateException().isThrownBy(handle::retain);
        handle.close();
        onAnotherThread(handle::close);
      });
      handle.close();
    }
    probe.assertClosedOnce();
  }

  @Test
  void anObjectPassesThroughEveryState() {
    Strong<T> handle = create();
    Unowned<T> unowned = handle.unowned();
    Weak<T> weak = handle.weak();
    assertThat(handle.counts()).isEqualTo(new RefCounts(LIVE, 1, 1, 1, true));

    handle.close();
    assertCounts(unowned.counts(), DEINITED, 0, 1, 1);
    unowned.close();
    assertCounts(unowned.counts(), FREED, 0, 0, 1);
    weak.close();
    assertThat(List.of(handle.counts(), unowned.counts(), weak.counts()))
        .containsOnly(new RefCounts(DEAD, 0, 0, 0, true));
  }

  @Test
  void weakLoadersKeepTheValueOpenUntilTheyLetGoAndThenAllLoadNull() throws Exception {
    Strong<T> owner = create();
    Weak<T> weak = owner.weak();
    var loaded = new CountDownLatch(2);
    var ownerLeft = new CountDownLatch(1);
    Callable<Probe> loader =
        () -> {
          try (Strong<T> won = weak.load()) {
            loaded.countDown();
            await(ownerLeft);
            assertThat(won.get()).isNotNull();
            return probe.use();
          }
        };
    var loaders = List.of(start(loader), start(loader));

    await(loaded);
    owner.close();
    probe.assertOpen();
    ownerLeft.countDown();
    loaders.forEach(Threads::join);

    probe.assertClosedOnce();
    assertThat(weak.load()).isNull();
    assertThat(join(start(weak::load))).isNull();
    weak.close();
  }

  @Test
  void awaitDeinitReportsWhatTheDeinitThrew() throws Exception {
    var failure = new IOException("disk full");
    Strong<T> handle = failingWith(failure);
    try (Weak<T> weak = handle.weak()) {
      assertThat(weak.awaitDeinit(Duration.ZERO)).isFalse();
      assertThatThrownBy(handle::close).isInstanceOf(DeinitException.class);

      assertThatThrownBy(() -> weak.awaitDeinit(Duration.ZERO))
          .isInstanceOf(ExecutionException.class)
          .cause()
          .isSameAs(failure);
    }
  }

  @Test
  void anUnownedHandleLoadsOnlyWhileThereIsAnOwner() {
    Strong<T> handle = create();
    T value = handle.get();
    try (Unowned<T> unowned = handle.unowned()) {
      try (Strong<T> loaded = unowned.load()) {
        handle.close();
        assertThat(List.of(unowned.get(), loaded.get())).allMatch(seen -> seen.equals(value));
        probe.assertOpen();
      }
      probe.assertClosedOnce();

      for (ThrowingCallable call : List.<ThrowingCallable>of(unowned::get, unowned::load)) {
        assertThatIllegalStateException()
            .isThrownBy(call)
            .withMessageContainingAll(value.getClass().getName(), "last Strong", "Weak");
      }
      assertCounts(unowned.counts(), DEINITED, 0, 1, 0);
    }
  }

  @Test
  void aFamilyOfConfinedHandlesHoldsOneCount() {
    Strong<T> handle = create();
    Confined<T> first = handle.confine();
    Confined<T> second = first.retain();
    assertThat(second.get()).isSameAs(handle.get());
    assertCounts(handle.counts(), LIVE, 2, 0, 0);

    handle.close();
    first.close();
    probe.assertOpen();
    second.close();
    probe.assertClosedOnce();
  }

  @Test
  void afterFreeNoHandleKeepsTheValueReachable() throws Exception {
    List<WeakReference<Object>> gone = new ArrayList<>();
    List<AutoCloseable> stale = staleHandles(new Object(), gone);

    try {
      assertThat(gone).hasSize(2).allMatch(Threads::isCollected);
    } finally {
      stale.get(stale.size() - 1).close(); // The weak handle, which was open throughout.
    }
  }

  private List<AutoCloseable> staleHandles(Object captured, List<WeakReference<Object>> gone) {
    try (Strong<T> handle = create(unused -> assertThat(captured).isNotNull());
        Unowned<T> unowned = handle.unowned();
        Confined<T> confined = handle.confine();
        Strong<String> part = handle.project(unused -> "part")) {
      gone.add(new WeakReference<>(handle.get()));
      gone.add(new WeakReference<>(captured));
      return List.of(handle, unowned, confined, part, handle.weak());
    }
  }

  @Test
  @Tag("large")
  void manyThreadsShareOneObject() {
    var uses = new AtomicInteger();
    Strong<T> handle = create();
    List<Callable<Void>> workers = new ArrayList<>();
    for (int i = 0; i < 4; i++) {
      Strong<T> own = handle.retain();
      workers.add(() -> {
        try (own) {
          for (int round = 0; round < 20_000; round++) {
            own.retain().move().close();
            own.unowned().close();
            own.use(unused -> probe.use());
            uses.incrementAndGet();
          }
        }
        return null;
      });
    }
    var running = workers.stream().map(Threads::start).toList();
    handle.close();
    running.forEach(Threads::join);

    assertThat(uses).hasValue(80_000);
    probe.assertClosedOnce();
    assertCounts(handle.counts(), DEAD, 0, 0, 0);
  }
}
