package io.arc4j.bench;

import io.arc4j.Confined;
import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.Unowned;
import io.arc4j.Weak;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Each method lets what it makes escape, so that the bytes it allocates are those objects' size.
 */
@Fork(1)
@Warmup(iterations = 1)
@Measurement(iterations = 1)
@SuppressWarnings({
  "UnclosedHandleField",
  "HandleUseAfterClose"
}) // Closed handles are what it weighs.
public class Footprint extends Defaults {
  private final Resource resource = new Resource();
  private final Strong<Resource> strong = Strong.of(resource);
  private final Weak<Resource> weak = strong.weak();

  @Benchmark
  public Object netty() {
    return new NettyCounted(resource);
  }

  @Benchmark
  public Object strongHandle() {
    return closed(strong.retain());
  }

  @Benchmark
  public Object weakHandle() {
    try (Weak<Resource> handle = weak.retain()) {
      return handle;
    }
  }

  @Benchmark
  public Object unownedHandle() {
    try (Unowned<Resource> handle = strong.unowned()) {
      return handle;
    }
  }

  @Benchmark
  public Object confinedHandle(OneThread.Local state) {
    try (Confined<Resource> handle = state.confined.retain()) {
      return handle;
    }
  }

  @Benchmark
  public Object objectAndHandle() {
    return closed(Strong.of(resource));
  }

  @Benchmark
  public Object promotedObjectAndHandles(Blackhole sink) {
    try (Strong<Resource> handle = Strong.of(resource);
        Weak<Resource> first = handle.weak()) {
      sink.consume(first);
      return handle;
    }
  }

  private static Object closed(@Consumed Strong<Resource> handle) {
    handle.close();
    return handle;
  }
}
