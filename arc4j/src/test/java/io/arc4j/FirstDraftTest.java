package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.junit.LeakCheck;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Code that someone would write who has not read the manual. */
class FirstDraftTest {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Probe probe = new Probe();
  private final ManualExecutor loop = new ManualExecutor();

  @Test
  void closeAllGoesLastFirstAndSkipsNothing() {
    var order = new ArrayList<String>();
    var checked = new IOException("last");
    var unchecked = new IllegalStateException("middle");
    AutoCloseable middle =
        () -> {
          throw unchecked;
        };
    AutoCloseable last =
        () -> {
          throw checked;
        };

    assertThatThrownBy(() -> Owner.closeAll(() -> order.add("first"), null, middle, last))
        .isInstanceOf(DeinitException.class)
        .hasCause(checked)
        .hasSuppressedException(unchecked);
    Owner.closeAll(Arrays.<AutoCloseable>asList(() -> order.add("a"), null, () -> order.add("b")));

    assertThat(order).containsExactly("first", "b", "a");
  }

  @Test
  void aSlowCloseInTheBackgroundWritesTheText(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("log");
    CompletableFuture<Void> freed;
    try (var writer = Strong.of(Files.newBufferedWriter(file)).deinitInBackground()) {
      writer.get().write("text");
      freed = writer.whenFreed();
    }

    assertThat(freed).succeedsWithin(PATIENCE);
    assertThat(file).hasContent("text");
  }

  @Test
  void anExecutorWhoseOwnTaskIsItsLastOwnerCanCloseInTheBackground() throws Exception {
    var closed = new CountDownLatch(1);
    var isDaemon = new CompletableFuture<Boolean>();
    CompletableFuture<Void> freed;
    try (Strong<Threads.Pool> pool =
        Strong.of(
                Threads.Pool.single(),
                it -> {
                  it.close();
                  isDaemon.complete(Thread.currentThread().isDaemon());
                })
            .deinitInBackground()) {
      freed = pool.whenFreed();
      var unused =
          Handoff.submit(pool.get(), pool.retain(), it -> closed.await(1, TimeUnit.MINUTES));
    }
    closed.countDown();

    assertThat(freed).succeedsWithin(PATIENCE);
    assertThat(isDaemon).isCompletedWithValue(false);
  }

  @Test
  void aChildOfABackgroundValueClosesAtOnce() {
    try (Strong<Probe> parent = Strong.of(new Probe()).deinitInBackground()) {
      parent.child(unused -> probe).close();
      probe.assertClosedOnce();
    }
  }

  @Test
  void childrenAtAnyDepthCloseOnTheirParentsExecutor() {
    var grandchild = new Probe();
    try (Strong<Probe> context = Strong.of(new Probe()).deinitOn(loop);
        Strong<String> part = context.project(unused -> "part");
        Strong<Probe> child = part.child(unused -> probe)) {
      child.child(unused -> grandchild).close();
    }
    grandchild.assertOpen();

    loop.tasks.remove().run();
    grandchild.assertClosedOnce();
    probe.assertOpen();
    loop.runAll();
    probe.assertClosedOnce();
  }

  @Test
  void aChildsOwnExecutorReplacesTheOneThatItInherited() {
    try (Strong<Probe> context = Strong.of(new Probe()).deinitOn(loop)) {
      context.child(unused -> probe).deinitOn(Runnable::run).close();
      probe.assertClosedOnce();
    }
    loop.runAll();
  }

  @Test
  void aScopeWhoseBodyThrowsCancelsItsForks() {
    var failure = new IOException("no more input");

    assertThatThrownBy(() ->
            Scope.run(scope -> {
              scope.own(probe);
              var unused = scope.fork(() -> new CountDownLatch(1).await(1, TimeUnit.DAYS));
              throw failure;
            }))
        .isSameAs(failure)
        .hasNoSuppressedExceptions();

    probe.assertClosedOnce();
  }

  @Test
  void aScopeWhoseBodyReturnsWaitsForItsForks() {
    Future<Boolean> interrupted =
        Scope.call(scope -> scope.fork(() -> Thread.currentThread().isInterrupted()));

    assertThat(interrupted).succeedsWithin(Duration.ZERO).isEqualTo(false);
  }

  @Test
  void aResultIsClosedIfItsScopeFailsToClose() {
    assertThatThrownBy(() ->
            Scope.call(scope -> {
              scope.own(() -> {
                throw new IOException();
              });
              return Strong.of(probe);
            }))
        .isInstanceOf(DeinitException.class);

    probe.assertClosedOnce();
  }

  @Test
  void aWaitForAFreeCanTimeOutAndBeRepeated() throws Exception {
    Strong<Probe> handle = Strong.of(probe);
    CompletableFuture<Void> freed = handle.whenFreed();
    CompletableFuture<String> chained = freed.thenApply(unused -> "ran");

    assertThatThrownBy(() -> Handoff.await(freed, Duration.ZERO))
        .isInstanceOf(TimeoutException.class);
    handle.close();
    Handoff.await(freed, Duration.ZERO);

    assertThat(chained).isCompletedWithValue("ran");
  }

  @Test
  void aTaskCannotReturnWhatOnlyItsThreadCouldClose() {
    try (var pool = Threads.Pool.single()) {
      assertThat(Handoff.lend(pool, Strong.of(probe), Strong::confine))
          .failsWithin(PATIENCE)
          .withThrowableThat()
          .withCauseInstanceOf(IllegalArgumentException.class);
    }
    probe.assertClosedOnce();
  }

  @Test
  void aLongLivedScopeForgetsDropInsThatHaveBeenClosed() throws Exception {
    try (Scope scope = Scope.open()) {
      Strong<Probe> handle = scope.own(Strong.of(probe));
      var first = new WeakReference<>(scope.own(handle.as(AutoCloseable.class)));
      first.get().close();
      for (int i = 0; i < 100; i++) {
        scope.own(handle.as(AutoCloseable.class)).close();
      }

      assertThat(Threads.isCollected(first)).isTrue();
    }
  }

  @Test
  void aDeadConnectionCanBeReplacedWhileItHasAUser() {
    var map = new SharedMap<String, Probe>();
    try (Strong<Probe> dead = map.acquire("key", key -> Strong.of(probe))) {
      assertThat(map.invalidate("key", dead)).isTrue();
      try (Strong<Probe> fresh = map.acquire("key", key -> Strong.of(new Probe()))) {
        assertThat(map.invalidate("key", dead)).isFalse();
        probe.assertOpen();
        dead.close();

        try (Strong<Probe> again = map.acquire("key", key -> Strong.of(new Probe()))) {
          assertThat(again.get()).isSameAs(fresh.get()).isNotSameAs(probe);
        }
      }
    }
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void anEventLoopCanAcquireAKeyWhoseDeinitItHasYetToRun() {
    SharedMap<String, Probe> map = SharedMap.overlapping();
    map.acquire("key", key -> Strong.of(probe).deinitOn(loop)).close();

    try (Strong<Probe> second = map.acquire("key", key -> Strong.of(new Probe()))) {
      loop.runAll();
      probe.assertClosedOnce();
      try (Strong<Probe> third = map.acquire("key", key -> Strong.of(new Probe()))) {
        assertThat(third.sharesCountsWith(second)).isTrue();
      }
    }
  }

  @Test
  void aKeyCanBeOpenedAgainFromWhenFreedAndItsParentIsClosedFirst() {
    var map = new SharedMap<String, Probe>();
    Strong<Probe> first =
        map.acquire(
            "key",
            key -> {
              try (Strong<Probe> parent = Strong.of(probe)) {
                return parent.child(unused -> new Probe());
              }
            });
    var reopened =
        first
            .whenFreed()
            .thenApply(unused ->
                map.acquire(
                    "key",
                    key -> {
                      probe.assertClosedOnce();
                      return Strong.of(new Probe());
                    }));

    first.close();

    assertThat(Privates.keysOf(map)).isOne();
    reopened.join().close();
  }

  @Test
  @LeakCheck.Off
  void aKeyWhoseDeinitWasRefusedIsNotOpenedAgainUntilItIsInvalidated() {
    var map = new SharedMap<String, Probe>();
    loop.refuses = true;
    Strong<Probe> stuck = map.acquire("key", key -> Strong.of(probe).deinitOn(loop));
    assertThatThrownBy(stuck::close).isInstanceOf(RejectedExecutionException.class);

    assertThatIllegalStateException()
        .isThrownBy(() -> map.acquire("key", key -> Strong.of(new Probe())))
        .withCauseInstanceOf(RejectedExecutionException.class);
    assertThat(map.invalidate("key", stuck)).isTrue();
    map.acquire("key", key -> Strong.of(new Probe())).close();
  }

  @Test
  @LeakCheck.Off
  void aValueWhoseHandleWasLostIsStillShared() {
    var map = new SharedMap<String, Probe>();
    var counts = new WeakReference<>(map.acquire("key", key -> Strong.of(probe)).object);
    assertThat(Threads.isCollected(counts)).isTrue();

    try (Strong<Probe> again = map.acquire("key", key -> Strong.of(new Probe()))) {
      assertThat(again.get()).isSameAs(probe);
      assertThat(map.invalidate("key", Strong.immortal(new Probe()))).isFalse();
      assertThat(map.invalidate("key", again)).isTrue();
    }
  }

  @Test
  void invalidatingAKeyEndsTheWaitForItsDeinit() {
    var map = new SharedMap<String, Probe>();
    Strong<Probe> slow = map.acquire("key", key -> Strong.of(probe).deinitOn(loop));
    slow.close();
    var waiter = new FutureTask<>(() -> map.acquire("key", key -> Strong.of(new Probe())));
    Threads.startUntilBlocked(waiter);

    assertThat(map.invalidate("key", slow)).isTrue();

    Threads.join(waiter).close();
    probe.assertOpen();
    loop.runAll();
  }

  @Test
  void aKeyWithAnImmortalValueIsForgottenWithItsLastUser() {
    var map = new SharedMap<String, String>();
    try (Strong<String> empty = map.acquire("key", key -> Strong.immortal(""))) {
      assertThat(Privates.keysOf(map)).isOne();
    }
    assertThat(Privates.keysOf(map)).isZero();
  }

  @Test
  void aTaskThatWasRefusedAfterItWasQueuedDoesNotHoldUpAWorker() {
    Executor confused =
        task -> {
          loop.execute(task);
          throw new RejectedExecutionException();
        };

    assertThat(Handoff.submit(confused, Strong.of(probe), Probe::use)).isCompletedExceptionally();

    assertThat(CompletableFuture.runAsync(loop::runAll)).succeedsWithin(PATIENCE);
    probe.assertClosedOnce();
  }
}
