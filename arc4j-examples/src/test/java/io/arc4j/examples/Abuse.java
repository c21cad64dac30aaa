package io.arc4j.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.arc4j.Action;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.logging.Logger;

/**
 * What a careless user does to a binding. Each runs in a JVM of its own, since a fault would end
 * it.
 */
public enum Abuse {
  NONE,
  CLOSE_DURING_A_CALL,
  CLOSE_FROM_A_CALLBACK,
  CLOSE_TWICE,
  RACE_A_CLOSE,
  CLOSE_THE_PARENT_FIRST,
  THROW_FROM_A_CALLBACK,
  FORGET_A_CLOSE;

  private static final Logger LOGGER = Logger.getLogger("io.arc4j");
  private static final List<String> LOGGED = new CopyOnWriteArrayList<>();

  /**
   * Runs a class's main with this abuse as its argument. It needs a library, unless it is skipped.
   */
  @SuppressWarnings("restricted")
  public void commitIn(Class<?> main, String library) throws Exception {
    try {
      var _ = SymbolLookup.libraryLookup(library, Arena.global());
    } catch (IllegalArgumentException missing) {
      assumeTrue(System.getenv("CI") != null, "This test needs " + library);
    }
    assertThat(ChildJvm.run(main, name())).endsWith("survived\n").doesNotContain("CRITICAL");
  }

  /** In that JVM: runs the abuse, and checks that it has left and logged only what it should. */
  public static void commit(String name, Action<Abuse, Exception> body) throws Exception {
    LOGGER.setFilter(record -> !LOGGED.add(record.getMessage()));
    Abuse abuse = valueOf(name);
    if (abuse == FORGET_A_CLOSE) {
      body.run(abuse); // With no tracker, which would keep what is lost.
    } else {
      try (LeakTracker tracker = LeakTracker.start()) {
        body.run(abuse);
        assertThat(tracker.report().isEmpty()).as("%s", tracker.report()).isTrue();
      }
      assertThat(LOGGED)
          .allMatch(
              message -> abuse == THROW_FROM_A_CALLBACK || message.contains("had been closed"));
    }
    System.out.println("survived");
  }

  /** Waits for the leak log to name a type. It looks for leaks when a later value is made. */
  public static void awaitLeakOf(String type) {
    for (int i = 0; i < 200 && LOGGED.stream().noneMatch(message -> message.contains(type)); i++) {
      System.gc();
      Strong.of("a later value", _ -> {}).close();
    }
    assertThat(LOGGED)
        .anyMatch(message -> message.contains("never closed") && message.contains(type));
  }

  /** Runs two things at once. Either may be told that something is closed. */
  public static void race(Runnable first, Runnable second) throws Exception {
    var start = new CyclicBarrier(2);
    var other = new FutureTask<>(() -> runAfter(start, first));
    Thread.ofPlatform().start(other);
    runAfter(start, second);
    other.get();
  }

  public static void onAnotherThread(Runnable task) {
    CompletableFuture.runAsync(task, Thread.ofPlatform()::start).join();
  }

  private static Void runAfter(CyclicBarrier start, Runnable task) throws Exception {
    start.await();
    try {
      task.run();
    } catch (IllegalStateException closed) {
      assertThat(closed).hasMessageContaining("close");
    }
    return null;
  }
}
