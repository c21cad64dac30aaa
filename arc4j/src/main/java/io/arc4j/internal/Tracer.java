package io.arc4j.internal;

import org.jspecify.annotations.Nullable;

/** What the handles need of leak tracking. */
public interface Tracer {
  /** Returns the record for a new handle, or null if nobody is interested in it. */
  @Nullable Trace opened(Class<?> kind, boolean owns, Counted target);

  /** Returns on whose account this thread takes handles. */
  @Nullable Object account();

  /** Puts this thread on an account that {@link #account} gave, and returns the one it was on. */
  @Nullable Object switchAccount(@Nullable Object account);
}
