package io.arc4j.offheap;

import io.arc4j.Scope;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A confined arena whose segments are blocks of a budget. */
final class BudgetArena implements Arena {
  private final OffHeap budget;
  private final Thread thread = Thread.currentThread();

  @SuppressWarnings("MustBeClosedChecker") // This closes it.
  private final Arena lifetime = Arena.ofConfined();

  private final Scope blocks = Scope.open();

  BudgetArena(OffHeap budget) {
    this.budget = budget;
  }

  @Override
  public MemorySegment allocate(long bytes, long alignment) {
    // These come first, so that a mistaken call evicts nothing.
    if (!thread.equals(Thread.currentThread())) {
      throw new WrongThreadException(
          "The arena belongs to %s but was used by %s. Give each thread its own."
              .formatted(thread, Thread.currentThread()));
    } else if (!lifetime.scope().isAlive()) {
      throw new IllegalStateException("The arena was used after close(). Open another.");
    }
    return blocks.own(budget.allocate(bytes, alignment)).get().lend(lifetime);
  }

  @Override
  public MemorySegment.Scope scope() {
    return lifetime.scope();
  }

  @Override
  public void close() {
    try {
      lifetime.close();
    } finally {
      // A native call may have refused the close, or a clean-up action thrown after it.
      if (thread.equals(Thread.currentThread()) && !lifetime.scope().isAlive()) {
        blocks.close();
      }
    }
  }
}
