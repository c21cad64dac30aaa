package io.arc4j.internal.scope;

import static java.util.Objects.requireNonNull;

import io.arc4j.Owner;
import io.arc4j.internal.Cancellable;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.Platform;
import io.arc4j.internal.count.Frame;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Owners;
import io.arc4j.internal.owner.Results;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a scope holds, which passes whole to the next scope at a move. Its monitor guards it, its
 * forks' places in it, and the state of each scope that has held it. Nothing blocks under that
 * monitor, and no user code runs.
 */
public final class ScopeStack extends Frame {
  /*
   * From newest to oldest, the order is
   *
   *   top, newestFork, newestFork.below, newestFork.older, newestFork.older.below, ...
   *
   * What a fork adds goes directly below that fork. It cannot go on top. There it would be closed
   * under the fork that is using it. Or, if the fork were awaited first, the teardown would wait for
   * a loop before closing the newer entry that stops the loop.
   */

  private static final int MIN_ADDED_BETWEEN_SWEEPS = 16;

  private Resources top = new Resources();
  private @Nullable Fork<?> newestFork;

  // The resource or fork that is being closed or awaited, which a cancel must still reach.
  private @Nullable Object current;

  // What the last unfetched result of a fork holds, if that was a scope. A cancel must reach it
  // too.
  private volatile @Nullable ScopeStack closingResult;

  private boolean hasForked;

  // The teardown has come to the end. Another thread may read a stale false.
  private boolean isOver;

  // The id of the thread that opened the scope or last moved it, which is likely to close it.
  private long holder = currentThreadId();

  // It has been given something that only one thread can close.
  private boolean holdsConfined;

  // How many more owners and forks may be added before the finished ones are dropped.
  private int untilSweep = MIN_ADDED_BETWEEN_SWEEPS;

  // Set once, by tryMarkCancelled. The thread that sets it may use the link.
  private volatile boolean cancelled;
  @NotOwned private @Nullable ScopeStack nextToCancel;

  // Adding. Once the scope is not open, only its own forks may, until the teardown passes them.

  public synchronized boolean tryPush(AutoCloseable resource, boolean isOpen) {
    boolean isConfined = resource instanceof Owner && Owners.get().isConfined(resource);
    if (isConfined && Cancellable.current() != null && holder != currentThreadId()) {
      throw Misuse.confined(resource, "given by a fork to a scope that another thread closes");
    }
    Fork<?> caller = callingFork();
    if (caller == null ? !isOpen : caller.isPassed) {
      return false;
    }
    if (Results.ownerIn(resource) != null) {
      sweepIfDue();
    }
    (caller == null ? top : caller.below).push(resource);
    holdsConfined |= isConfined;
    return true;
  }

  public synchronized boolean tryStart(Fork<?> fork, boolean isOpen) {
    Fork<?> caller = callingFork();
    if (caller == null ? !isOpen : caller.isPassed) {
      return false;
    }
    sweepIfDue();
    fork.startsInterrupted = cancelled && fork.markCancelled();
    fork.start(); // Under the monitor, so that nobody joins it unstarted.
    hasForked = true;
    Resources empty = fork.below;
    if (caller == null) {
      fork.below = top;
      fork.older = newestFork;
      top = empty;
      newestFork = fork;
    } else {
      fork.below = caller.below;
      fork.older = caller.older;
      caller.below = empty;
      caller.older = fork;
    }
    return true;
  }

  /** Returns the fork of this stack that the current thread is running, if any. */
  @SuppressWarnings("ReferenceEquality")
  private synchronized @Nullable Fork<?> callingFork() {
    return hasForked && Cancellable.current() instanceof Fork<?> fork && fork.stack == this
        ? fork
        : null;
  }

  public boolean isCalledByItsFork() {
    return callingFork() != null;
  }

  /** Passes this stack's thread and its cancellation on to that of a scope that it now owns. */
  public void adopt(ScopeStack nested) {
    nested.holder = holder;
    if (cancelled) {
      nested.cancel();
    }
  }

  /** Notes that the current thread has moved the scope. */
  public void expectCloseHere() {
    holder = currentThreadId();
  }

  public boolean holdsConfined() {
    return holdsConfined;
  }

  public boolean isOver() {
    return isOver;
  }

  private static long currentThreadId() {
    return Platform.currentThreadId(/* fallback= */ 0);
  }

  private static @Nullable ScopeStack nestedIn(AutoCloseable resource) {
    return (ScopeStack) Owners.get().contentsOf(resource);
  }

  /** Drops finished work. A sweep takes time in proportion to the additions since the last one. */
  private void sweepIfDue() {
    if (--untilSweep > 0) {
      return;
    }
    top.dropClosed();
    int kept = top.size();
    Fork<?> newer = null;
    for (Fork<?> fork = newestFork; fork != null; fork = fork.older) {
      fork.below.dropClosed();
      kept += fork.below.size();
      Resources above = newer == null ? top : newer.below;
      // Keep a finished fork if both neighbouring lists hold resources, because merging them would
      // copy. There is at most one such fork for each resource.
      if (fork.equals(current)
          || !fork.isFinished()
          || (above.size() > 0 && fork.below.size() > 0)) {
        kept++;
        newer = fork;
      } else if (newer == null) {
        top = above.size() > 0 ? above : fork.below;
        newestFork = fork.older;
      } else {
        newer.below = above.size() > 0 ? above : fork.below;
        newer.older = fork.older;
      }
    }
    untilSweep = Math.max(MIN_ADDED_BETWEEN_SWEEPS, kept);
  }

  /** Tells whether a value is here, or is kept alive by a scope or a handle that is. */
  @SuppressWarnings("ReferenceEquality")
  public boolean holds(Object value) {
    Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    Deque<Object> pending = new ArrayDeque<>();
    copyResourcesTo(pending);
    while (!pending.isEmpty()) {
      Object held = pending.removeLast();
      if (held == value) {
        return true;
      } else if (held instanceof AutoCloseable resource && seen.add(resource)) {
        ScopeStack nested = nestedIn(resource);
        if (nested != null) {
          nested.copyResourcesTo(pending);
        }
        Optional.ofNullable(Owners.get().ownedBy(resource)).ifPresent(pending::add);
      } else if (held instanceof Counted object && seen.add(object)) {
        Optional.ofNullable(object.peekValue()).ifPresent(pending::add);
        pending.addAll(object.peekParents());
      }
    }
    return false;
  }

  private synchronized void copyResourcesTo(Deque<Object> copy) {
    for (Fork<?> fork = newestFork; fork != null; fork = fork.older) {
      fork.below.forEach(copy::add);
    }
    top.forEach(copy::add);
  }

  // The teardown

  @Override
  protected boolean advance() {

    if (!cancelled && Interrupts.isPending()) {
      cancel();
    }
    // With no fork, nobody else can change the stack, and a cancel looks only for nested scopes.
    AutoCloseable newest = hasForked ? null : top.peek();
    if (newest != null && nestedIn(newest) == null) {
      current = top.pop();
      return true;
    }
    Object next = takeNext();
    if (next instanceof Fork<?> fork) {

      fork.awaitEnd();
    }
    return next != null;
  }

  private synchronized @Nullable Object takeNext() {

    if (current instanceof Fork<?> ended) {
      ended.isPassed = true;
      top = ended.below;
      newestFork = ended.older;
      ended.older = null; // Its future may be kept for long.
    }
    AutoCloseable resource = top.pop();
    current = resource == null ? newestFork : resource;
    isOver = current == null;
    return current;
  }

  @Override
  protected @Nullable Step closePart() {
    AutoCloseable resource;
    if (current instanceof Fork<?> fork) {
      resource = fork.isCurrentThread() ? null : fork.outcome.takeUnfetched();
      ScopeStack nested = resource == null ? null : nestedIn(resource);
      closingResult = nested;
      if (nested != null) {
        adopt(nested);
      }
    } else {
      resource = (AutoCloseable) current;
    }
    return resource == null ? null : Owners.get().release(resource);
  }

  // Cancelling

  /** Interrupts each fork once: those here, those in nested scopes, and those yet to come. */
  public void cancel() {
    Fork<?> marked = null;
    ScopeStack pending = tryMarkCancelled() ? this : null;
    while (pending != null) {
      ScopeStack stack = pending;
      synchronized (stack) {
        stack.mark(stack.current instanceof AutoCloseable closing ? nestedIn(closing) : null);
        stack.mark(stack.closingResult);
        stack.markNested(stack.top);
        for (Fork<?> fork = stack.newestFork; fork != null; fork = fork.older) {
          stack.markNested(fork.below);
          if (fork.markCancelled()) {
            fork.nextToInterrupt = marked;
            marked = fork;
          }
        }
      }
      pending = stack.nextToCancel;
      stack.nextToCancel = null;
    }
    // Only now, or a fork that waits for another could take the other's interruption for a failure.
    while (marked != null) {
      Fork<?> fork = marked;
      marked = fork.nextToInterrupt;
      fork.nextToInterrupt = null;
      fork.interrupt();
    }
  }

  private void markNested(Resources resources) {
    for (int i = 0; i < resources.size(); i++) {
      mark(nestedIn(requireNonNull(resources.get(i))));
    }
  }

  /** Queues a nested scope to be cancelled after this one. */
  private void mark(@Nullable ScopeStack nested) {
    if (nested != null && nested.tryMarkCancelled()) {
      nested.nextToCancel = nextToCancel;
      nextToCancel = nested;
    }
  }

  /** Not under this stack's monitor, because the caller may hold another's. */
  private boolean tryMarkCancelled() {
    synchronized (ScopeStack.class) {
      boolean first = !cancelled;
      cancelled = true;
      return first;
    }
  }
}
