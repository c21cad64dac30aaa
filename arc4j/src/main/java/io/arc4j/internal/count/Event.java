package io.arc4j.internal.count;

/** A point in an object's teardown that a listener can wait for. */
public enum Event {
  /** The deinit is over. */
  DEINITED,
  /** The free is over. An unowned handle can delay this until after {@link #TORN_DOWN}. */
  FREED,
  /** The deinit is over, and so is that of each parent that the object was the last to own. */
  TORN_DOWN
}
