package io.arc4j.bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** Allocate native memory, touch it and free it. */
public abstract class Allocation extends Defaults {
  @Param({"256", "" + Allocator.LARGE})
  public int bytes;

  public static class Here extends Allocation {
    @Param public Allocator allocator = Allocator.ARC4J;

    @Benchmark
    public void free() throws Exception {
      allocator.free(allocator.allocate(bytes));
    }
  }

  /** A confined arena cannot be freed elsewhere, and a direct buffer always is. */
  public static class Elsewhere extends Allocation {
    @Param({"ARC4J", "NETTY", "POOLED", "ARROW", "SHARED", "MALLOC"})
    public Allocator allocator = Allocator.ARC4J;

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
}
