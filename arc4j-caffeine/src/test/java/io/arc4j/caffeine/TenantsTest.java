package io.arc4j.caffeine;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/**
 * Six tenants' caches in one pool, whose shares add up to more than it has. Each tenant's sizes
 * drift, and its queries allocate beside its cache. Only pressure bounds half of the caches.
 */
class TenantsTest {
  private static final long MIB = 1 << 20;
  private static final int THREADS = 4;

  private record Tenant(OffHeap budget, OwningCache<Long, Block> cache) {}

  @Test
  void noRequestIsRefusedAndNothingIsLeft() throws Exception {
    run(16 * MIB, /* rounds= */ 4, /* operations= */ 100_000, () -> {});
  }

  @Test
  @Tag("soak")
  @EnabledOnOs(OS.LINUX)
  void residentMemoryIsFlatForAHundredMillionOperations() throws Exception {
    List<Long> resident = new ArrayList<>();

    run(
        64 * MIB,
        /* rounds= */ 20,
        /* operations= */ 5_000_000,
        () -> resident.add(residentMebibytes()));

    System.out.println("MiB resident after each round: " + resident);
    long warm = resident.get(1);
    assertThat(resident).allMatch(mebibytes -> mebibytes <= warm + 16);
  }

  private static void run(long limit, int rounds, int operations, Runnable afterEachRound)
      throws Exception {
    OffHeap pool = OffHeap.pooled(limit);
    try (Scope scope = Scope.open()) {
      List<Tenant> tenants = new ArrayList<>();
      for (int i = 0; i < 6; i++) {
        OffHeap budget = pool.child("tenant " + i, limit / 3);
        OwningCache<Long, Block> cache =
            i % 2 == 0
                ? scope.own(OwningCache.of(Caffeine.newBuilder()))
                : CacheSnippets.underPressure(budget, scope);
        if (i % 2 == 0) {
          scope.own(budget.onPressure(cache::evictOne));
        }
        tenants.add(new Tenant(budget, cache));
      }
      for (int round = 0; round < rounds; round++) {
        try (var threads = Executors.newFixedThreadPool(THREADS)) {
          int now = round;
          List<Callable<Void>> workers = new ArrayList<>();
          for (int i = 0; i < THREADS; i++) {
            var random = new SplittableRandom(round * THREADS + i);
            workers.add(() -> work(tenants, now, operations / THREADS, random));
          }
          for (Future<Void> worker : threads.invokeAll(workers)) {
            worker.get();
          }
        }
        assertThat(pool.usedBytes()).as("it is nearly full").isGreaterThan(limit / 2);
        assertThat(pool.reservedBytes()).isLessThanOrEqualTo(limit);
        afterEachRound.run();
      }
    }
    pool.trim();
    assertThat(pool.usedBytes() + pool.reservedBytes()).isZero();
  }

  private static Void work(
      List<Tenant> tenants, int round, int operations, SplittableRandom random) {
    for (int i = 0; i < operations; i++) {
      int which = random.nextInt(tenants.size());
      Tenant tenant = tenants.get(which);
      long key = random.nextLong(1L << random.nextInt(6, 19));
      int least = 256 << Math.abs((round + 2 * which) % 12 - 6);
      long bytes = random.nextInt(least, 2 * least);
      switch (random.nextInt(100)) {
        case 0 -> tenant.cache.invalidate(key);
        case 1 -> tenant.cache.put(key, stamped(tenant.budget, bytes, key));
        case 2 -> stamped(tenant.budget, random.nextInt(1000) == 0 ? MIB : 8 * bytes, key).close();
        default -> {
          try (Strong<Block> block =
              tenant.cache.acquire(key, _ -> stamped(tenant.budget, bytes, key))) {
            if (View.use(block, all -> all.get(JAVA_LONG_UNALIGNED, all.byteSize() - 8)) != key) {
              throw new AssertionError("The block of " + key + " holds another's bytes.");
            }
          }
        }
      }
    }
    return null;
  }

  private static Strong<Block> stamped(OffHeap budget, long bytes, long key) {
    try (Strong<Block> block = budget.allocate(bytes);
        View view = View.confined(block)) {
      view.segment().set(JAVA_LONG_UNALIGNED, bytes - 8, key);
      return block.move();
    }
  }

  private static long residentMebibytes() {
    try {
      String status = Files.readString(Path.of("/proc/self/status"));
      return Long.parseLong(status.replaceFirst("(?s).*VmRSS:\\s*(\\d+).*", "$1")) / 1024;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
