package io.arc4j;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Scope} holds, which passes whole to the next scope at a move. Its monitor guards it
 * and the state of each scope that has held it. Nothing blocks, and no user code runs, under that.
 */
final class ScopeStack {
  // Resources and forks, newest first.
  private final Deque<Object> entries = new ArrayDeque<>(/* numElements= */ 3);

  // The entry that is being closed or awaited, which a cancel must still reach.
  private @Nullable Object current;

  private boolean hasForked;
  private boolean cancelled;
  private boolean emptied;

  static ScopeStack of(AutoCloseable resource) {
    var stack = new ScopeStack();
    stack.entries.push(resource);
    return stack;
  }

  /**
   * Adds a resource, or starts and adds a fork. Through a scope that is no longer open, only the
   * stack's own forks may: they are still inside its lifetime, and the teardown will wait for them.
   */
  synchronized boolean tryPush(Object entry, Scope through) {
    Fork<?> caller = callingFork();
    if (emptied || (caller == null && !through.isOpen())) {
      return false;
    }
    if (entry instanceof Fork<?> fork) {
      hasForked = true;
      fork.start(
          /* interrupted= */ cancelled); // Under the lock, so that nobody joins it unstarted.
    }
    entries.push(entry);
    if (caller != null) {
      entries.push(caller); // It is older than what it added, but must end before that does.
    }
    return true;
  }

  /** Takes the newest entry. Once that has been null, the stack takes no more. */
  synchronized @Nullable Object pop() {
    current = entries.poll();
    emptied = current == null;
    return current;
  }

  /** Returns the fork of this stack that the current thread is running, if any. */
  synchronized @Nullable Fork<?> callingFork() {
    return hasForked ? Fork.current(this) : null;
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  /** Interrupts each fork once: those here, those in nested scopes, and those yet to come. */
  void cancel() {
    Deque<Object> pending = new ArrayDeque<>(markCancelled());
    for (Object entry = pending.poll(); entry != null; entry = pending.poll()) {
      if (entry instanceof Fork<?> fork) {
        fork.interrupt();
      } else if (entry instanceof Scope nested && !nested.isMoved()) {
        pending.addAll(nested.stack.markCancelled());
      }
    }
  }

  /** Returns the entries that the cancel has yet to reach. */
  private synchronized List<Object> markCancelled() {
    if (cancelled) {
      return List.of();
    }
    cancelled = true;
    List<Object> reached = new ArrayList<>(entries);
    if (current != null) {
      reached.add(current);
    }
    return reached;
  }
}
