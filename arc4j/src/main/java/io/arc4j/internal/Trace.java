package io.arc4j.internal;

import org.jspecify.annotations.Nullable;

/** The record of one tracked handle. Only that handle may keep it strongly reachable for long. */
public interface Trace {
  /** Notes that the handle is being closed or moved. Only the first call counts. */
  void closed();

  /** Returns the stack of that first call, if there has been one. */
  @Nullable Throwable closeSite();
}
