package io.arc4j.leaks;

import static java.util.Objects.requireNonNull;

import io.arc4j.leaks.record.Handle;
import io.arc4j.leaks.record.Ledger;
import io.arc4j.leaks.record.Recorder;
import java.util.List;

/**
 * Follows handles from where they are taken until they close, and tells which are open, with no
 * help from the collector.
 *
 * {@snippet class = "io.arc4j.leaks.LeakSnippets" region = "tracker"}
 *
 * <p>It follows every kind of handle, drop-ins, views and C's exports. Each that it follows costs a
 * few microseconds, and keeps its value reachable while it is open. If one is used after its close,
 * the exception's cause has the stack of that close.
 *
 * <p>Any thread may use a tracker, and trackers may nest and overlap.
 */
public final class LeakTracker implements AutoCloseable {

  private final Ledger ledger;

  private LeakTracker(boolean followsEveryThread) {
    ledger = Recorder.start(followsEveryThread);
  }

  /**
   * Starts following every handle that is taken from now on, on any thread.
   *
   * @return the tracker
   */
  public static LeakTracker start() {
    return new LeakTracker(/* followsEveryThread= */ true);
  }

  /**
   * Starts following only the handles that this thread's work takes from now on: here, on threads
   * started from here, and in tasks given to {@code Handoff} or {@code Scope.fork}. Of such
   * trackers only the innermost follows a handle. Close it on this thread.
   *
   * <p>The workers of a {@code ForkJoinPool} count as started from here if this work started them,
   * unless this thread is a worker of the same pool. The common pool serves everyone, so its
   * workers count only while no unrelated tracker of this kind is open.
   *
   * @return the tracker
   */
  public static LeakTracker startHere() {
    return new LeakTracker(/* followsEveryThread= */ false);
  }

  /**
   * Reports the followed handles that are open now. It reads the fields of their values, and
   * iterates the JDK's collections among them. It calls no method of yours, unless one of those is
   * a view of a collection that you wrote.
   *
   * @return the report, which is exact if no other thread is at work on those handles and values
   */
  public LeakReport report() {
    return explain(ledger.snapshot());
  }

  /**
   * Reports who is keeping one object alive, as when a shutdown has timed out: the followed handles
   * that own it, or own a child of it at any depth.
   *
   * @param object the value; any handle to it, open or closed; an {@code AtomicStrong} that holds
   *     it; or an {@link io.arc4j.Owner} of your own, which stands for the values of its handles
   * @return the report
   */
  public LeakReport holdersOf(Object object) {
    return explain(Holders.of(requireNonNull(object, "object"), ledger.snapshot()));
  }

  /** Stops following new handles. Reports go on telling which of the earlier ones are open. */
  @Override
  public void close() {
    Recorder.stop(ledger);
  }

  private static LeakReport explain(List<Handle> open) {
    var graph = new Ownership(open);
    var cycles = new Cycles(graph);
    return new LeakReport(
        open.size(),
        Blame.assign(graph, cycles),
        cycles.describe(),
        graph.blindSpots,
        Dot.draw(graph, cycles));
  }
}
