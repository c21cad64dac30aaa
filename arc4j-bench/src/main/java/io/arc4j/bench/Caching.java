package io.arc4j.bench;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Strong;
import io.arc4j.caffeine.OwningCache;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.TearDown;

/** A hit in a full cache, a read of the value, and the release of its count. */
public class Caching extends Seasoned {
  private static final int ENTRIES = 1024;

  private final Integer[] keys = IntStream.range(0, ENTRIES).boxed().toArray(Integer[]::new);
  private final Cache<Integer, NettyCounted> plain =
      Caffeine.newBuilder().maximumSize(ENTRIES).build();

  // Like an OwningCache, this one does its upkeep on the reader's thread, and not on a second core.
  private final Cache<Integer, NettyCounted> direct =
      Caffeine.newBuilder().maximumSize(ENTRIES).executor(Runnable::run).build();

  private final OwningCache<Integer, Resource> owning =
      OwningCache.of(Caffeine.newBuilder().maximumSize(ENTRIES));
  private int next;

  @TearDown
  public void close() {
    owning.close();
  }

  @Benchmark
  public Object netty() {
    return hit(plain);
  }

  @Benchmark
  public Object nettyOnOneCore() {
    return hit(direct);
  }

  @Benchmark
  public Object owning() {
    try (Strong<Resource> value = owning.acquire(nextKey(), _ -> Strong.of(new Resource()))) {
      return value.get().read();
    }
  }

  private Object hit(Cache<Integer, NettyCounted> cache) {
    NettyCounted value = cache.get(nextKey(), _ -> new NettyCounted(new Resource()));
    value.retain();
    try {
      return value.resource.read();
    } finally {
      value.release();
    }
  }

  private Integer nextKey() {
    next = (next + 389) % ENTRIES;
    return keys[next];
  }
}
