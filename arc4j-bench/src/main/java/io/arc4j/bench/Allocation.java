package io.arc4j.bench;

import java.util.concurrent.CountDownLatch;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Allocate native memory, touch it and free it. */
public final class Allocation {
  private static final int SMALL = 256;
  private static final int LARGE = 16 << 10;

  private Allocation() {}

  public static class Small extends Defaults {
    @Param public Allocator allocator = Allocator.POOL;

    @Benchmark
    public void free() throws Exception {
      allocator.free(allocator.allocate(SMALL));
    }
  }

  public static class Large extends Defaults {
    @Param({"NETTY", "POOL", "POOL_ZEROED", "BYTE_BUFS"})
    public Allocator allocator = Allocator.POOL;

    @Benchmark
    public void free() throws Exception {
      allocator.free(allocator.allocate(LARGE));
    }
  }

  /** Another thread frees it. */
  public static class Elsewhere extends Defaults {
    @Param({"NETTY", "POOL", "UNPOOLED"})
    public Allocator allocator = Allocator.POOL;

    @Param({"256", "16384"})
    public int bytes;

    @SuppressWarnings("NullAway.Init")
    private Relay<Object> relay;

    @Setup
    public void start() {
      relay = new Relay<>(allocator::free);
    }

    @TearDown
    public void stop() throws Exception {
      relay.close();
    }

    @Benchmark
    public void free() {
      relay.pass(allocator.allocate(bytes));
    }
  }

  /** Each buffer has a virtual thread of its own, whose start is part of the time. */
  public static class Virtual extends Defaults {
    private static final int THREADS = 100_000;

    @Param({"NETTY", "POOL"})
    public Allocator allocator = Allocator.POOL;

    @Benchmark
    @OperationsPerInvocation(THREADS)
    public void free() throws InterruptedException {
      var done = new CountDownLatch(THREADS);
      Runnable task =
          () -> {
            try {
              allocator.free(allocator.allocate(SMALL));
            } catch (Exception e) {
              throw new AssertionError(e);
            } finally {
              done.countDown();
            }
          };
      for (int i = 0; i < THREADS; i++) {
        Thread.startVirtualThread(task);
      }
      done.await();
    }
  }
}
