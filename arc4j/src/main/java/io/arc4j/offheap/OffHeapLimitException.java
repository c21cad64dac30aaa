package io.arc4j.offheap;

import java.io.Serial;

/** Thrown when a request would take an {@link OffHeap} past its limit. Nothing has been charged. */
public final class OffHeapLimitException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1;

  OffHeapLimitException(String budget, long requested, long used, long reserved, long limit) {
    super(
        ("The off-heap budget \"%s\" has no room (requested=%s, used=%s, limit=%s, reserved=%s)."
                + " Close some blocks, or raise the limit.")
            .formatted(budget, requested, used, limit, reserved));
  }
}
