package io.arc4j.offheap;

import static io.arc4j.offheap.Kind.UNIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.Handoff;
import io.arc4j.Logged;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PressureTest {
  private static final Duration FOR_EVER = Duration.ofMinutes(5);
  private static final Executor DIRECT = Runnable::run;

  private final Scope scope = Scope.open();

  @AfterEach
  void closeAll() {
    scope.close();
  }

  /** An evictor that holds some blocks, and counts its calls. */
  private final class Hoard implements BooleanSupplier {
    final Queue<Strong<Block>> blocks = new ConcurrentLinkedQueue<>();
    final AtomicInteger calls = new AtomicInteger();
    final Strong<BooleanSupplier> registration;
    volatile boolean isBusy;

    Hoard(OffHeap budget, int count, long bytes) {
      for (int i = 0; i < count; i++) {
        blocks.add(scope.own(budget.allocate(bytes)));
      }
      registration = scope.own(budget.onPressure(this));
    }

    @Override
    public boolean getAsBoolean() {
      calls.incrementAndGet();
      try (Strong<Block> block = isBusy ? null : blocks.poll()) {
        return block != null;
      }
    }
  }

  private static void assertRefused(OffHeap budget, long bytes, String name) {
    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> budget.allocate(bytes))
        .returns(name, OffHeapLimitException::budgetName);
  }

  @ParameterizedTest
  @EnumSource
  void everyKindOfRequestEvictsJustEnough(Kind kind) throws Exception {
    OffHeap budget = kind.withRoomFor(8);
    var hoard = new Hoard(budget, 8, UNIT);
    MemorySegment foreign = Arena.ofAuto().allocate(UNIT);
    List<Callable<AutoCloseable>> requests =
        List.of(
            () -> budget.allocate(UNIT),
            () -> budget.tryAllocate(UNIT),
            () -> budget.allocate(UNIT, Duration.ZERO),
            () -> budget.allocateWhenAvailable(UNIT, _ -> {}).getNow(null),
            () -> budget.copyOf(foreign),
            () -> budget.adopt(foreign, _ -> {}),
            () -> {
              Arena arena = budget.openArena();
              assertThat(arena.allocate(UNIT).byteSize()).isEqualTo(UNIT);
              return arena;
            });

    for (int i = 0; i < requests.size(); i++) {
      assertThat(scope.own(requests.get(i).call())).isNotNull();
      assertThat(hoard.calls).hasValue(i + 1);
    }
  }

  @Test
  void onlyTheFullBudgetAndItsDescendantsAreAsked() {
    OffHeap root = OffHeap.withLimit(100);
    OffHeap tenant = root.child("tenant", 50);
    OffHeap query = tenant.child("query", 10);
    var ofRoot = new Hoard(root, 1, 10);
    var ofSibling = new Hoard(root.child("sibling", 50), 1, 10);
    var ofCache = new Hoard(tenant.child("cache", 50), 4, 10);
    scope.own(query.allocate(10));

    assertRefused(query, 1, "query");
    assertThat(ofCache.calls).hasValue(0);
    scope.own(tenant.allocate(15));

    assertThat(ofCache.calls).hasValue(2);
    assertThat(ofRoot.calls.get() + ofSibling.calls.get()).isZero();
  }

  @Test
  void onceAChildHasRoomItsFullParentIsAsked() {
    OffHeap root = OffHeap.withLimit(100);
    OffHeap child = root.child("child", 50);
    var ofChild = new Hoard(child, 1, 10);
    var ofRoot = new Hoard(root, 9, 10);

    scope.own(child.allocate(50));

    assertThat(ofChild.blocks).isEmpty();
    assertThat(ofRoot.blocks).hasSize(5);
  }

  @Test
  void evictorsTakeTurnsWithinARequestAndFromOneToTheNext() {
    OffHeap root = OffHeap.withLimit(300);
    List<Hoard> hoards =
        Stream.generate(() -> new Hoard(root.child("tenant", 100), 10, 10)).limit(3).toList();

    scope.own(root.allocate(60));
    for (int i = 0; i < 6; i++) {
      scope.own(root.allocate(10));
    }

    assertThat(hoards).allMatch(hoard -> hoard.blocks.size() == 6);
  }

  @Test
  void oneWithSomethingLeftIsFoundAmongHundredsThatHaveNot() {
    OffHeap root = OffHeap.withLimit(300);
    List<Hoard> empty = Stream.generate(() -> new Hoard(root, 0, 0)).limit(200).toList();
    var _ = new Hoard(root, 300, 1);

    scope.own(root.allocate(300));

    assertThat(empty).allMatch(hoard -> hoard.calls.get() == 1);
  }

  @Test
  void anEvictorThatFreesNothingGetsAHundredCalls() {
    OffHeap root = OffHeap.withLimit(100);
    OffHeap child = root.child("child", 10);
    scope.own(child.allocate(5));
    var calls = new AtomicInteger();
    scope.own(
        child.onPressure(() -> {
          child.allocate(1).close(); // Neither this free nor the next is progress.
          root.allocate(1).close();
          return calls.incrementAndGet() > 0;
        }));

    assertRefused(child, 10, "child");

    assertThat(calls).hasValue(100);
  }

  @Test
  void freesCountAsProgressThoughAnotherThreadTakesTheRoom() {
    OffHeap root = OffHeap.withLimit(300);
    var hoard = new Hoard(root, 300, 1);
    hoard.registration.close();
    scope.own(
        root.onPressure(() -> {
          boolean evicted = hoard.getAsBoolean();
          if (hoard.calls.get() <= 200) {
            Threads.onAnotherThread(() -> scope.own(root.allocate(1)));
          }
          return evicted;
        }));

    scope.own(root.allocate(50));

    assertThat(hoard.calls).hasValue(250);
  }

  @Test
  void freesOnAnotherThreadCountAsProgress() {
    OffHeap root = OffHeap.withLimit(150);
    var hoard = new Hoard(root, 150, 1);
    hoard.registration.close();
    scope.own(root.onPressure(() -> Threads.join(Threads.start(hoard::getAsBoolean))));

    scope.own(root.allocate(150));

    assertThat(hoard.blocks).isEmpty();
  }

  @Test
  void aWaiterDoesNotEvictForAsLongAsOthersTakeTheRoom() {
    OffHeap root = OffHeap.withLimit(2);
    var hoard = new Hoard(root, 2, 1);
    hoard.registration.close();
    scope.own(
        root.onPressure(() -> {
          synchronized (hoard) {
            boolean evicted = hoard.getAsBoolean();
            Threads.onAnotherThread(() -> hoard.blocks.add(scope.own(root.allocate(1))));
            return evicted;
          }
        }));

    assertThatThrownBy(() -> root.allocate(2, Duration.ZERO))
        .isInstanceOf(OffHeapLimitException.class);

    assertThat(hoard.calls).hasValue(100);
  }

  @Test
  void freesThatServeWaitersCountAsProgress() {
    OffHeap root = OffHeap.withLimit(200);
    var hoard = new Hoard(root, 200, 1);
    hoard.registration.close();
    for (int i = 0; i < 150; i++) {
      var _ = root.allocateWhenAvailable(1, DIRECT).thenApply(scope::own);
    }
    Thread requester = Thread.currentThread();
    scope.own(
        root.onPressure(() -> requester.equals(Thread.currentThread()) && hoard.getAsBoolean()));

    scope.own(root.allocate(1));

    assertThat(hoard.calls).hasValue(151);
  }

  @Test
  void aCallbackThatWaitsOnTheAskingThreadDoesNotStopTheAsking() {
    OffHeap root = OffHeap.withLimit(20);
    var hoard = new Hoard(root, 2, 10);
    hoard.registration.close();
    var isIdle = new AtomicBoolean();
    var second =
        root.allocateWhenAvailable(10, DIRECT)
            .thenApply(scope::own)
            .thenRun(() -> {
              var waiter = new FutureTask<>(() -> scope.own(root.allocate(10, FOR_EVER)));
              waiter.run();
              Threads.join(waiter);
            });

    // Only every other call finds something idle.
    scope.own(root.onPressure(() -> !isIdle.getAndSet(!isIdle.get()) && hoard.getAsBoolean()));

    assertThat(second).succeedsWithin(Duration.ofSeconds(30));
  }

  @Test
  void aRequestBehindOneThatHasMovedUpAsksTheBudgetThatIsReallyFull() {
    OffHeap root = OffHeap.withLimit(100);
    OffHeap child = root.child("child", 50);
    Strong<Block> inChild = scope.own(child.allocate(50));
    scope.own(root.allocate(50));
    List<CompletableFuture<Strong<Block>>> waiting =
        List.of(
            root.allocateWhenAvailable(60, DIRECT),
            child.allocateWhenAvailable(10, DIRECT),
            child.allocateWhenAvailable(10, DIRECT));
    inChild.close();

    assertThatExceptionOfType(OffHeapLimitException.class)
        .isThrownBy(() -> child.allocate(10, Duration.ZERO))
        .returns("root", OffHeapLimitException::budgetName);

    waiting.forEach(Handoff::abandon);
  }

  @ParameterizedTest
  @EnumSource
  void noneIsCalledForARequestThatCouldNeverFit(Kind kind) {
    OffHeap budget = kind.withRoomFor(2);
    var hoard = new Hoard(budget, 2, UNIT);

    assertThat(budget.tryAllocate(3 * UNIT)).isNull();
    assertThatThrownBy(() -> budget.allocate(3 * UNIT, FOR_EVER)).hasMessageContaining("too small");
    assertThat(budget.allocateWhenAvailable(3 * UNIT, DIRECT)).isCompletedExceptionally();

    assertThat(hoard.calls).hasValue(0);
  }

  @Test
  void noneIsCalledForAnEvictorsOwnRequestEvenIfThatWaits() {
    OffHeap root = OffHeap.withLimit(10);
    OffHeap other = OffHeap.withLimit(10);
    var ofOther = new Hoard(other, 1, 10);
    scope.own(root.allocate(10));
    scope.own(
        root.onPressure(() -> {
          assertThat(root.tryAllocate(1)).isNull();
          assertThatThrownBy(() -> other.allocate(1, Duration.ofMillis(80)))
              .isInstanceOf(OffHeapLimitException.class);
          return false;
        }));

    assertRefused(root, 1, "root");

    assertThat(ofOther.calls).hasValue(0);
  }

  @Test
  void aCallbackThatAnEvictionSetsOffMayEvictForItself() {
    OffHeap root = OffHeap.withLimit(30);
    var hoard = new Hoard(root, 3, 10);
    hoard.isBusy = true;
    var second =
        root.allocateWhenAvailable(10, DIRECT)
            .thenApply(scope::own)
            .thenApply(_ -> scope.own(root.allocate(10)));

    hoard.isBusy = false;

    assertThat(second).succeedsWithin(FOR_EVER);
  }

  @ParameterizedTest
  @EnumSource
  void waitersKeepAskingUntilAnEntryIsIdle(Kind kind) {
    OffHeap budget = kind.withRoomFor(2);
    var hoard = new Hoard(budget, 2, UNIT);
    hoard.isBusy = true;
    var promised = budget.allocateWhenAvailable(UNIT, DIRECT).thenApply(scope::own);
    var blocked = new FutureTask<>(() -> scope.own(budget.allocate(UNIT, FOR_EVER)));
    Threads.startUntilBlocked(blocked);
    while (hoard.calls.get() < 4) {
      Thread.onSpinWait();
    }

    hoard.isBusy = false;

    assertThat(promised).succeedsWithin(FOR_EVER);
    assertThat(blocked).succeedsWithin(FOR_EVER);
  }

  @Test
  void anEvictorThatComesAfterTheWaiterIsAskedByAThreadThatThenEnds() throws Exception {
    OffHeap root = OffHeap.withLimit(10);
    Strong<Block> held = scope.own(root.allocate(10));
    var waiting = root.allocateWhenAvailable(10, DIRECT).thenApply(scope::own);
    var asker = new CompletableFuture<Thread>();

    scope.own(
        root.onPressure(() -> {
          held.close();
          return asker.complete(Thread.currentThread());
        }));

    assertThat(waiting).succeedsWithin(FOR_EVER);
    assertThat(asker.get().join(FOR_EVER)).isTrue();
  }

  @Test
  void whatAnEvictorThrowsGoesToTheRequesterWhichIsChargedNothing() {
    OffHeap root = OffHeap.withLimit(10);
    Strong<Block> held = scope.own(root.allocate(10));
    var early = root.allocateWhenAvailable(1, DIRECT);
    var failure = new IllegalStateException();
    var freed = new AtomicBoolean();
    scope.own(
        root.onPressure(() -> {
          throw failure;
        }));

    assertThat(early).failsWithin(FOR_EVER).withThrowableThat().withCause(failure);
    assertThatThrownBy(() -> root.tryAllocate(1)).isSameAs(failure);
    assertThatThrownBy(() -> root.allocate(1, FOR_EVER)).isSameAs(failure);
    assertThatThrownBy(() -> root.adopt(Arena.ofAuto().allocate(1), _ -> freed.set(true)))
        .isSameAs(failure);
    assertThat(root.allocateWhenAvailable(1, DIRECT))
        .failsWithin(FOR_EVER)
        .withThrowableThat()
        .withCause(failure);

    held.close();
    assertThat(freed).isTrue();
    assertThat(root.usedBytes()).isZero();
  }

  @Test
  void whatAnEvictorThrowsIsLoggedIfItsWaiterHasLeft() throws Exception {
    OffHeap root = OffHeap.withLimit(10);
    scope.own(root.allocate(10));
    var waiting = root.allocateWhenAvailable(1, DIRECT);
    var failure = new IllegalStateException();
    try (var logged = new Logged()) {
      scope.own(
          root.onPressure(() -> {
            waiting.cancel(false);
            throw failure;
          }));

      assertThat(logged.awaitNext().getThrown()).isSameAs(failure);
    }
  }

  @Test
  void anEvictorRunsUnderNoLockOfTheBudgetOrThePool() {
    OffHeap pool = OffHeap.pooled(2 << 20);
    Strong<Block> held = scope.own(pool.allocate(2 * UNIT));
    scope.own(
        pool.onPressure(() -> {
          Threads.onAnotherThread(() -> {
            pool.onPressure(() -> false).close();
            pool.setLimit(pool.limit());
            held.close();
            pool.trim();
          });
          return true;
        }));

    assertThat(scope.own(pool.allocateWhenAvailable(UNIT, DIRECT).join())).isNotNull();
  }

  @Test
  void aClosedEvictorIsNeitherCalledNorKept() {
    OffHeap root = OffHeap.withLimit(10);
    scope.own(root.allocate(10));

    var calls = new AtomicInteger();
    BooleanSupplier evictor = () -> calls.incrementAndGet() < 0;
    root.child("child", 10).onPressure(evictor).close();
    var gone = new WeakReference<>(evictor);
    evictor = null;

    assertRefused(root, 1, "root");

    assertThat(calls).hasValue(0);
    assertThat(Threads.isCollected(gone)).isTrue();
  }
}
