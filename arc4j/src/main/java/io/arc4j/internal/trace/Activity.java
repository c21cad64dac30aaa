package io.arc4j.internal.trace;

/** What a leak report shows in place of a handle's kind, for something else that holds a value. */
public sealed interface Activity {
  /** A clean-up that its executor has refused or dropped. */
  final class RefusedCleanUp implements Activity {}

  /** A deinit that has begun and not ended. */
  final class RunningDeinit implements Activity {}

  /** A call that has borrowed a value, such as a {@code read}, and has not returned. */
  final class RunningBorrow implements Activity {}
}
