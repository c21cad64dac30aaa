package io.arc4j.offheap;

import java.io.Serial;

/** Thrown when a request would take an {@link OffHeap} past its limit. Nothing has been charged. */
public final class OffHeapLimitException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1;

  OffHeapLimitException(long requested, long used, long limit) {
    super(
        "The off-heap budget has no room (requested=%s, used=%s, limit=%s). Close some blocks, or raise the limit."
            .formatted(requested, used, limit));
  }
}
