package io.arc4j.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.ChildProcess;
import io.arc4j.Logged;
import io.arc4j.Threads;
import io.arc4j.offheap.NativeStack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Mixes every operation on platform and virtual threads. The `soak` profile does so at length. */
class SoakTest {
  private static final int THREADS = 6;
  private static final int BATCH = 2_000;
  private static final long MAX_GROWTH_KIB = 32 * 1024;

  @Test
  @Timeout(value = 1, unit = TimeUnit.HOURS)
  void everythingDiesOnceAndMemoryStaysFlat() throws Exception {
    // A JVM of its own, whose heap is resident from the start: any growth is then native.
    String output =
        ChildProcess.java(
            List.of(
                "--enable-native-access=ALL-UNNAMED",
                "-Xms128m",
                "-Xmx128m",
                "-XX:+AlwaysPreTouch"),
            SoakTest.class,
            System.getProperty("soak.operations", "5000000"),
            System.getProperty("soak.seconds", "120"));

    assertThat(output).startsWith("Soaked");
    Files.writeString(Path.of("target/soak.txt"), output);
  }

  public static void main(String[] args) throws Exception {
    long target = Long.parseLong(args[0]);
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.parseLong(args[1]));
    var census = new Census();
    long warm;
    long end;
    try (var logged = new Logged();
        var workload = new Workload(census)) {
      run(workload, census, target / 4, deadline, logged);
      warm = residentKib();
      run(workload, census, target, deadline, logged);
      end = residentKib();
    }

    assertThat(census.fault.get()).isNull();
    assertThat(census.operations.sum())
        .as("operations within the time")
        .isGreaterThanOrEqualTo(target);
    assertThat(census.deinited.sum()).isEqualTo(census.born.sum()).isEqualTo(census.freed.sum());
    assertThat(census.heap.usedBytes()).isZero();
    census.pool.trim();
    assertThat(census.pool.usedBytes() + census.pool.reservedBytes()).isZero();
    assertThat(census.refusals.sum()).isPositive();
    if (target >= 100_000_000) { // Before that, the JIT is still taking memory.
      assertThat(end - warm).isLessThan(MAX_GROWTH_KIB);
    }
    System.out.printf(
        "Soaked: %s operations, %s objects, %s refusals; resident KiB %d after a quarter, %d at the"
            + " end%n",
        census.operations, census.born, census.refusals, warm, end);
  }

  private static void run(
      Workload workload, Census census, long until, long deadline, Logged logged) {
    Callable<Void> worker =
        () -> {
          try (NativeStack stack = NativeStack.open()) {
            while (census.operations.sum() < until
                && census.fault.get() == null
                && System.nanoTime() - deadline < 0) {
              for (int i = 0; i < BATCH; i++) {
                workload.step(ThreadLocalRandom.current(), stack);
              }
              census.operations.add(BATCH);
              logged.drain().forEach(census::judge);
              LockSupport.parkNanos(1); // A virtual thread would otherwise keep its carrier.
            }
          }
          return null;
        };
    try (var platform = Executors.newCachedThreadPool();
        var virtual = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Future<Void>> workers =
          IntStream.range(0, THREADS)
              .mapToObj(i -> (i % 2 == 0 ? platform : virtual).submit(worker))
              .toList();
      platform.close();
      virtual.close();
      workers.forEach(Threads::join);
    }
  }

  /** Returns 0 where the system does not say. */
  private static long residentKib() throws IOException {
    Path status = Path.of("/proc/self/status");
    return Files.exists(status)
        ? Long.parseLong(Files.readString(status).replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1"))
        : 0;
  }
}
