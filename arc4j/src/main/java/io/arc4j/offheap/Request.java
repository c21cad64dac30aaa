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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * An allocation that may wait. The thread that makes room takes the memory on its behalf, so that
 * nobody can come between. Zeroing that memory and making its handle are left to the receiver.
 */
abstract class Request extends Waiters.Waiter {
  final Allocator allocator;
  final Demand.Allocating demand;

  // An Extent or a Throwable, from when the request finishes until someone claims it.
  private final AtomicReference<@Nullable Object> outcome = new AtomicReference<>();

  private Request(Demand.Allocating demand) {
    super(demand.allocator.budget, demand.bytes, demand.footprint());
    this.allocator = demand.allocator;
    this.demand = demand;
  }

  @Override
  final @Nullable Budget tryToFinish() {
    Budget full = demand.tryAgain();
    outcome.set(demand.extent());
    return full;
  }

  @Override
  public final boolean couldFit() {
    return demand.couldFit();
  }

  /** Each free has tried already, on this request's behalf. */
  @Override
  public final @Nullable Budget tryAgain() {
    return allocator.waiters.obstacleOf(this);
  }

  @Override
  final void failIfHopeless() {
    OffHeapLimitException refusal = demand.refusalForGood();
    if (refusal != null) {
      var _ = allocator.waiters.fail(this, refusal);
    }
  }

  /** For a request that has just joined a queue. If this throws, the caller must withdraw it. */
  final void startWaiting() {
    failIfHopeless(); // A limit may have been lowered too early to find it in the queue.
    Budget full = tryAgain();
    if (full != null && allocator.pressure.makeRoom(full, this) != null) {
      allocator.pressure.keepAsking();
    }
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

    Blocking(Demand.Allocating demand) {
      super(demand);
    }

    Strong<Block> await(Duration wait) throws InterruptedException {
      long patience = Math.max(0, NANOSECONDS.convert(wait));
      long start = System.nanoTime();
      try {
        if (!allocator.waiters.finishOrJoin(this)) {
          Trampoline.catchUp(); // A callback that this thread has deferred may free the room.
          startWaiting();
        }
        while (true) {
          Strong<Block> block = claim();
          long left = patience - (System.nanoTime() - start);
          if (block != null) {
            return block;
          } else if (Thread.interrupted()) {
            throw new InterruptedException();
          } else if (left > 0) {
            allocator.pressure.park(this, left);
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
        throw demand.refusal(queue);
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

    // If the request finishes while it is starting, as its own evictions may make it, the starting
    // thread completes the future. Whichever thread clears this second sees to the outcome.
    private final AtomicBoolean isStarting = new AtomicBoolean(true);

    Promised(Demand.Allocating demand, Executor executor) {
      super(demand);
      this.executor = executor;
    }

    CompletableFuture<Strong<Block>> start() {
      if (allocator.waiters.finishOrJoin(this)) {
        deliver();
        return future;
      }
      try {
        startWaiting();
      } catch (RuntimeException | Error failure) {
        future.completeExceptionally(failure);
      }
      if (!isStarting.getAndSet(false)) {
        deliver();
      }
      return future;
    }

    @Override
    boolean tryNotifyUnderLock() {
      return isStarting.getAndSet(false);
    }

    @Override
    void notifyOutcome() {
      Executor chosen = requireNonNull(executor);
      Envelope sent = requireNonNull(envelope);
      executor = null;
      envelope = null;
      int hidden = Interrupts.hide(); // An executor that blocks might refuse an interrupted thread.
      Eviction evicting = allocator.pressure.suspendEviction();
      Throwable refusal = sent.sendTo(chosen);
      Interrupts.restore(hidden, /* thrown= */ null);
      if (refusal != null) {
        future.completeExceptionally(refusal);
      }
      Eviction.resume(evicting);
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
