package io.arc4j.offheap.pool;

import org.jspecify.annotations.Nullable;

/** Pages that lie side by side, and are all free or all in one use. */
final class Run extends Chain.Link<Run> {
  long start;
  long bytes;
  boolean isFree;

  /** Nobody has used these pages since they were mapped. */
  boolean isZeroed;

  // The runs that touch this one, within the same mapping.
  @Nullable Run below;
  @Nullable Run above;
}
