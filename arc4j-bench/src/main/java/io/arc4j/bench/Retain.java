package io.arc4j.bench;

import io.arc4j.Strong;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The plainest comparison, before and after {@link SlowPaths}. It also compiles for Java 17. */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public class Retain extends Defaults {
  @Param({"false", "true"})
  public boolean afterSlowPaths;

  private final NettyCounted netty = new NettyCounted(new Resource());
  private final Strong<Resource> strong = Strong.of(new Resource());

  @Setup
  public void season() {
    if (afterSlowPaths) {
      SlowPaths.runAll();
    }
  }

  @Benchmark
  public Object netty() {
    return netty.retainReadRelease();
  }

  @Benchmark
  public Object strong() {
    try (Strong<Resource> mine = strong.retain()) {
      return mine.get().read();
    }
  }
}
