package io.arc4j.offheap;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.ChildProcess;
import io.arc4j.Confined;
import io.arc4j.Handoff;
import io.arc4j.Logged;
import io.arc4j.Probe;
import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a program with no flag logs. Each scenario has a JVM of its own. */
@Tag("large")
@SuppressWarnings("ReachabilityFenceUsage") // Nothing is left to keep alive after a failure.
class LeakLogTest {
  private static final String LEAK = "A value became unreachable";
  private static final OffHeap HEAP = OffHeap.unlimited();

  private record Rare() {}

  private static String run(String scenario, String... flags) throws Exception {
    var options = new ArrayList<>(List.of(flags));
    options.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-Xmx64m"));
    return ChildProcess.java(options, LeakLogTest.class, scenario);
  }

  private static Stream<String> leaksIn(String output) {
    return output.lines().filter(line -> line.startsWith(LEAK));
  }

  @Test
  void eachPlaceInAQuietProgramIsReportedOnce() throws Exception {
    String output = run("quiet");

    assertThat(leaksIn(output)).hasSize(3);
    assertThat(output)
        .contains(
            "io.arc4j.Probe from Strong.of",
            "java.lang.String from Strong.build",
            "io.arc4j.offheap.Block from OffHeap.allocate")
        .containsPattern("at .*leakAtThreePlaces\\(LeakLogTest.java:\\d+\\)")
        .contains("-Darc4j.leaks=all");
  }

  @Test
  void theFlagTurnsItOff() throws Exception {
    assertThat(run("quiet", "-Darc4j.leaks=off")).isEmpty();
  }

  @Test
  void aRareTypeIsFoundAmongMillionsOfBlocks() throws Exception {
    assertThat(leaksIn(run("rare"))).singleElement().asString().contains("LeakLogTest$Rare");
  }

  @Test
  void aTypeThatHasBeenBusyIsStillWatched() throws Exception {
    assertThat(leaksIn(run("busy"))).singleElement().asString().contains("Block");
  }

  @Test
  void valuesOfAMapAndConfinedOnesAreFound() throws Exception {
    assertThat(leaksIn(run("holders"))).hasSize(2).anyMatch(line -> line.contains("Confined.of"));
  }

  @Test
  void aCorrectProgramUnderConstantCollectionLogsNothingAndKeepsNoThread() throws Exception {
    assertThat(run("correct")).isEmpty();
  }

  public static void main(String[] args) throws Exception {
    var map = new SharedMap<String, Probe>();
    try (var logged = new Logged()) {
      switch (args[0]) {
        case "quiet" -> IntStream.range(0, 5).forEach(_ -> leakAtThreePlaces());
        case "rare" -> {
          churn(1_000_000);
          var _ = Strong.of(new Rare(), _ -> {});
          churn(1_000_000);
        }
        case "busy" -> {
          churn(1_000_000);
          for (long end = System.nanoTime() + 200_000_000;
              end - System.nanoTime() > 0;
              LockSupport.parkNanos(1_000)) {
            IntStream.range(0, 10).forEach(_ -> HEAP.allocate(1).get());
          }
        }
        case "holders" -> {
          var _ = map.acquire("key", _ -> Strong.of(new Probe()));
          var _ = Confined.of(new Probe());
        }
        default -> behaveUnderCollection(map);
      }
      for (int i = 0; i < 20; i++) {
        collect();
        Strong.of(i, _ -> {}).close();
      }
      logged.messages().forEach(System.out::println);
    }
    Reference.reachabilityFence(map);
  }

  private static void leakAtThreePlaces() {
    var _ = Strong.of(new Probe());
    var _ = Strong.build(_ -> "built");
    var _ = HEAP.allocate(8);
  }

  private static void churn(int blocks) {
    for (int i = 0; i < blocks; i++) {
      HEAP.allocate(8).close();
    }
  }

  private static void behaveUnderCollection(SharedMap<String, Probe> map) throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    try (var pool = Executors.newSingleThreadExecutor()) {
      for (int i = 0; i < 50; i++) {
        var gate = new CountDownLatch(1);
        var _ = pool.submit(() -> gate.await(1, TimeUnit.MINUTES));
        var task =
            Handoff.submit(pool, map.acquire("key", _ -> Strong.of(new Probe())), Probe::use);
        Strong.of(new Probe()).deinitOn(pool).close();
        Confined.of(new Probe()).close();
        try (Strong<Block> block = HEAP.allocate(8)) {
          Block.slice(block, 0, 4).close();
        }
        System.gc();
        gate.countDown();
        Threads.join(task);
      }
    }
    var left = new HashSet<Thread>();
    for (int i = 0; i < 500 && (i == 0 || !left.isEmpty()); i++) {
      collect();
      left = new HashSet<>(Thread.getAllStackTraces().keySet());
      left.removeAll(before);
    }
    left.forEach(System.out::println);
  }

  /** Returns once the collector has queued what was unreachable. */
  private static void collect() throws InterruptedException {
    var queue = new ReferenceQueue<>();
    var marker = new PhantomReference<>(new Object(), queue);
    System.gc();
    queue.remove();
    Reference.reachabilityFence(marker);
  }
}
