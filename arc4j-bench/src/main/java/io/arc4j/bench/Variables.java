package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.lucene.search.ReferenceManager;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Threads;

/**
 * Read the current value of a variable that a writer could replace. Subclasses choose the threads.
 */
public abstract class Variables extends Defaults {
  private final AtomicStrong<Resource> variable = new AtomicStrong<>(Strong.of(new Resource()));
  private final Manager manager = new Manager();

  @Benchmark
  public Object lucene() throws IOException {
    Counted counted = manager.acquire();
    try {
      return counted.resource.read();
    } finally {
      manager.release(counted);
    }
  }

  @Benchmark
  public Object atomicStrong() {
    try (Strong<Resource> mine = requireNonNull(variable.load())) {
      return mine.get().read();
    }
  }

  public static class One extends Variables {}

  @Threads(2)
  public static class Two extends Variables {}

  private record Counted(Resource resource, AtomicInteger count) {}

  /** Counts as the readers behind Lucene's own managers do: a CAS loop up, an atomic add down. */
  private static final class Manager extends ReferenceManager<Counted> {
    Manager() {
      current = new Counted(new Resource(), new AtomicInteger(1));
    }

    @Override
    protected boolean tryIncRef(Counted counted) {
      for (int seen = counted.count.get(); seen > 0; seen = counted.count.get()) {
        if (counted.count.compareAndSet(seen, seen + 1)) {
          return true;
        }
      }
      return false;
    }

    @Override
    protected void decRef(Counted counted) {
      if (counted.count.decrementAndGet() == 0) {
        counted.resource.close();
      }
    }

    @Override
    protected int getRefCount(Counted counted) {
      return counted.count.get();
    }

    @Override
    protected @Nullable Counted refreshIfNeeded(Counted counted) {
      return null;
    }
  }
}
