package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.Confined;
import io.arc4j.Strong;
import io.arc4j.Weak;
import java.util.concurrent.CompletableFuture;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** One thread shares an object with itself, in each of the states that the object can be in. */
@SuppressWarnings("UnclosedHandleField") // The state lasts as long as the JVM.
public class OneThread extends Sharing {

  /** An object with a side table. */
  @State(Scope.Thread)
  public static class Promoted {
    final Strong<Resource> strong = Strong.of(new Resource());
    final Weak<Resource> weak = strong.weak();
  }

  /** An object one of whose handles was closed by a thread that did not make it. */
  @State(Scope.Thread)
  public static class HandedOff {
    final Strong<Resource> strong = Strong.of(new Resource());

    @Setup
    public void handOff() {
      CompletableFuture.runAsync(strong.retain()::close).join();
    }
  }

  /** An object one of whose handles was moved to another thread, which closed it. */
  @State(Scope.Thread)
  public static class MovedAway {
    final Strong<Resource> strong = Strong.of(new Resource());

    @Setup
    public void handOff() {
      CompletableFuture.runAsync(strong.retain().move()::close).join();
    }
  }

  /** An object confined to the benchmark's thread, which is the one that JMH builds this on. */
  @State(Scope.Thread)
  public static class Local {
    final Confined<Resource> confined = Confined.of(new Resource());
  }

  @Benchmark
  public Object use() {
    return strong.use(Resource::read);
  }

  @Benchmark
  public Object retainPromoted(Promoted state) {
    return retainGetClose(state.strong);
  }

  @Benchmark
  public Object usePromoted(Promoted state) {
    return state.strong.use(Resource::read);
  }

  @Benchmark
  public Object weakLoad(Promoted state) {
    try (Strong<Resource> mine = requireNonNull(state.weak.load())) {
      return mine.get().read();
    }
  }

  @Benchmark
  public Object retainHandedOff(HandedOff state) {
    return retainGetClose(state.strong);
  }

  @Benchmark
  public Object useHandedOff(HandedOff state) {
    return state.strong.use(Resource::read);
  }

  @Benchmark
  public Object retainAfterMove(MovedAway state) {
    return retainGetClose(state.strong);
  }

  @Benchmark
  public Object confined(Local state) {
    try (Confined<Resource> mine = state.confined.retain()) {
      return mine.get().read();
    }
  }
}
