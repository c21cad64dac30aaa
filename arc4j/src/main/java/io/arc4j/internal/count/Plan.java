package io.arc4j.internal.count;

import io.arc4j.DeinitException;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The teardown of an object that has parts, an executor or listeners. It hangs off the side table,
 * so that other objects pay nothing for it.
 *
 * <p>Only a thread that holds a strong count may give a plan parts or an executor. Its decrement
 * then publishes the change to the thread that runs the teardown.
 */
public final class Plan extends Frame {
  /** What a leak report shows in place of a handle, for a clean-up that its executor refused. */
  private static final class RefusedCleanUp {}

  private enum Stage {
    CLOSE_PARTS,
    END_LIFE,
    NOTIFY,
    OVER
  }

  private final ControlBlock<?> object;
  private final Listeners listeners = new Listeners();
  private @Nullable Frame parts;

  // Both are set, or neither.
  private volatile @Nullable Handover deferredDeinit;
  private @Nullable Handover deferredFree;

  // Written before the end of the deinit is recorded, for whichever thread runs the free.
  private @Nullable Throwable deinitFailure;

  // The thread that is running the teardown. It compares this only with itself.
  @NotOwned private @Nullable Thread runner;
  private Stage next = Stage.CLOSE_PARTS;
  private int hiddenInterrupts;

  private Plan(ControlBlock<?> object) {
    this.object = object;
  }

  /** Returns the plan of an object, which it makes if there is none. */
  public static Plan of(ControlBlock<?> object) {
    Plan plan = object.plan();
    return plan != null ? plan : object.attachTable().offerPlan(new Plan(object));
  }

  /**
   * Returns what to tear down in an object's place: its handover to an executor, or its plan. That
   * is the object itself if it has no plan, or if its plan has come to it.
   */
  static Step firstStepOf(ControlBlock<?> object) {
    Plan plan = object.plan();
    if (plan == null || plan.next != Stage.CLOSE_PARTS) {
      return object;
    }
    Handover deferred = plan.deferredDeinit;
    return deferred == null ? plan : deferred;
  }

  /** Returns the frame that serves as an object's deinit, if there is one. */
  static @Nullable Frame partsOf(ControlBlock<?> object) {
    Plan plan = object.plan();
    return plan == null ? null : plan.parts;
  }

  /** Frees a deinited object whose unowned count the caller has taken to zero. */
  public static void lastUnownedLeft(ControlBlock<?> object) {
    Plan plan = object.plan();
    if (plan == null || plan.deferredFree == null) {
      Life.freeLate(object);
    } else {
      Teardown.run(plan.deferredFree);
    }
  }

  public static boolean hasExecutor(ControlBlock<?> object) {
    Plan plan = object.plan();
    return plan != null && plan.deferredDeinit != null;
  }

  /** Returns false if there is one already. */
  public synchronized boolean trySetExecutor(Executor executor) {
    if (deferredDeinit != null) {
      return false;
    }
    BiConsumer<Plan, @Nullable Throwable> tearDown = (plan, none) -> Teardown.run(plan);
    Runnable task =
        object.peekParent() == null
            ? () -> Teardown.run(this)
            : () -> Trampoline.run(tearDown, this, /* failure= */ null);
    var deinit = new Handover(executor, task, this::deinitRefused);
    deferredFree = new Handover(executor, () -> Life.freeLate(object), this::freeRefused);
    deferredDeinit = deinit;
    return true;
  }

  /** Makes a frame the deinit of a new object, which has no other. */
  public void setParts(Frame parts) {
    this.parts = parts;
  }

  public Listeners listeners() {
    return listeners;
  }

  /** Returns a new future, which is forgotten if its holder cancels or completes it. */
  public CompletableFuture<@Nullable Void> whenFreed() {
    var future = new OwnFuture<@Nullable Void>();
    Listeners.Entry entry =
        listeners.add(
            Event.FREED,
            failure -> {
              if (failure == null) {
                future.complete(null);
              } else {
                future.completeExceptionally(failure);
              }
            });
    var unused = future.whenComplete((nothing, failure) -> listeners.remove(entry));
    return future;
  }

  /** Tells whether the current thread is inside this teardown, and so must not wait for it. */
  public boolean isRunningHere() {
    return Thread.currentThread().equals(runner);
  }

  @Override
  protected boolean advance() {
    return next != Stage.OVER;
  }

  @Override
  protected @Nullable Step closePart() {
    if (next == Stage.CLOSE_PARTS) {
      next = Stage.END_LIFE;
      runner = Thread.currentThread();
      hiddenInterrupts = Interrupts.hide();
      return parts;
    } else if (next == Stage.END_LIFE) {
      next = Stage.NOTIFY;
      parts = null;
      Interrupts.restore(hiddenInterrupts, /* thrown= */ null);
      return object;
    }
    next = Stage.OVER;
    runner = null;
    listeners.fire(Event.TORN_DOWN, /* failure= */ null);
    return null;
  }

  /** Returns what waiters see as the deinit's failure: what a part threw, or else the deinit. */
  @Nullable Throwable recordDeinit(@Nullable Throwable thrown) {
    Throwable ofParts = firstFailure();
    Throwable cause = ofParts instanceof DeinitException ? ofParts.getCause() : ofParts;
    deinitFailure = cause == null ? thrown : cause;
    return deinitFailure;
  }

  void recordFree(@Nullable Throwable thrown) {
    listeners.fire(Event.FREED, deinitFailure == null ? thrown : deinitFailure);
  }

  /** The object stays as it is for good. Only those who wait for it learn of that. */
  private void deinitRefused(Throwable refusal) {
    object.attachTable().refuse(refusal);
    try {
      freeRefused(refusal);
    } finally {
      listeners.fire(Event.DEINITED, refusal);
      listeners.fire(Event.TORN_DOWN, refusal);
    }
  }

  private void freeRefused(Throwable refusal) {
    try {
      var unused = Tracking.opened(RefusedCleanUp.class, /* owns= */ true, object);
    } finally {
      listeners.fire(Event.FREED, refusal);
    }
  }
}
