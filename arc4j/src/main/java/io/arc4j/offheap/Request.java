package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.internal.Envelope;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.trace.Tracking;
import io.arc4j.offheap.pool.Extent;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An allocation that may wait. The thread that makes room takes the memory on its behalf, so that
 * nobody can come between. Zeroing that memory and making its handle are left to the receiver.
 */
abstract class Request extends Waiters.Waiter implements Allocator.OnFull {
  final Allocator allocator;

  // An Extent or a Throwable, from when the request finishes until someone claims it.
  private final AtomicReference<@Nullable Object> outcome = new AtomicReference<>();

  // What the last attempt found to be full. The waiters' lock guards it.
  private @Nullable Budget full;

  private Request(Allocator allocator, long bytes) {
    super(allocator.budget, bytes);
    this.allocator = allocator;
  }

  @Override
  final @Nullable Budget tryToFinish() {
    full = null;
    outcome.set(allocator.take(bytes, Allocator.DEFAULT_ALIGNMENT, this));
    return full;
  }

  @Override
  public final void accept(Allocator unused, Budget full, long bytes) {
    this.full = full;
  }

  @Override
  final void fail(Throwable failure) {
    outcome.set(failure);
  }

  /** Returns the block, or throws the failure. Returns null if there is neither to claim. */
  final @Nullable Strong<Block> claim() {
    Object claimed = outcome.getAndSet(null);
    if (claimed instanceof Throwable failure) {
      throw Suppression.rethrow(failure);
    }
    return claimed == null ? null : Block.of(allocator, (Extent) claimed, bytes, /* zero= */ true);
  }

  /** Leaves the queue, or gives back memory that has not been claimed. */
  final void withdraw() {
    if (allocator.waiters.leave(this) == null && outcome.getAndSet(null) instanceof Extent extent) {
      allocator.release(extent, bytes);
    }
  }

  /** A request whose thread waits. */
  static final class Blocking extends Request {
    private final Thread thread = Thread.currentThread();

    Blocking(Allocator allocator, long bytes) {
      super(allocator, bytes);
    }

    Strong<Block> await(Duration wait) throws InterruptedException {
      long patience = Math.max(0, NANOSECONDS.convert(wait));
      long start = System.nanoTime();
      try {
        if (!allocator.waiters.finishOrJoin(this)) {
          Trampoline.catchUp(); // A callback that this thread has deferred may free the room.
        }
        while (true) {
          Strong<Block> block = claim();
          long left = patience - (System.nanoTime() - start);
          if (block != null) {
            return block;
          } else if (Thread.interrupted()) {
            throw new InterruptedException();
          } else if (left > 0) {
            LockSupport.parkNanos(this, left);
          } else {
            refuseUnlessFinished();
          }
        }
      } catch (InterruptedException | RuntimeException | Error failure) {
        withdraw();
        throw failure;
      }
    }

    private void refuseUnlessFinished() {
      Budget queue = allocator.waiters.leave(this);
      if (queue != null) {
        throw allocator.refusal(queue, bytes);
      }
    }

    @Override
    boolean tryNotifyUnderLock() {
      LockSupport.unpark(thread);
      return true;
    }
  }

  /** A request that completes a future. */
  static final class Promised extends Request implements Envelope.Job {
    private final CompletableFuture<Strong<Block>> future = new Promise(this);

    // The envelope is made now, since a free may have no heap. Both are dropped once it is sent.
    private @Nullable Envelope envelope = new Envelope(this);
    private @Nullable Executor executor;

    private final @Nullable Object account = Tracking.account();

    Promised(Allocator allocator, long bytes, Executor executor) {
      super(allocator, bytes);
      this.executor = executor;
    }

    CompletableFuture<Strong<Block>> start() {
      if (allocator.waiters.finishOrJoin(this)) {
        deliver();
      }
      return future;
    }

    @Override
    void notifyOutcome() {
      Executor chosen = requireNonNull(executor);
      Envelope sent = requireNonNull(envelope);
      executor = null;
      envelope = null;
      int hidden = Interrupts.hide(); // An executor that blocks might refuse an interrupted thread.
      Throwable refusal = sent.sendTo(chosen);
      Interrupts.restore(hidden, /* thrown= */ null);
      if (refusal != null) {
        future.completeExceptionally(refusal);
      }
    }

    @Override
    public void run() {
      Object previous = Tracking.switchAccount(account);
      try {
        deliver();
      } finally {
        Tracking.switchAccount(previous);
      }
    }

    @Override
    public void drop(RuntimeException reason) {
      future.completeExceptionally(reason);
    }

    private void deliver() {
      try (Strong<Block> block = claim()) {
        if (block != null) {
          Handoff.complete(future, block);
        }
      } catch (RuntimeException | Error failure) {
        future.completeExceptionally(failure);
      }
    }
  }

  /** Whoever completes it first withdraws the request, so that no callback finds it charged. */
  private static final class Promise extends OwnFuture<Strong<Block>> {
    // Cleared at the end, so that a future which is kept does not keep the budget or the executor.
    private volatile @Nullable Request request;

    Promise(Request request) {
      this.request = request;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      withdraw();
      return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(Strong<Block> block) {
      withdraw();
      return super.complete(block);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
      requireNonNull(failure, "failure");
      withdraw();
      return super.completeExceptionally(failure);
    }

    private void withdraw() {
      Request pending = request;
      if (pending != null) {
        pending.withdraw();
        request = null;
      }
    }
  }
}
