package io.arc4j.leaks;

import static java.util.Objects.requireNonNull;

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
    ledger = new Ledger(followsEveryThread);
    Recorder.start(ledger);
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
   * started from here, and in tasks given to {@code Handoff} or {@code Scope.fork}. The workers of
   * a {@code ForkJoinPool} do not count as started from here. Of such trackers only the innermost
   * follows a handle. Close it on this thread.
   *
   * @return the tracker
   */
  public static LeakTracker startHere() {
    var tracker = new LeakTracker(/* followsEveryThread= */ false);
    Recorder.enter(tracker.ledger);
    return tracker;
  }

  /**
   * Reports the followed handles that are open now. It reads the fields of their values, and
   * iterates the JDK's collections among them. It calls no method of yours, unless one of those is
   * a view of a collection that you wrote.
   *
   * @return the report, which is exact if no other thread is at work on those handles and values
   */
  public LeakReport report() {
    return new LeakReport(ledger.snapshot());
  }

  /**
   * Reports who is keeping one object alive, as when a shutdown has timed out: the followed handles
   * that own it, or own a child of it at any depth.
   *
   * @param object the value, or any handle to it, open or closed
   * @return the report
   */
  public LeakReport holdersOf(Object object) {
    return new LeakReport(Holders.of(requireNonNull(object, "object"), ledger.snapshot()));
  }

  /** Stops following new handles. Reports go on telling which of the earlier ones are open. */
  @Override
  public void close() {
    Recorder.stop(ledger);
  }
}
