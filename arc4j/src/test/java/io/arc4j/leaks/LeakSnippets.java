package io.arc4j.leaks;

import io.arc4j.Weak;
import java.time.Duration;

/** The examples in the Javadoc of leak tracking, which takes them from here by region. */
final class LeakSnippets {
  private LeakSnippets() {}

  static void tracker(Runnable workload) {
    // @start region="tracker"
    try (LeakTracker tracker = LeakTracker.start()) {
      workload.run();
      System.out.println(tracker.report());
    }
    // @end
  }

  static void shutDown(LeakTracker tracker, Weak<?> watch) throws Exception {
    if (!watch.awaitDeinit(Duration.ofSeconds(5))) {
      System.err.println(tracker.holdersOf(watch));
    }
  }
}
