package io.arc4j;

import static io.arc4j.Threads.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.internal.Platform;
import io.arc4j.junit.LeakCheck;
import io.arc4j.leaks.LeakReport.Leak;
import io.arc4j.leaks.LeakTracker;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringWriter;
import java.io.Writer;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@SuppressWarnings("FutureReturnValueIgnored") // What happens to an abandoned result is the subject.
class OwnerTest {
  private final Probe probe = new Probe();

  record Pair(Strong<Probe> first, Strong<Probe> second) implements Owner {
    static Pair of(Strong<Probe> handle) {
      return new Pair(handle, handle.retain());
    }

    @Override
    public void close() {
      try (first) {
        second.close();
      }
    }
  }

  /** Public, for a class loader that defines its own. */
  public interface PlugIn extends AutoCloseable {}

  /** Each turns a value's only handle into another kind of owner. */
  static Stream<Named<Function<Strong<Probe>, Object>>> owners() {
    return Stream.of(
        Named.of("a user's record", Pair::of),
        Named.of("a variable", AtomicStrong::new),
        Named.of("a drop-in", handle -> dropIn(handle, AutoCloseable.class)),
        Named.of(
            "a stream",
            handle -> {
              try (handle) {
                return dropIn(handle.project(unused -> new StringWriter()), Writer.class);
              }
            }));
  }

  private static <I extends AutoCloseable> I dropIn(Strong<?> handle, Class<I> type) {
    try (handle) {
      return handle.as(type);
    }
  }

  @ParameterizedTest
  @MethodSource("owners")
  void aForksResultIsClosedIfNobodyFetchesIt(Function<Strong<Probe>, Object> owner) {
    try (Scope scope = Scope.open()) {
      scope.fork(() -> owner.apply(Strong.of(probe)));
    }
    probe.assertClosedOnce();
  }

  @ParameterizedTest
  @MethodSource("owners")
  void aCancelledTasksResultIsClosed(Function<Strong<Probe>, Object> owner) throws Exception {
    var started = new CountDownLatch(1);
    var cancelled = new CountDownLatch(1);
    try (var pool = Threads.Pool.single()) {
      CompletableFuture<Object> future =
          Handoff.submit(
              pool,
              Strong.immortal("input"),
              unused -> {
                started.countDown();
                await(cancelled);
                return owner.apply(Strong.of(probe));
              });
      await(started);
      future.cancel(false);
      cancelled.countDown();
    }
    probe.assertClosedOnce();
  }

  @ParameterizedTest
  @MethodSource("owners")
  void theResultOfAUseWhoseDeinitThrewIsClosed(Function<Strong<Probe>, Object> owner) {
    var failure = new IllegalStateException();
    Strong<AutoCloseable> handle = Strong.of(new Journal().failing("value", failure));

    assertThatThrownBy(() ->
            handle.use(unused -> {
              handle.close();
              return owner.apply(Strong.of(probe));
            }))
        .isSameAs(failure);

    probe.assertClosedOnce();
  }

  @Test
  void aResultThatIsNoOwnerIsLeftAlone() {
    try (Scope scope = Scope.open()) {
      scope.fork(() -> probe);
    }
    probe.assertOpen();
  }

  @Test
  void anOwnersCheckedFailureArrivesWrapped() {
    var failure = new IOException();
    Scope scope = Scope.open();
    scope.fork(() ->
        (Owner)
            () -> {
              throw failure;
            });

    assertThatThrownBy(scope::close).isInstanceOf(DeinitException.class).hasCause(failure);
  }

  @Test
  void aScopeTakesAUsersOwnerAsItIs() {
    try (Scope scope = Scope.open()) {
      Pair pair = Pair.of(Strong.of(probe));
      assertThat(scope.own(pair)).isSameAs(pair);
      assertThat(pair.first().isOpen()).isTrue();
    }
    probe.assertClosedOnce();
  }

  @Test
  void dropInsAreOwnersThoughTheirInterfacesLoaderCannotSeeOwner() throws Exception {
    try (Strong<Connection> database = Strong.of(DriverManager.getConnection("jdbc:sqlite:"));
        Connection connection = database.as(Connection.class);
        InputStream in = dropIn(Strong.of(InputStream.nullInputStream()), InputStream.class)) {
      assertThat(connection).isInstanceOf(Owner.class);
      assertThat(in).isInstanceOf(Owner.class);
      assertThat(connection.isValid(1)).isTrue();
    }
  }

  @Test
  void aDropInIsClosedThoughNoLoaderSeesBothItsInterfaceAndOwner() throws Exception {
    URL tests = PlugIn.class.getProtectionDomain().getCodeSource().getLocation();
    try (var loader = new URLClassLoader(new URL[] {tests}, /* parent= */ null)) {
      var type = loader.loadClass(PlugIn.class.getName()).asSubclass(AutoCloseable.class);
      Object plugIn = Proxy.newProxyInstance(loader, new Class<?>[] {type}, (it, m, args) -> null);
      try (Scope scope = Scope.open()) {
        scope.fork(() -> dropIn(Strong.of(plugIn, unused -> probe.close()), type));
      }
    }
    probe.assertClosedOnce();
  }

  @Test
  void aForkCannotGiveItsScopeAConfinedHandle() {
    try (Scope outer = Scope.open();
        Scope scope = Scope.open()) {
      for (Scope receiver : new Scope[] {scope, outer}) {
        var value = new Probe();
        Future<?> fork = scope.fork(() -> receiver.own(Confined.of(value)));

        assertThatThrownBy(fork::get)
            .cause()
            .isInstanceOf(IllegalArgumentException.class)
            .hasMessageContaining("share()");
        value.assertClosedOnce();
      }
    }
  }

  @Test
  void oneMoreScopeDoesNotHideAConfinedHandle() {
    var second = new Probe();
    try (Scope scope = Scope.open()) {
      Future<?> given = scope.fork(() -> scope.own(Scope.open()).own(Confined.of(probe)));
      Future<?> returned =
          scope.fork(() -> {
            Scope result = Scope.open();
            result.own(Confined.of(second));
            return result;
          });

      assertThatThrownBy(given::get).hasCauseInstanceOf(IllegalArgumentException.class);
      assertThatThrownBy(returned::get).hasCauseInstanceOf(IllegalArgumentException.class);
    }
    probe.assertClosedOnce();
    second.assertClosedOnce();
  }

  @Test
  void aForkMayGiveAConfinedHandleToAScopeOfItsOwn() throws Exception {
    try (Scope scope = Scope.open()) {
      Scope handedOver = Scope.open();
      scope
          .fork(() -> {
            try (Scope local = Scope.open();
                Scope moved = handedOver.move()) {
              moved.own(local.own(Confined.of(probe)).retain());
            }
            return null;
          })
          .get();
    }
    probe.assertClosedOnce();
  }

  @Test
  void aConfinedResultIsClosedOnTheForksThread() {
    try (Scope scope = Scope.open()) {
      Future<?> fork = scope.fork(() -> Confined.of(probe));

      assertThatThrownBy(fork::get).hasCauseInstanceOf(IllegalArgumentException.class);
      probe.assertClosedOnce();
      assertThat(probe.closer()).isNotSameAs(Thread.currentThread());
    }
  }

  @Test
  @LeakCheck.Off
  void reportsFollowAUsersOwnerAndAVariableToTheirHandles() {
    try (LeakTracker tracker = LeakTracker.start();
        Strong<Pair> pair = Strong.of(Pair.of(Strong.of(probe)));
        Pair loose = Pair.of(Strong.of(new Probe()));
        var variable = new AtomicStrong<>(loose.first().retain())) {
      assertThat(tracker.report().leaks())
          .filteredOn(leak -> leak.handle().contains("Pair"))
          .singleElement()
          .satisfies(leak -> assertThat(leak.held()).hasSize(2));
      assertThat(tracker.holdersOf(loose).leaks()).hasSize(3);
      assertThat(tracker.holdersOf(variable).leaks())
          .extracting(Leak::via)
          .contains("new AtomicStrong", "Strong.of");
    }
  }

  @Test
  void threadsThatClaimOneIdStillCloseAHandleOnce() {
    class Impostor extends Thread {
      Impostor(Runnable task) {
        super(task);
      }

      @Override
      @SuppressWarnings({"deprecation", "DeprecatedThreadMethods"})
      public long getId() {
        return 1;
      }
    }
    long[] ids = new long[2];
    Threads.run(Impostor::new, () -> ids[0] = Platform.currentThreadId(-1));
    Threads.run(Impostor::new, () -> ids[1] = Platform.currentThreadId(-2));

    assertThat(ids[0]).isNotEqualTo(ids[1]);
    try (Strong<Probe> owner = Strong.of(probe)) {
      Threads.run(
          Impostor::new,
          () -> {
            Strong<Probe> copy = owner.retain();
            copy.close();
            copy.close();
          });
      assertThat(owner.counts().strong()).isOne();
    }
  }
}
