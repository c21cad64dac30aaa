package io.arc4j.bench;

import io.arc4j.Confined;
import io.arc4j.Strong;
import java.io.IOException;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import org.openjdk.jmh.annotations.Benchmark;

/** Put a resource under management and release it, which closes it. */
public class Lifetime extends Seasoned {
  private static final Cleaner CLEANER = Cleaner.create();

  private final Resource resource = new Resource();
  private final Runnable close = resource::close;

  @Benchmark
  public void netty() {
    new NettyCounted(resource).release();
  }

  @Benchmark
  public void lucene() throws IOException {
    new LuceneCounted(resource).decRef();
  }

  @Benchmark
  public void cleaner() {
    var owner = new Object();
    try {
      CLEANER.register(owner, close).clean();
    } finally {
      Reference.reachabilityFence(owner);
    }
  }

  @Benchmark
  public void strong() {
    Strong.of(resource).close();
  }

  @Benchmark
  public void confined() {
    Confined.of(resource).close();
  }
}
