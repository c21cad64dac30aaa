package io.arc4j;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A long-lived scope drops what has been closed, and nothing else. */
class ScopeSweepTest {
  private final Scope scope = Scope.open();
  private final Strong<Probe> root = Strong.of(new Probe());

  @AfterEach
  void close() {
    scope.close();
    assertThat(root.counts())
        .extracting(RefCounts::strong, RefCounts::unowned, RefCounts::weak)
        .containsExactly(1L, 0L, 0L);
    root.close();
  }

  /** One of each kind of owner, each of which has a count of the root. */
  private List<Owner> ownEachKind() {
    var queue = new OwningQueue<Owner>(1);
    queue.offer(root.retain());
    Scope nested = Scope.open();
    nested.own(root.retain());
    return Stream.<Owner>of(
            root.retain(),
            root.weak(),
            root.unowned(),
            root.confine(),
            new AtomicStrong<>(root.retain()),
            new AtomicWeak<>(root),
            queue,
            nested)
        .map(scope::own)
        .toList();
  }

  private void addUntilItSweeps() {
    for (int i = 0; i < 64; i++) {
      scope.own(root.retain()).close();
    }
  }

  private static <T> WeakReference<T> after(Action<T, Exception> end, T it) throws Exception {
    end.run(it);
    return new WeakReference<>(it);
  }

  /** Returns once the fork's thread has ended, with its outcome not fetched. */
  private <R> Future<R> forkToItsEnd(Callable<R> task) throws InterruptedException {
    var thread = new CompletableFuture<Thread>();
    Future<R> future =
        scope.fork(() -> {
          thread.complete(Thread.currentThread());
          return task.call();
        });
    thread.join().join();
    return future;
  }

  @Test
  void anOwnerOfAnyKindIsDroppedOnceItIsClosedOrMoved() throws Exception {
    List<WeakReference<?>> spent = closeEachKind();
    spent.add(after(nested -> nested.move().close(), scope.own(Scope.open())));
    var unused = forkToItsEnd(() -> null); // So that those lie below a fork, and these above.
    spent.addAll(closeEachKind());

    addUntilItSweeps();

    assertThat(spent).allMatch(Threads::isCollected);
  }

  private List<WeakReference<?>> closeEachKind() throws Exception {
    List<WeakReference<?>> closed = new ArrayList<>();
    for (Owner owner : ownEachKind()) {
      closed.add(after(Owner::close, owner));
    }
    return closed;
  }

  @Test
  void anOpenOwnerOfAnyKindStaysUntilTheScopeCloses() {
    ownEachKind();

    addUntilItSweeps();

    assertThat(root.counts()).isEqualTo(new RefCounts(RefCounts.State.LIVE, 6, 1, 2, true));
  }

  @Test
  void forksAloneMakeItDropThoseThatHaveEndedAndNeedNoClosing() throws Exception {
    scope.own(root.retain());
    var plain = new WeakReference<>(forkToItsEnd(() -> "needs no closing"));
    var fetched = after(future -> future.get().close(), forkToItsEnd(root::retain));
    var release = new CountDownLatch(1);
    Future<Boolean> running = scope.fork(() -> release.await(2, MINUTES));
    var newer = new WeakReference<>(forkToItsEnd(() -> null));

    for (int i = 0; i < 20; i++) {
      var unused = forkToItsEnd(() -> null);
    }

    assertThat(List.of(plain, fetched, newer)).allMatch(Threads::isCollected);
    scope.cancel();
    assertThatThrownBy(running::get).hasCauseInstanceOf(InterruptedException.class);
  }

  @Test
  void aFailureThatNobodyFetchedIsKeptForTheClose() throws Exception {
    var failure = new IllegalStateException();
    var unused =
        forkToItsEnd(() -> {
          throw failure;
        });

    addUntilItSweeps();

    assertThatThrownBy(scope::close).isSameAs(failure);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void whatStaysIsClosedNewestFirst(long seed) throws Exception {
    var random = new Random(seed);
    List<Integer> expected = new ArrayList<>();
    List<Integer> closed = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      int number = i;
      Callable<Strong<Integer>> open =
          () -> {
            expected.add(0, number);
            return Strong.of(number, closed::add);
          };
      var unused =
          switch (random.nextInt(10)) {
            case 0 -> scope.own(open.call());
            case 1 -> forkToItsEnd(open);
            case 2 -> forkToItsEnd(() -> scope.own(open.call()).get());
            case 3, 4, 5, 6 -> forkToItsEnd(() -> null);
            default -> after(Owner::close, scope.own(root.retain()));
          };
    }

    scope.close();

    assertThat(closed).isEqualTo(expected);
  }
}
