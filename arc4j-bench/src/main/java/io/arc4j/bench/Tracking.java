package io.arc4j.bench;

import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** What finding leaks costs. These do not run the slow paths first, which would be tracked too. */
public class Tracking extends Defaults {
  private final Resource resource = new Resource();

  @Benchmark
  public void byDefault() {
    Strong.of(resource).close();
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Darc4j.leaks=off")
  public void off() {
    Strong.of(resource).close();
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Darc4j.leaks=sample")
  public void sample() {
    Strong.of(resource).close();
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Darc4j.leaks=all")
  public void all() {
    Strong.of(resource).close();
  }

  /** Netty's detector is on its buffers, so both sides of this comparison allocate one. */
  @Benchmark
  @Fork(jvmArgsPrepend = "-Dio.netty.leakDetection.level=paranoid")
  public void nettyParanoid() throws Exception {
    Allocator.NETTY.free(Allocator.NETTY.allocate(256));
  }

  @Benchmark
  @Fork(jvmArgsPrepend = "-Darc4j.leaks=all")
  public void blockAll() throws Exception {
    Allocator.UNPOOLED.free(Allocator.UNPOOLED.allocate(256));
  }

  /** Half of the handles are leaks of their own, and each of those holds one of the others. */
  @State(Scope.Benchmark)
  public static class Leaks {
    @Param({"100000", "1000000"})
    public int handles;

    final LeakTracker tracker = LeakTracker.start();

    @Setup
    @SuppressWarnings("HandleLeak")
    public void leak() {
      for (int i = 0; i < handles / 2; i++) {
        var _ = Strong.of(List.of(Strong.of(new Resource())), _ -> {});
      }
    }
  }

  @Benchmark
  @Fork(
      value = 1,
      jvmArgsAppend = {"-Xms4g", "-Xmx4g", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
  @Warmup(iterations = 2)
  public String report(Leaks leaks) {
    return leaks.tracker.report().toString();
  }
}
