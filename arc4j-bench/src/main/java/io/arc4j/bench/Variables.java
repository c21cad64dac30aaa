package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.lucene.search.ReferenceManager;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Threads;

/**
 * Read the current value of a variable that a writer could replace. Subclasses choose the threads.
 */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public abstract class Variables extends Seasoned {
  final AtomicStrong<Resource> variable = new AtomicStrong<>(Strong.of(new Resource()));
  final Manager manager = new Manager();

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
  public Object load() {
    try (Strong<Resource> mine = requireNonNull(variable.load())) {
      return mine.get().read();
    }
  }

  @Benchmark
  public Object read() {
    return variable.read(Resource::read);
  }

  public static class One extends Variables {}

  /** A third thread replaces both values every millisecond. */
  @Threads(2)
  public static class Two extends Variables {
    private final ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();

    @Setup
    public void start() {
      Runnable replace =
          () -> {
            variable.store(Strong.of(new Resource()));
            manager.refresh();
          };
      var _ = writer.scheduleAtFixedRate(replace, 0, 1, TimeUnit.MILLISECONDS);
    }

    @TearDown
    public void stop() {
      writer.close();
    }
  }

  /** Replace a value from inside a read of it, so that the writer has a reader to provide for. */
  public static class Replacing extends Seasoned {
    private final AtomicStrong<Resource> variable = new AtomicStrong<>(Strong.of(new Resource()));
    private final Manager manager = new Manager();

    @Benchmark
    public void lucene() throws IOException {
      Counted counted = manager.acquire();
      try {
        manager.refresh();
      } finally {
        manager.release(counted);
      }
    }

    @Benchmark
    public Object store() {
      return variable.read(old -> {
        variable.store(Strong.of(new Resource()));
        return old.read();
      });
    }
  }

  record Counted(Resource resource, AtomicInteger count) {}

  /** Counts as the readers behind Lucene's own managers do: a CAS loop up, an atomic add down. */
  static final class Manager extends ReferenceManager<Counted> {
    Manager() {
      current = new Counted(new Resource(), new AtomicInteger(1));
    }

    void refresh() {
      try {
        maybeRefreshBlocking();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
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
    protected Counted refreshIfNeeded(Counted counted) {
      return new Counted(new Resource(), new AtomicInteger(1));
    }
  }
}
