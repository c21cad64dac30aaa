package io.arc4j.caffeine;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** One call of a user's load function, and the callers that wait for its result. */
final class Load<V> {
  /** A future whose thread waits for it. It has no callback of a user's. */
  static final class Blocked<V> extends CompletableFuture<Strong<V>> {
    /** Waits through any interrupt. Returns null if the load failed. */
    @Nullable Strong<V> await() {
      // Not join(), which throws in a ForkJoinPool that may add no thread.
      var done = new Semaphore(0);
      var unused = whenComplete((value, failure) -> done.release());
      done.acquireUninterruptibly();
      return isCompletedExceptionally() ? null : join();
    }
  }

  final long startNanos = System.nanoTime();

  // The thread that is in the user's function, which must not wait for itself.
  private volatile @Nullable Thread loader = Thread.currentThread();

  // This object's monitor guards it. Nobody joins once the load has left the cache's map.
  @SuppressWarnings("UndefinedEquals") // These futures are equal only to themselves.
  private final Set<CompletableFuture<Strong<V>>> callers = new LinkedHashSet<>();

  /** The caller holds the lock of the key's entry in that map. */
  void join(CompletableFuture<Strong<V>> caller) {
    if (Thread.currentThread().equals(loader)) {
      throw new IllegalStateException(
          "OwningCache was asked for a key from that key's own load, and would wait for ever.");
    }
    add(caller);
  }

  void add(CompletableFuture<Strong<V>> caller) {
    synchronized (this) {
      callers.add(caller);
    }
    // A load that hangs must not keep each caller that has given up.
    var unused = caller.whenComplete((value, failure) -> forget(caller));
  }

  void functionReturned() {
    loader = null;
  }

  /**
   * Takes an owner for each caller. The result completes their futures, and so runs their
   * callbacks. The two steps are apart so that the load's own handle can be closed before any
   * caller goes on.
   */
  Runnable share(Strong<V> value) {
    List<CompletableFuture<Strong<V>>> futures = takeCallers();
    List<Strong<V>> owners = new ArrayList<>(futures.size());
    futures.forEach(future -> owners.add(value.retain()));
    return () -> {
      for (int i = 0; i < futures.size(); i++) {
        try {
          Handoff.complete(futures.get(i), owners.get(i));
        } catch (RuntimeException | Error failure) {
          Removals.log(failure); // This caller had left, and its owner was the last.
        }
      }
    };
  }

  void fail(Throwable failure) {
    // The load's cancellation is not the callers' own.
    Throwable shared =
        failure instanceof CancellationException ? new CompletionException(failure) : failure;
    takeCallers().forEach(future -> future.completeExceptionally(shared));
  }

  /** Blocked threads come first, so that no user's callback can hold them up. */
  private synchronized List<CompletableFuture<Strong<V>>> takeCallers() {
    List<CompletableFuture<Strong<V>>> futures = new ArrayList<>(callers);
    callers.clear();
    futures.sort(Comparator.comparing(future -> !(future instanceof Blocked)));
    return futures;
  }

  @SuppressWarnings("UndefinedEquals")
  private synchronized void forget(CompletableFuture<Strong<V>> caller) {
    callers.remove(caller);
  }
}
