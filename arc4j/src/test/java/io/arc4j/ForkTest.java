package io.arc4j;

import static io.arc4j.Threads.await;
import static io.arc4j.Threads.join;
import static io.arc4j.Threads.startUntilBlocked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored") // What the scope then does is the subject.
class ForkTest {
  private final Journal journal = new Journal();
  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch go = new CountDownLatch(1);

  private Callable<Thread> endsAt(CountDownLatch latch, String name) {
    return () -> {
      await(latch);
      journal.add(name);
      return Thread.currentThread();
    };
  }

  private Object untilInterrupted() throws InterruptedException {
    started.countDown();
    await(new CountDownLatch(1));
    throw new AssertionError("never interrupted");
  }

  /** Runs a close on a thread of its own, and returns once that waits. */
  private static Future<?> closing(Runnable close) {
    var future = new FutureTask<Void>(close, null);
    startUntilBlocked(future);
    return future;
  }

  @Test
  void resourcesAndForksEndInOneOrder() {
    var buffer2Closed = new CountDownLatch(1);
    Scope scope = Scope.open();
    scope.own(journal.resource("buffer 1"));
    Future<Thread> first = scope.fork(endsAt(buffer2Closed, "fork 1"));
    scope.own(buffer2Closed::countDown);
    scope.own(journal.resource("buffer 2"));
    scope.fork(endsAt(go, "fork 2"));

    Future<?> close = closing(scope::close);
    journal.assertIs();
    go.countDown();
    join(close);

    journal.assertIs("fork 2", "buffer 2", "fork 1", "buffer 1");
    assertThat(Jdk.isVirtual(Jdk.resultNow(first))).isEqualTo(Jdk.IS_21);
    assertThat(Jdk.resultNow(first).isDaemon()).isTrue();
    assertThat(Jdk.resultNow(first).isAlive()).isFalse();
  }

  @Test
  void anOlderForkThatEndsFirstReleasesNothingEarly() {
    Scope scope = Scope.open();
    scope.own(journal.resource("buffer 1"));
    join(scope.fork(() -> 1));
    scope.own(journal.resource("buffer 2"));
    scope.fork(endsAt(go, "fork 2"));

    Future<?> close = closing(scope::close);
    go.countDown();
    join(close);

    journal.assertIs("fork 2", "buffer 2", "buffer 1");
  }

  @Test
  void aCancelledForkIsAwaitedUntilItsThreadEnds() throws Exception {
    var probe = new Probe();
    Scope scope = Scope.open();
    scope.own(journal.resource("buffer"));
    Future<?> fork =
        scope.fork(() -> {
          assertThatThrownBy(this::untilInterrupted).isInstanceOf(InterruptedException.class);
          endsAt(go, "fork").call();
          return Strong.of(probe);
        });
    await(started);
    assertThat(fork.cancel(true)).isTrue();

    Future<?> close = closing(scope::close);
    go.countDown();
    join(close);

    journal.assertIs("fork", "buffer");
    probe.assertClosedOnce();
    assertThatThrownBy(fork::get).isInstanceOf(CancellationException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyACancelThatMayInterruptDoes(boolean mayInterrupt) throws Exception {
    try (Scope scope = Scope.open()) {
      Future<?> fork =
          scope.fork(() -> {
            started.countDown();
            await(go);
            journal.add("interrupted " + Thread.interrupted());
            return null;
          });
      await(started);

      assertThat(fork.cancel(mayInterrupt)).isTrue();
      assertThat(fork.cancel(true)).isFalse();
      if (!mayInterrupt) {
        go.countDown();
      }
    } // An interruption that was asked for is no failure.

    journal.assertIs(mayInterrupt ? new String[0] : new String[] {"interrupted false"});
  }

  @Test
  void aSocketErrorAfterTheInterruptWasHandledIsAFailure() {
    var reset = new SocketException("Connection reset");
    Scope scope = Scope.open();
    scope.cancel();
    scope.fork(() -> {
      assertThat(Thread.interrupted()).isTrue();
      throw reset;
    });

    assertThatThrownBy(scope::close).hasCause(reset);
  }

  @Test
  void aSecondCancelDoesNotInterruptTheCleanUpOfTheFirst() throws Exception {
    var cleaningUp = new CountDownLatch(1);
    try (Scope scope = Scope.open()) {
      scope.fork(() -> {
        assertThatThrownBy(this::untilInterrupted).isInstanceOf(InterruptedException.class);
        cleaningUp.countDown();
        await(go);
        journal.add("interrupted again " + Thread.interrupted());
        return null;
      });
      scope.cancel();
      await(cleaningUp);

      scope.cancel();
      go.countDown();
    }
    journal.assertIs("interrupted again false");
  }

  @Test
  void norDoesACancelOfTheScopeAfterOneOfTheFuture() throws Exception {
    var cleaningUp = new CountDownLatch(1);
    try (Scope scope = Scope.open()) {
      Future<?> fork =
          scope.fork(() -> {
            assertThatThrownBy(this::untilInterrupted).isInstanceOf(InterruptedException.class);
            cleaningUp.countDown();
            await(go);
            journal.add("interrupted again " + Thread.interrupted());
            return null;
          });
      await(started);
      fork.cancel(true);
      await(cleaningUp);

      scope.cancel();
      go.countDown();
    }
    journal.assertIs("interrupted again false");
  }

  @Test
  void withNoCancelTheForksOfNestedAndLocalScopesRunUndisturbed() {
    try (Scope scope = Scope.open()) {
      Scope nested = scope.own(Scope.open());
      nested.fork(() -> {
        try (Scope local = Scope.open()) {
          local.fork(() -> {
            await(go);
            journal.add("local interrupted " + Thread.interrupted());
            return null;
          });
          local.own(go::countDown);
        }
        journal.add("nested interrupted " + Thread.interrupted());
        return null;
      });
    }
    journal.assertIs("local interrupted false", "nested interrupted false");
  }

  @Test
  void aFailureThatNobodyFetchedIsThrownByClose() {
    var checked = new IOException();
    var unchecked = new AssertionError();
    var notOurs = new InterruptedException();
    Scope scope = Scope.open();
    scope.own(journal.resource("older"));
    scope.fork(() -> {
      throw notOurs;
    });
    scope.fork(() -> {
      throw unchecked;
    });
    scope.fork(() -> {
      throw checked;
    });

    Throwable thrown = catchThrowable(scope::close);

    assertThat(thrown)
        .isInstanceOf(DeinitException.class)
        .hasMessageContaining("fork")
        .hasCause(checked);
    assertThat(thrown.getSuppressed()).hasSize(2).startsWith(unchecked);
    assertThat(thrown.getSuppressed()[1]).hasCause(notOurs);
    assertThat(Thread.interrupted()).isFalse();
    journal.assertIs("older");
  }

  @Test
  void whatWasFetchedIsTheCallers() throws Exception {
    var failure = new IOException();
    Callable<Object> failing =
        () -> {
          throw failure;
        };
    List<Strong<Probe>> fetched = new ArrayList<>();
    try (Scope scope = Scope.open()) {
      assertThatThrownBy(scope.fork(failing)::get).hasCause(failure);
      assertThat(Jdk.exceptionNow(done(scope.fork(failing)))).isSameAs(failure);
      fetched.add(scope.fork(() -> Strong.of(new Probe())).get());
      fetched.add(Jdk.resultNow(done(scope.fork(() -> Strong.of(new Probe())))));
    }
    assertThat(fetched).allMatch(Strong::isOpen);
    fetched.forEach(Strong::close);
  }

  private static <T> Future<T> done(Future<T> future) {
    while (!future.isDone()) {
      Thread.onSpinWait();
    }
    return future;
  }

  @Test
  void onlyAHandleThatNobodyFetchedIsClosed() {
    var owned = new Probe();
    var borrowed = new Probe();
    try (Scope scope = Scope.open()) {
      Future<?> slow =
          scope.fork(() -> {
            await(go);
            return Strong.of(owned);
          });
      scope.fork(borrowed::use);
      assertThatThrownBy(() -> slow.get(0, TimeUnit.SECONDS)).isInstanceOf(TimeoutException.class);
      go.countDown();
    }
    owned.assertClosedOnce();
    borrowed.assertOpen();
  }

  @Test
  void closeThrowsTheFailedDeinitOfAResultThatNobodyFetched() {
    var failure = new IllegalStateException();
    Scope scope = Scope.open();
    scope.own(journal.resource("older"));
    scope.fork(() -> Strong.of(journal.failing("result", failure)));

    assertThatThrownBy(scope::close).isSameAs(failure);
    journal.assertIs("result", "older");
  }

  @Test
  void anUnownedHandleOrAScopeThatNobodyFetchedIsClosedToo() {
    try (Strong<Probe> owner = Strong.of(new Probe())) {
      try (Scope scope = Scope.open()) {
        scope.fork(owner::unowned);
        scope.fork(() -> {
          Scope result = Scope.open();
          result.own(journal.resource("in the result"));
          return result;
        });
      }
      assertThat(owner.counts().unowned()).isZero();
    }
    journal.assertIs("in the result");
  }

  @RepeatedTest(20)
  void aCallerThatWasWaitingGetsTheHandleAheadOfTheTeardown() {
    Scope scope = Scope.open();
    Future<Strong<Probe>> fork =
        scope.fork(() -> {
          await(go);
          return Strong.of(new Probe());
        });
    var fetch = new FutureTask<>(fork::get);
    startUntilBlocked(fetch);
    Future<?> close = closing(scope::close);

    go.countDown();
    join(close);

    try (Strong<Probe> fetched = join(fetch)) {
      assertThat(fetched.isOpen()).isTrue();
    }
  }

  @Test
  void cancelReachesNestedScopesAndLaterForksAndIsNoFailure() throws Exception {
    List<Future<?>> forks = new ArrayList<>();
    try (Scope scope = Scope.open();
        Scope late = Scope.open()) {
      forks.add(scope.fork(this::untilInterrupted));
      forks.add(scope.own(Scope.open()).fork(this::untilInterrupted));
      forks.add(late.fork(this::untilInterrupted));
      await(started);
      scope.cancel();
      forks.add(scope.fork(this::untilInterrupted));
      scope.own(late);
    }
    assertThat(forks).allMatch(fork -> Jdk.exceptionNow(fork) instanceof InterruptedException);
  }

  @Test
  void interruptedIoIsNoFailureEither() throws Exception {
    Pipe pipe = Pipe.open();
    List<Future<?>> forks = new ArrayList<>();
    try (Scope scope = Scope.open()) {
      scope.own(pipe.sink());
      Pipe.SourceChannel source = scope.own(pipe.source());
      ServerSocket server = scope.own(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
      if (Jdk.IS_21) { // An interrupt ends this call only on a virtual thread.
        forks.add(scope.fork(server::accept));
      }
      forks.add(
          scope.fork(() -> {
            try {
              return source.read(ByteBuffer.allocate(1));
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          }));
      scope.cancel();
    }
    assertThat(forks).allMatch(fork -> Jdk.hasFailed(fork));
  }

  @Test
  void aRealFailureAfterACancelIsStillThrown() {
    var timeout = new SocketTimeoutException();
    var inCleanUp = new IllegalStateException();
    Scope scope = Scope.open();
    scope.cancel();
    scope.fork(() -> {
      throw timeout;
    });
    scope.fork(() -> {
      try (var unused = journal.failing("local", inCleanUp)) {
        return untilInterrupted();
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    });

    assertThatThrownBy(scope::close).isSameAs(inCleanUp);
    assertThat(inCleanUp.getSuppressed()[0]).hasCause(timeout);
  }

  @Test
  void cancelEndsAWaitThatIsUnderWayInANestedScope() {
    Scope scope = Scope.open();
    Future<?> fork = scope.own(Scope.open()).fork(this::untilInterrupted);
    Future<?> close = closing(scope::close);

    scope.cancel();

    join(close);
    assertThat(Jdk.exceptionNow(fork)).isInstanceOf(InterruptedException.class);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anInterruptedCloserInterruptsTheForksAndStillWaits(boolean beforeTheClose) throws Exception {
    var interrupted = new CountDownLatch(1);
    Scope scope = Scope.open();
    scope.own(journal.resource("buffer"));
    scope.fork(() -> {
      assertThatThrownBy(this::untilInterrupted).isInstanceOf(InterruptedException.class);
      interrupted.countDown();
      return endsAt(go, "fork").call();
    });
    var close =
        new FutureTask<>(() -> {
          if (beforeTheClose) {
            Thread.currentThread().interrupt();
          }
          scope.close();
          return Thread.interrupted();
        });

    Thread closer = startUntilBlocked(close);
    if (!beforeTheClose) {
      closer.interrupt();
    }
    await(interrupted);
    go.countDown();

    assertThat(join(close)).isTrue();
    journal.assertIs("fork", "buffer");
  }

  @Test
  void anInterruptedCloserCancelsBeforeItClosesAnything() {
    try (Scope scope = Scope.open()) {
      scope.fork(() -> {
        assertThatThrownBy(this::untilInterrupted).isInstanceOf(InterruptedException.class);
        go.countDown();
        return null;
      });
      scope.own(() -> await(go));
      Thread.currentThread().interrupt();
    }
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void aScopeThatWasMovedCannotCancelButItsForksCan() throws Exception {
    Scope scope = Scope.open();
    Future<?> victim = scope.fork(this::untilInterrupted);
    scope.fork(() -> {
      endsAt(go, "not interrupted").call();
      scope.cancel();
      return null;
    });
    try (Scope moved = scope.move()) {
      scope.cancel();
      go.countDown();
    }
    journal.assertIs("not interrupted");
    assertThat(Jdk.exceptionNow(victim)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void whatAForkAddsDuringTheTeardownOutlivesIt() {
    Scope scope = Scope.open();
    scope.own(journal.resource("older"));
    scope.fork(() -> {
      await(go);
      scope.own(journal.resource("added"));
      scope.fork(endsAt(go, "second fork")).get();
      return endsAt(go, "fork").call();
    });

    Future<?> close = closing(scope::close);
    go.countDown();
    join(close);

    journal.assertIs("second fork", "fork", "added", "older");
  }

  @Test
  void whatAForkAddedEarlierIsNotClosedUnderIt() throws Exception {
    Scope scope = Scope.open();
    scope.fork(() -> {
      scope.own(journal.resource("added"));
      started.countDown();
      return endsAt(go, "fork").call();
    });
    await(started);

    Future<?> close = closing(scope::close);
    go.countDown();
    join(close);

    journal.assertIs("fork", "added");
  }

  @Test
  void aForkThatClosesItsOwnScopeWaitsForTheOthersOnly() {
    Scope scope = Scope.open();
    scope.own(journal.resource("buffer"));
    scope.fork(endsAt(go, "other fork"));

    Future<Throwable> closer =
        scope.fork(() -> {
          go.countDown();
          scope.close();
          return catchThrowable(() -> scope.own(journal.resource("too late")));
        });

    assertThat(join(closer)).isInstanceOf(IllegalStateException.class);
    journal.assertIs("other fork", "buffer", "too late");
  }

  @Test
  void aLoopThatForksIsStillStoppedByTheNewerEntry() throws Exception {
    try (Scope scope = Scope.open()) {
      scope.fork(() -> {
        await(go);
        scope.own(journal.resource("connection"));
        scope.fork(this::untilInterrupted);
        return untilInterrupted();
      });
      scope.own(scope::cancel);
      scope.own(journal.resource("newest"));
      go.countDown();
      await(started);
    }
    journal.assertIs("newest", "connection");
  }

  @RepeatedTest(50)
  void aForkThatWaitsForAnotherIsNotFailedByTheirCancel() {
    Scope scope = Scope.open();
    Future<?> first = scope.fork(this::untilInterrupted);
    for (int i = 0; i < 10; i++) {
      scope.fork(this::untilInterrupted);
    }
    Future<?> second = scope.own(Scope.open()).fork(first::get);
    Future<?> close = closing(scope::close);

    scope.cancel();

    join(close);
    assertThat(Jdk.hasFailed(second)).isTrue();
  }

  @Test
  void aCancelReachesTheScopeThatAForkOpenedForItself() throws Exception {
    Future<?> outer;
    try (Scope scope = Scope.open()) {
      outer =
          scope.fork(() -> {
            try (Scope local = Scope.open()) {
              return local.fork(this::untilInterrupted).get();
            }
          });
      await(started);
      scope.cancel();
    }
    assertThat(Jdk.exceptionNow(outer))
        .isInstanceOf(InterruptedException.class)
        .hasNoSuppressedExceptions();
  }

  @Test
  void aForkThatIsTheLastOwnerOfItsBuiltValueDoesNotWaitForItself() throws Exception {
    var failure = new IllegalStateException();
    var mailbox = new CompletableFuture<Strong<?>>();
    try (var logged = new Logged()) {
      mailbox.complete(
          Strong.build(scope -> {
            scope.own(journal.resource("buffer"));
            return scope.fork(() -> {
              mailbox.get().close();
              throw failure;
            });
          }));

      assertThat(logged.awaitNext().getThrown()).isSameAs(failure);
    }
    journal.assertIs("buffer");
  }

  @Test
  void aBuiltValueCanStopItsOwnForks() {
    Strong<Future<?>> service =
        Strong.build(scope -> {
          Future<?> loop = scope.fork(this::untilInterrupted);
          scope.own(scope::cancel);
          return loop;
        });
    Future<?> loop = service.get();

    service.close();

    assertThat(Jdk.exceptionNow(loop)).isInstanceOf(InterruptedException.class);
  }

  @Test
  void aPendingInterruptDoesNotReachTheForksOfADeinit() {
    Strong<?> built = Strong.build(scope -> scope.fork(endsAt(go, "fork")));

    Future<?> close =
        closing(() -> {
          Thread.currentThread().interrupt();
          built.close();
          journal.add("flag " + Thread.interrupted());
        });
    go.countDown();
    join(close);

    journal.assertIs("fork", "flag true");
  }

  @Test
  void anOutcomeOfTheOtherKindCannotBeAskedFor() {
    assumeTrue(Jdk.IS_21);
    try (Scope own = Scope.open()) {
      Future<String> succeeded = own.fork(() -> "result");
      Future<String> failed =
          own.fork(() -> {
            throw new IOException();
          });
      Threads.join(succeeded);
      assertThatThrownBy(failed::get).hasCauseInstanceOf(IOException.class);

      assertThatIllegalStateException().isThrownBy(() -> Jdk.exceptionNow(succeeded));
      assertThatIllegalStateException().isThrownBy(() -> Jdk.resultNow(failed));
    }
  }

  @Test
  void aForkThatClosesItsOwnScopeHasItsResultClosedAsItEnds() throws InterruptedException {
    var closed = new CountDownLatch(1);
    Scope own = Scope.open();

    var unused =
        own.fork(() -> {
          own.close();
          return Strong.of(closed, CountDownLatch::countDown);
        });

    Threads.await(closed);
  }
}
