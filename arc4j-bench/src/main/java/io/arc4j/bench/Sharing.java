package io.arc4j.bench;

import io.arc4j.Strong;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jmh.annotations.Benchmark;

/** Become an owner of a live object, read it, and let go. Subclasses choose the threads. */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public abstract class Sharing extends Seasoned {
  private final NettyCounted netty = new NettyCounted(new Resource());
  private final LuceneCounted lucene = new LuceneCounted(new Resource());
  private final AtomicInteger count = new AtomicInteger(1);
  private final Resource resource = new Resource();
  final Strong<Resource> strong = Strong.of(new Resource());

  @Benchmark
  public Object netty() {
    return netty.retainReadRelease();
  }

  @Benchmark
  public Object lucene() throws IOException {
    LuceneCounted counted = lucene;
    counted.incRef();
    try {
      return counted.get().read();
    } finally {
      counted.decRef();
    }
  }

  @Benchmark
  public Object atomicAdds() {
    AtomicInteger counter = count;
    counter.getAndIncrement();
    try {
      return resource.read();
    } finally {
      counter.getAndDecrement();
    }
  }

  @Benchmark
  public Object retain() {
    return retainGetClose(strong);
  }

  static Object retainGetClose(Strong<Resource> owner) {
    try (Strong<Resource> mine = owner.retain()) {
      return mine.get().read();
    }
  }
}
