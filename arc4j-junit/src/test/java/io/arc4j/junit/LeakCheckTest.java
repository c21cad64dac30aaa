package io.arc4j.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.arc4j.Handoff;
import io.arc4j.Scope;
import io.arc4j.Strong;
import java.io.StringReader;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.testkit.engine.EngineExecutionResults;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Event;

/** Runs the nested classes through JUnit's test kit. Surefire does not run them itself. */
@LeakCheck.Off // Those classes leak on purpose.
class LeakCheckTest {

  /** Returns what failed, by display name, once {@code tests} tests have been seen to run. */
  private static Map<String, Throwable> failures(Class<?> type, int tests) {
    return failures(type, tests, Map.of());
  }

  private static Map<String, Throwable> failures(
      Class<?> type, int tests, Map<String, String> settings) {
    EngineExecutionResults results =
        EngineTestKit.engine("junit-jupiter")
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "true")
            .configurationParameter("junit.jupiter.execution.parallel.config.strategy", "fixed")
            .configurationParameter(
                "junit.jupiter.execution.parallel.config.fixed.parallelism", "4")
            .configurationParameters(settings)
            .selectors(DiscoverySelectors.selectClass(type))
            .execute();
    assertThat(results.testEvents().finished().count()).isEqualTo(tests);
    Map<String, Throwable> failures = new HashMap<>();
    for (Event event : results.allEvents().failed().list()) {
      failures.put(
          event.getTestDescriptor().getDisplayName(),
          event.getRequiredPayload(TestExecutionResult.class).getThrowable().orElseThrow());
    }
    return failures;
  }

  private static Strong<StringReader> take() {
    return Strong.of(new StringReader(""));
  }

  private static void onAnotherThread(Runnable task) {
    CompletableFuture.runAsync(task, work -> new Thread(work).start()).join();
  }

  @ExtendWith(LeakCheck.class)
  @Execution(ExecutionMode.CONCURRENT)
  static class Parallel {
    static final CyclicBarrier TOGETHER = new CyclicBarrier(4);
    static ExecutorService shared;

    @BeforeAll
    static void startTheSharedThread() throws Exception {
      shared = Executors.newSingleThreadExecutor();
      shared.submit(() -> {}).get();
    }

    @AfterAll
    static void stopIt() {
      shared.shutdown();
    }

    @BeforeEach
    @AfterEach
    void overlap() throws Exception {
      TOGETHER.await(2, TimeUnit.MINUTES);
    }

    @Test
    void innocent() {
      onAnotherThread(() -> take().close());
      Handoff.submit(shared, take(), unused -> take()).join().close();
    }

    @Test
    void worker() {
      onAnotherThread(LeakCheckTest::take);
    }

    @Test
    void handoff() {
      Handoff.submit(shared, take(), unused -> take()).join();
    }

    @Test
    void fork() throws Exception {
      try (Scope scope = Scope.open()) {
        scope.fork(LeakCheckTest::take).get();
      }
    }
  }

  @Test
  void ofTestsThatRunTogetherOnlyThoseThatLeakFail() {
    Map<String, Throwable> failures = failures(Parallel.class, 4);

    assertThat(failures).containsOnlyKeys("worker()", "handoff()", "fork()");
    assertThat(failures.values())
        .allSatisfy(failure ->
            assertThat(failure)
                .isInstanceOf(AssertionError.class)
                .hasMessageStartingWith(
                    "1 open handle:\n1 x Strong<java.io.StringReader> from Strong.of")
                .hasMessageContaining("at io.arc4j.junit.LeakCheckTest.take("));
  }

  @ExtendWith(LeakCheck.class)
  static class Fixtures {
    static final Strong<StringReader> CONSTANT = take();
    static Strong<StringReader> fixture;
    final Strong<StringReader> field = take();

    @BeforeAll
    static void open() {
      fixture = take();
    }

    @AfterAll
    static void close() {
      fixture.close();
    }

    @Test
    void closesItsField() {
      fixture.retain().close();
      field.close();
    }

    @Test
    void forgetsItsField() {
      assertThat(CONSTANT.isOpen()).isTrue();
    }

    @Test
    @LeakCheck.Off
    void exempt() {
      take();
    }

    @Test
    @EnabledIfSystemProperty(named = "no.such.property", matches = "set")
    void skipped() {
      take();
    }

    @Test
    void failsAnyway() {
      throw new IllegalStateException("its own failure");
    }
  }

  @Test
  void fixturesAreTheClassesAndFieldsAreTheTests() {
    Map<String, Throwable> failures = failures(Fixtures.class, 4);

    assertThat(failures).containsOnlyKeys("forgetsItsField()", "failsAnyway()");
    assertThat(failures.get("failsAnyway()")).hasMessage("its own failure");
    assertThat(failures.get("failsAnyway()").getSuppressed()).hasSize(1);
  }

  @ExtendWith(LeakCheck.class)
  @DisplayName("the class")
  static class ForgottenFixture {
    @BeforeAll
    static void forget() {
      take();
    }

    @TestFactory
    Stream<DynamicTest> dynamic() {
      return Stream.of(
          dynamicTest("clean", () -> take().close()), dynamicTest("leaky", LeakCheckTest::take));
    }
  }

  @Test
  void aForgottenFixtureFailsTheClassAndADynamicTestFailsAlone() {
    Map<String, Throwable> failures = failures(ForgottenFixture.class, 2);

    assertThat(failures).containsOnlyKeys("the class", "leaky");
    assertThat(failures.get("the class")).hasMessageContaining("ForgottenFixture.forget(");
  }

  @ExtendWith(LeakCheck.class)
  static class WorkerInAField {
    final ExecutorService worker = Executors.newSingleThreadExecutor();

    WorkerInAField() {
      worker.execute(() -> {});
    }

    @Test
    void leaky() throws Exception {
      worker.submit(LeakCheckTest::take).get();
      worker.shutdown();
    }
  }

  @Test
  void aThreadThatTheConstructorStartedIsTheTests() {
    assertThat(failures(WorkerInAField.class, 1)).containsOnlyKeys("leaky()");
  }

  @ExtendWith(LeakCheck.class)
  static class AutoClosed {
    @AutoClose static Strong<StringReader> fixture;
    @AutoClose final Strong<StringReader> field = take();

    @BeforeAll
    static void open() {
      fixture = take();
    }

    @Test
    void clean() {
      assertThat(field.isOpen()).isTrue();
    }

    @Test
    void leaky() {
      field.retain();
    }
  }

  @Test
  void aLeakIsFoundThoughJUnitIsToldNotToCloseWhatItStores() {
    var off = Map.of("junit.jupiter.extensions.store.close.autocloseable.enabled", "false");

    assertThat(failures(AutoClosed.class, 2, off)).containsOnlyKeys("leaky()");
  }

  @ExtendWith(LeakCheck.class)
  @DisplayName("the class")
  static class Sourced {
    static Stream<Strong<StringReader>> handles() {
      return Stream.of(take(), take());
    }

    @ParameterizedTest
    @MethodSource("handles")
    void closedByJUnit(Strong<StringReader> handle) {
      assertThat(handle.isOpen()).isTrue();
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("handles")
    void forgotten(Strong<StringReader> handle) {
      assertThat(handle.isOpen()).isTrue();
    }
  }

  @Test
  void whatAMethodSourceOpensIsTheClasses() {
    Map<String, Throwable> failures = failures(Sourced.class, 4);

    assertThat(failures).containsOnlyKeys("the class");
    assertThat(failures.get("the class")).hasMessageContainingAll("2 open handles", ".handles(");
  }

  /** An exempt test leaks on a worker that JUnit may have started from a test that is waiting. */
  @ExtendWith(LeakCheck.class)
  @Execution(ExecutionMode.CONCURRENT)
  static class Workers {
    @TestFactory
    Stream<DynamicTest> innocent() {
      return Stream.generate(() -> dynamicTest("clean", () -> take().close())).limit(200);
    }

    @RepeatedTest(200)
    @LeakCheck.Off
    void exempt() {
      take();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"fork_join_pool", "worker_thread_pool"}) // The second is from JUnit 6.1.
  void junitsOwnWorkersBelongToNoTest(String pool) {
    var settings = Map.of("junit.jupiter.execution.parallel.config.executor-service", pool);

    assertThat(failures(Workers.class, 400, settings)).isEmpty();
  }

  @Test
  void whatJUnitClosesIsNoLeak() {
    Map<String, Throwable> failures = failures(AutoClosed.class, 2);

    assertThat(failures).containsOnlyKeys("leaky()");
    assertThat(failures.get("leaky()"))
        .hasStackTraceContaining("1 x Strong<java.io.StringReader> from Strong.retain");
  }

  private static final Map<String, String> ONE_AT_A_TIME =
      Map.of("junit.jupiter.execution.parallel.enabled", "false");

  @ExtendWith(LeakCheck.class)
  @TestMethodOrder(MethodOrderer.MethodName.class)
  static class SharedThread {
    static ExecutorService shared;

    @BeforeAll
    static void start() {
      shared = Executors.newSingleThreadExecutor();
    }

    @Test
    void firstStartsTheThread() throws Exception {
      shared.submit(() -> take().close()).get();
    }

    @Test
    void leaky() throws Exception {
      shared.submit(LeakCheckTest::take).get();
    }

    @Test
    @LeakCheck.Off
    void leakyAndExempt() throws Exception {
      shared.submit(LeakCheckTest::take).get();
    }

    @Test
    void leftToAListenerThatRunsLater() {
      CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, shared).execute(take()::close);
    }

    @AfterAll
    static void stop() {
      shared.shutdown();
    }
  }

  @Test
  void aLeakOnAThreadOfAnEarlierTestFailsItsOwnTestAndALateCloseDoesNot() {
    assertThat(failures(SharedThread.class, 4, ONE_AT_A_TIME)).containsOnlyKeys("leaky()");
  }

  @ExtendWith(LeakCheck.class)
  static class LeakBetweenTests {
    @RegisterExtension
    static final AfterAllCallback STRANGER = context -> onAnotherThread(LeakCheckTest::take);

    @Test
    void innocent() {
      take().close();
    }
  }

  @Test
  void aLeakOutsideAnyTestFailsTheClass() {
    assertThat(failures(LeakBetweenTests.class, 1, ONE_AT_A_TIME))
        .containsOnlyKeys("LeakCheckTest$LeakBetweenTests");
  }
}
