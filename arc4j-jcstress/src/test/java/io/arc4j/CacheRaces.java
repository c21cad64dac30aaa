package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.caffeine.OwningCache;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LLL_Result;
import org.openjdk.jcstress.infra.results.LL_Result;

/** Races of an owning cache's readers and loads, against what removes its entries. */
public final class CacheRaces {
  private CacheRaces() {}

  /** Counts the values that are open. */
  abstract static class Values {
    final AtomicInteger open = new AtomicInteger();

    final Strong<AtomicReference<String>> open(String name) {
      open.incrementAndGet();
      return Strong.of(
          new AtomicReference<>(name),
          value -> {
            value.set("closed");
            open.decrementAndGet();
          });
    }

    static String read(Strong<AtomicReference<String>> handle) {
      try (handle) {
        return handle == null ? "none" : handle.get().get();
      }
    }
  }

  abstract static class WithCache extends Values {
    final OwningCache<String, AtomicReference<String>> cache =
        OwningCache.of(Caffeine.newBuilder());

    final int openAfterClose() {
      cache.close();
      return open.get();
    }
  }

  @JCStressTest
  @Outcome(id = "old, 0", expect = ACCEPTABLE, desc = "The reader came first, and kept it open.")
  @Outcome(id = "new, 0", expect = ACCEPTABLE, desc = "The eviction came first.")
  @State
  public static class EvictAgainstAcquire extends WithCache {
    public EvictAgainstAcquire() {
      cache.put("key", open("old"));
    }

    @Actor
    public void reader(LL_Result r) {
      r.r1 = read(cache.acquire("key", _ -> open("new")));
    }

    @Actor
    public void evictor() {
      cache.evictOne();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = openAfterClose();
    }
  }

  /** The writer changes the source and then invalidates, so the old version must not stay. */
  @JCStressTest
  @Outcome(
      id = {"none, 0", "new, 0"},
      expect = ACCEPTABLE,
      desc = "Nothing stale was kept.")
  @State
  public static class InvalidateAgainstLoad extends WithCache {
    volatile String source = "old";

    @Actor
    public void loader() {
      cache.acquire("key", _ -> open(source)).close();
    }

    @Actor
    public void writer() {
      source = "new";
      cache.invalidate("key");
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = read(cache.acquireIfPresent("key"));
      r.r2 = openAfterClose();
    }
  }

  /** {@link InvalidateAgainstLoad} with a load that stores its value whatever has happened. */
  @JCStressTest
  @Outcome(
      id = {"none, 0", "new, 0"},
      expect = ACCEPTABLE,
      desc = "Nothing stale was kept.")
  @State
  public static class BrokenLoad extends WithCache {
    volatile String source = "old";

    @Actor
    public void loader() {
      cache.put("key", open(source));
    }

    @Actor
    public void writer() {
      source = "new";
      cache.invalidate("key");
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r1 = read(cache.acquireIfPresent("key"));
      r.r2 = openAfterClose();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"left, left, 0", "right, right, 0"},
      expect = ACCEPTABLE,
      desc = "They shared one load.")
  @State
  public static class TwoMisses extends WithCache {
    CompletableFuture<Strong<AtomicReference<String>>> future;

    @Actor
    public void blockingCaller(LLL_Result r) {
      r.r1 = read(cache.acquire("key", _ -> open("left")));
    }

    @Actor
    public void asynchronousCaller() {
      future = cache.acquireAsync("key", _ -> CompletableFuture.completedFuture(open("right")));
    }

    @Arbiter
    public void afterwards(LLL_Result r) {
      r.r2 = read(future.getNow(null));
      r.r3 = openAfterClose();
    }
  }

  @JCStressTest
  @Outcome(
      id = {"value, 0", "refused, 0"},
      expect = ACCEPTABLE,
      desc = "The closed cache kept nothing.")
  @State
  public static class CloseAgainstLoad extends WithCache {
    @Actor
    public void loader(LL_Result r) {
      try {
        r.r1 = read(cache.acquire("key", _ -> open("value")));
      } catch (IllegalStateException closed) {
        r.r1 = "refused";
      }
    }

    @Actor
    public void closer() {
      cache.close();
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = open.get();
    }
  }
}
