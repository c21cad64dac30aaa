package io.arc4j.internal.count;

import io.arc4j.DeinitException;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.trace.Activity;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The teardown of an object that has parts, an executor or listeners. It hangs off the side table,
 * so that other objects pay nothing for it.
 *
 * <p>Only a thread that holds a strong count may give a plan parts or an executor. Its decrement
 * then publishes the change to the thread that runs the teardown.
 */
public final class Plan extends Frame {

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
  @NotOwned private volatile @Nullable Executor forChildren;
  private volatile boolean hasOwnExecutor;

  // Written before the end of the deinit is recorded, for whichever thread runs the free.
  private @Nullable Throwable deinitFailure;

  // The thread that is running the teardown. It compares this only with itself.
  @NotOwned private @Nullable Thread runner;
  private Stage next = Stage.CLOSE_PARTS;
  private int hiddenInterrupts;
  private @Nullable Trace closingParts;
  private boolean isAnnouncingFree;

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

  /**
   * Returns what to tear down for an object whose last count this thread has given up, if that must
   * happen here whatever executor the object has. The teardown counts as running from now.
   */
  public static Step keepHere(ControlBlock<?> object) {
    Plan plan = object.plan();
    if (plan == null) {
      return object;
    }
    plan.runner = Thread.currentThread();
    return plan;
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

  /** Tells whether an object has been given an executor, and has not merely inherited one. */
  public static boolean hasOwnExecutor(ControlBlock<?> object) {
    Plan plan = object.plan();
    return plan != null && plan.hasOwnExecutor;
  }

  /** Returns the executor that an object's new children inherit, if any. */
  static @Nullable Executor inheritedFrom(ControlBlock<?> object) {
    Plan plan = object.plan();
    return plan == null ? null : plan.forChildren;
  }

  /** Gives the object an executor of its own. Returns false if it has one already. */
  public synchronized boolean trySetExecutor(Executor executor, boolean isInherited) {
    if (hasOwnExecutor) {
      return false;
    }
    defer(executor);
    forChildren = isInherited ? executor : forChildren;
    hasOwnExecutor = true;
    return true;
  }

  /** Gives a new child the executor of its parent. */
  void inherit(Executor executor) {
    defer(executor);
    forChildren = executor;
  }

  private void defer(Executor executor) {
    var deinit = new Handover(executor, () -> Teardown.run(this), this::deinitRefused);
    deferredFree = new Handover(executor, () -> Life.freeLate(object), this::freeRefused);
    deferredDeinit = deinit;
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
    var future = new OwnFuture.Notice();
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

  /**
   * Finishes the teardown early, if this thread is in one of its {@code whenFreed} callbacks. Such
   * a callback cannot wait for the rest, because the rest comes after it.
   */
  public boolean tryFinishFromCallback() {
    if (!isRunningHere() || !isAnnouncingFree) {
      return false;
    }
    isAnnouncingFree = false;
    try {
      Teardown.run(object.releaseParents());
    } catch (RuntimeException | Error failure) {
      Log.unclaimed(failure); // It is no failure of the callback's.
    }
    listeners.fire(Event.TORN_DOWN, /* failure= */ null);
    return true;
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
      closingParts = parts == null ? null : Tracking.began(Activity.RunningDeinit.class, object);
      return parts;
    } else if (next == Stage.END_LIFE) {
      next = Stage.NOTIFY;
      parts = null;
      Tracking.discard(closingParts);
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
    boolean isHere = isRunningHere();
    if (isHere) {
      isAnnouncingFree = true;
    }
    listeners.fire(Event.FREED, deinitFailure == null ? thrown : deinitFailure);
    if (isHere) {
      isAnnouncingFree = false;
    }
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
      var unused = Tracking.opened(Activity.RefusedCleanUp.class, /* owns= */ true, object);
    } finally {
      listeners.fire(Event.FREED, refusal);
    }
  }
}
