package io.arc4j.offheap;

import java.io.Serial;

/**
 * Thrown when a request would take an {@link OffHeap} past its limit. Nothing has been charged. The
 * message says whether the budget has no room, is fragmented, or is too small for the request.
 */
public final class OffHeapLimitException extends RuntimeException {
  @Serial private static final long serialVersionUID = 1;

  /** The name of the budget that refused. */
  private final String budgetName;

  /** The size of the request. */
  private final long requestedBytes;

  OffHeapLimitException(String message, String budgetName, long requestedBytes) {
    super(message);
    this.budgetName = budgetName;
    this.requestedBytes = requestedBytes;
  }

  /**
   * Names the budget that was full, which may be an ancestor of the one that was asked.
   *
   * @return the name that was given to {@link OffHeap#child}, or {@code "root"}
   */
  public String budgetName() {
    return budgetName;
  }

  /**
   * Returns the size of the request that was refused.
   *
   * @return the bytes that were asked for, without a header or rounding
   */
  public long requestedBytes() {
    return requestedBytes;
  }
}
