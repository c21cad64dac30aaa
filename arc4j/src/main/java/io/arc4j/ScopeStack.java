package io.arc4j;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Scope} holds, which passes whole to the next scope at a move. Its monitor guards
 * it, its forks' additions, and the state of each scope that has held it. Nothing blocks, and no
 * user code runs, under that.
 */
final class ScopeStack {
  /*
   * What a fork adds cannot go on top. It would be closed under the fork that is using it; or, if
   * the fork were awaited first, the teardown would wait for a loop before closing the newer entry
   * that stops the loop. So additions stay with their fork, and join the stack once it has ended.
   */

  // Resources and forks, newest first.
  private final Deque<Object> entries = new ArrayDeque<>(/* numElements= */ 3);

  // The entry that is being closed or awaited, which a cancel must still reach.
  private @Nullable Object current;

  private boolean hasForked;
  private boolean cancelled;

  static ScopeStack of(AutoCloseable resource) {
    var stack = new ScopeStack();
    stack.entries.push(resource);
    return stack;
  }

  /**
   * Adds a resource, or starts and adds a fork. Through a scope that is no longer open, only the
   * stack's own forks may, and only if the teardown has yet to pass them.
   */
  synchronized boolean tryPush(Object entry, Scope through) {
    Fork<?> caller = callingFork();
    if (caller == null ? !through.isOpen() : caller.isPassed) {
      return false;
    }
    if (entry instanceof Fork<?> fork) {
      hasForked = true;
      fork.start(/* interrupted= */ cancelled); // Under the lock, so nobody joins it unstarted.
    }
    if (caller == null) {
      entries.push(entry);
    } else {
      caller.additions.add(entry);
    }
    return true;
  }

  /** Takes the newest entry, for a teardown that has finished with the one before. */
  synchronized @Nullable Object pop() {
    if (current instanceof Fork<?> ended) {
      ended.isPassed = true;
      ended.additions.forEach(entries::push);
      ended.additions.clear();
    }
    current = entries.poll();
    return current;
  }

  /** Returns the fork of this stack that the current thread is running, if any. */
  @SuppressWarnings("ReferenceEquality")
  synchronized @Nullable Fork<?> callingFork() {
    Fork<?> fork = hasForked ? Fork.current() : null;
    return fork != null && fork.stack == this ? fork : null;
  }

  synchronized boolean isCancelled() {
    return cancelled;
  }

  /** Interrupts each fork once: those here, those in nested scopes, and those yet to come. */
  void cancel() {
    List<Fork<?>> marked = new ArrayList<>();
    List<ScopeStack> pending = new ArrayList<>(List.of(this));
    while (!pending.isEmpty()) {
      pending.removeLast().markCancelled(marked, pending);
    }
    // Only now, or a fork that waits for another could take the other's interruption for a failure.
    marked.forEach(Fork::interrupt);
  }

  private synchronized void markCancelled(List<Fork<?>> marked, List<ScopeStack> nested) {
    if (cancelled) {
      return;
    }
    cancelled = true;
    List<@Nullable Object> pending = new ArrayList<>(entries);
    pending.add(current);
    while (!pending.isEmpty()) {
      Object entry = pending.removeLast();
      if (entry instanceof Fork<?> fork) {
        pending.addAll(fork.additions);
        if (fork.tryMarkInterrupted()) {
          marked.add(fork);
        }
      } else if (entry instanceof Scope scope && !scope.isMoved()) {
        nested.add(scope.stack);
      }
    }
  }
}
