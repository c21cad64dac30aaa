package io.arc4j;

import io.arc4j.internal.count.Counts;

/**
 * A snapshot of an object's counts, for tests and diagnostics. It is exact when no other thread is
 * at work on the object.
 *
 * <p>A count of one does not make it safe to change a value in place. A child, a projection or a
 * slice of a block has counts of its own, and shares its contents with its parent's other owners.
 *
 * @param state where the object is in its life
 * @param strong the number of owners: one for each open {@link Strong}, drop-in, child, call of
 *     {@link Strong#use} in progress, and family of {@link Confined} handles. {@link
 *     Long#MAX_VALUE} for an {@linkplain Strong#immortal immortal} object.
 * @param unowned the number of open {@link Unowned} handles
 * @param weak the number of open {@link Weak} handles
 * @param hasSideTable whether the counts have left the object's inline word, which the first weak
 *     handle or a very large count makes them do, for good
 */
public record RefCounts(State state, long strong, long unowned, long weak, boolean hasSideTable) {

  /** The stages of an object's life. An object may skip a stage, but never goes back. */
  public enum State {
    /** The value is usable. Weak and unowned handles load it. */
    LIVE,
    /** The last owner has left, and the deinit is running. */
    DEINITING,
    /** The deinit is over. Unowned handles remain, and hold back {@code free}. */
    DEINITED,
    /** No unowned handle remains, so {@code free} has run. Weak handles remain. */
    FREED,
    /** No handle remains. */
    DEAD
  }

  static RefCounts of(Counts counts) {
    return new RefCounts(
        stateOf(counts), counts.strong(), counts.unowned(), counts.weak(), counts.promoted());
  }

  private static State stateOf(Counts counts) {
    if (!counts.deinited()) {
      return counts.live() ? State.LIVE : State.DEINITING;
    } else if (counts.unowned() > 0) {
      return State.DEINITED;
    }
    return counts.weak() > 0 ? State.FREED : State.DEAD;
  }
}
