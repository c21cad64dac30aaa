package io.arc4j.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.AtomicStrong;
import io.arc4j.AtomicWeak;
import io.arc4j.Confined;
import io.arc4j.Handoff;
import io.arc4j.OwningQueue;
import io.arc4j.Scope;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.faults.Trial.Thing;
import io.arc4j.offheap.NativeStack;
import io.arc4j.offheap.OffHeap;
import java.lang.foreign.Arena;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * The first use of each feature must load the classes that its clean-up needs, while it knows that
 * there is stack to do so. Each case runs on a copy of the library that has loaded nothing.
 */
class RehearsalTest {
  private static final String TEARDOWN = "internal.count.Life";
  private static final String FUTURES = "internal.count.FreeWaiters";
  private static final String STAGES = "Gathering";
  private static final String NATIVE = "offheap.Adopted";
  private static final String WAITS = "offheap.Request$Promise";

  /** A first call, and a class that only the rehearsal can have loaded by its end. */
  @SuppressWarnings("FutureReturnValueIgnored") // The copy is dropped, with all that is open.
  public enum FirstCall implements Callable<Object> {
    STRONG(TEARDOWN, () -> Strong.of("", _ -> {})),
    TWO_PHASES(TEARDOWN, () -> Strong.of("", _ -> {}, _ -> {})),
    IMMORTAL(TEARDOWN, () -> Strong.immortal("")),
    CYCLIC(TEARDOWN, () -> Strong.cyclic(_ -> new Thing())),
    CONFINED(TEARDOWN, () -> Confined.of("", _ -> {})),
    SCOPE(TEARDOWN, () -> Scope.open()),
    VARIABLE(TEARDOWN, () -> new AtomicStrong<>()),
    WEAK_VARIABLE(TEARDOWN, () -> new AtomicWeak<>()),
    QUEUE(TEARDOWN, () -> new OwningQueue<>(1)),
    MAP(TEARDOWN, () -> new SharedMap<>()),
    EXECUTOR(FUTURES, () -> Strong.of(new Thing()).deinitOn(_ -> {})),
    WHEN_FREED("internal.count.Handover", () -> Strong.of(new Thing()).whenFreed()),
    TASK(STAGES, () -> Handoff.lend(_ -> {}, new Thing(), _ -> null)),
    DURING(STAGES, () -> Handoff.during(new Thing(), _ -> new CompletableFuture<>())),
    THEN_ALL(FUTURES, () -> Handoff.thenAll(List.of(), _ -> {}, _ -> null)),
    AWAIT(STAGES, () -> Handoff.await(CompletableFuture.completedFuture(""), Duration.ZERO)),
    BLOCK(NATIVE, () -> OffHeap.unlimited().allocate(0)),
    ADOPTION("offheap.View", () -> OffHeap.unlimited().adopt(Arena.ofAuto().allocate(1), _ -> {})),
    NATIVE_STACK(NATIVE, () -> NativeStack.open()),
    POOL("offheap.pool.Pool$Large", () -> OffHeap.pooled(0)),
    WAIT(WAITS, () -> OffHeap.unlimited().allocate(0, Duration.ZERO)),
    PROMISE(WAITS, () -> OffHeap.withLimit(0).allocateWhenAvailable(1, _ -> {}));

    private final String needed;

    @SuppressWarnings("ImmutableEnumChecker") // None has any state.
    private final Callable<Object> call;

    FirstCall(String needed, Callable<Object> call) {
      this.needed = needed;
      this.call = call;
    }

    @Override
    public Object call() throws Exception {
      return call.call();
    }
  }

  private static final class Copy extends URLClassLoader {
    Copy() {
      super(new URL[] {home(Strong.class), home(Copy.class)}, getPlatformClassLoader());
    }

    private static URL home(Class<?> type) {
      return type.getProtectionDomain().getCodeSource().getLocation();
    }

    boolean hasLoaded(String name) {
      return findLoadedClass(name) != null;
    }
  }

  @ParameterizedTest
  @EnumSource
  void theFirstCallLoadsWhatLaterOnesNeed(FirstCall first) throws Exception {
    try (var copy = new Copy()) {
      Object same = copy.loadClass(FirstCall.class.getName()).getField(first.name()).get(null);

      ((Callable<?>) same).call();

      assertThat(copy.hasLoaded("io.arc4j." + first.needed)).as(first.needed).isTrue();
    }
  }
}
