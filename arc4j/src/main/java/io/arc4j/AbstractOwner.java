package io.arc4j;

import io.arc4j.internal.Counted;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.owner.Owners;
import org.jspecify.annotations.Nullable;

/**
 * The superclass of the library's own handles and holders. It adds no public method: to accept any
 * of them, declare an {@link Owner}.
 */
public abstract sealed class AbstractOwner implements Owner
    permits Strong, Weak, Unowned, Confined, AtomicStrong, AtomicWeak, Scope, OwningQueue {
  static {
    Owners.register(new OwnerAccess());
  }

  AbstractOwner() {
    Startup.ensure();
  }

  /** Gives up what this owner holds. Does nothing if it is already closed. */
  @Override
  public abstract void close();

  /** Returns the owner that a consuming call keeps. If that is a new one, this one is closed. */
  AbstractOwner move() {
    return this;
  }

  /** Closes this owner, and returns what the caller must still tear down. */
  @Nullable Step release() {
    close();
    return null;
  }

  /** Tells, on any thread, whether a close may still have something to do. */
  abstract boolean needsClosing();

  /** Returns what this owner has a count of, of any kind. A closed handle still names it. */
  @Nullable Counted target() {
    return null;
  }

  /** Tells whether this owner keeps its target alive. */
  boolean ownsTarget() {
    return false;
  }

  /** Tells whether only one thread can close this owner. */
  boolean isConfined() {
    return false;
  }
}
