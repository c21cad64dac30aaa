package io.arc4j.internal.trace;

import io.arc4j.internal.Counted;
import org.jspecify.annotations.Nullable;

/** Watches handles open and close. The module declares its one implementation as a service. */
public interface Observer {
  /** The record of one handle. Only that handle may keep it strongly reachable for long. */
  interface Trace {
    /** Notes that the handle is being closed or moved. */
    void closed();

    /** Forgets a handle that was never given to anyone. */
    void discard();

    /** Returns the stack of the first close, if there has been one. */
    @Nullable Throwable closeSite();
  }

  /** Returns the record for a new handle, or null if nobody is interested in it. */
  @Nullable Trace opened(Class<?> kind, boolean owns, Counted target);

  /** Tells whether each handle that this thread opens gets a record. */
  boolean followsAll();

  /** Returns the tracker that this thread's handles are charged to. */
  @Nullable Object account();

  /** Puts this thread on an account that {@link #account} gave, and returns the one it was on. */
  @Nullable Object switchAccount(@Nullable Object account);
}
