package io.arc4j;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.arc4j.offheap.Pointer;
import java.lang.foreign.MemorySegment;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LL_Result;

/** A C object must be destroyed or consumed, once, and never under a loan. */
public final class PointerRaces {
  private PointerRaces() {}

  @JCStressTest
  @Outcome(id = "alive, consumed", expect = ACCEPTABLE, desc = "The loan ended first.")
  @Outcome(id = "alive, destroyed", expect = ACCEPTABLE, desc = "The loan was another owner.")
  @Outcome(id = "refused, consumed", expect = ACCEPTABLE, desc = "The consumer came first.")
  @State
  public static class UseAgainstConsume {
    @SuppressWarnings("JdkObsolete") // Both actors use it.
    final StringBuffer ends = new StringBuffer();

    final Strong<Pointer> pointer =
        Pointer.own("thing", MemorySegment.ofAddress(8), _ -> ends.append("destroyed")).move();

    @Actor
    public void user(LL_Result r) {
      try {
        r.r1 = Pointer.use(pointer, _ -> ends.isEmpty() ? "alive" : "gone");
      } catch (IllegalStateException closed) {
        r.r1 = "refused";
      }
    }

    @Actor
    public void consumer() {
      try {
        var _ = Pointer.consume(pointer, _ -> ends.append("consumed"));
      } catch (IllegalStateException shared) {
        // The last owner destroys it.
      }
    }

    @Arbiter
    public void afterwards(LL_Result r) {
      r.r2 = ends.toString();
    }
  }
}
