package io.arc4j.bench;

import io.arc4j.Scope;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** How a scope's operations grow with what it holds. */
public abstract class Scopes extends Defaults {
  Scope scope = Scope.open();

  void fill(int resources) {
    scope.close();
    scope = Scope.open();
    var resource = new Resource();
    for (int i = 0; i < resources; i++) {
      scope.own(resource);
    }
  }

  public static class Moving extends Scopes {
    @Param({"10", "10000"})
    public int resources;

    @Setup
    public void fill() {
      fill(resources);
    }

    @Benchmark
    public void move() {
      scope = scope.move();
    }
  }

  /** Each call takes long enough that a set-up before it does not blur the timing. */
  public static class Closing extends Scopes {
    @Param({"100000", "1000000"})
    public int resources;

    @Setup(Level.Invocation)
    public void fill() {
      fill(resources);
    }

    @Benchmark
    public void close() {
      scope.close();
    }
  }
}
