package io.arc4j.internal.count;

import io.arc4j.internal.OwnFuture;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The futures that wait for one object's free. They are linked, so that no step allocates. */
final class FreeWaiters {
  private static final class Waiter extends OwnFuture<@Nullable Void> {
    // A waiter that is in no list points at itself. Guarded by the list.
    Waiter previous = this;
    Waiter next = this;
  }

  // Stands before the oldest and after the newest.
  private final Waiter ends = new Waiter();

  /** Returns a new future, which is forgotten if its holder cancels or completes it. */
  CompletableFuture<@Nullable Void> add() {
    var waiter = new Waiter();
    var unused = waiter.whenComplete((nothing, failure) -> remove(waiter));
    synchronized (this) {
      waiter.previous = ends.previous;
      waiter.next = ends;
      ends.previous.next = waiter;
      ends.previous = waiter;
    }
    return waiter;
  }

  /** Completes each, oldest first and under no lock. */
  void completeAll(@Nullable Throwable failure) {
    for (Waiter waiter = poll(); waiter != null; waiter = poll()) {
      if (failure == null) {
        waiter.complete(null);
      } else {
        waiter.completeExceptionally(failure);
      }
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private synchronized @Nullable Waiter poll() {
    Waiter oldest = ends.next;
    remove(oldest);
    return oldest == ends ? null : oldest;
  }

  private synchronized void remove(Waiter waiter) {
    waiter.previous.next = waiter.next;
    waiter.next.previous = waiter.previous;
    waiter.previous = waiter;
    waiter.next = waiter;
  }
}
