package io.arc4j.bench;

import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Benchmarks that run in a JVM whose profiles of the library's code say that anything can happen.
 */
public abstract class Seasoned extends Defaults {
  static final String PARAMETER = "seasoned";

  @Param("true")
  public boolean seasoned;

  @Setup
  public void season() {
    if (seasoned) {
      SlowPaths.runAll();
    }
  }
}
