package io.arc4j.bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Threads;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Two threads share one object. With nothing to do between updates of its count, a long pause after
 * a lost race looks like a gain. The rows with some work in between show what such a pause costs.
 */
@Threads(2)
public class TwoThreads extends Sharing {
  private static final int WORK = 50;

  @Benchmark
  public Object nettyAndWork() {
    Blackhole.consumeCPU(WORK);
    return netty();
  }

  @Benchmark
  public Object retainAndWork() {
    Blackhole.consumeCPU(WORK);
    return retain();
  }
}
