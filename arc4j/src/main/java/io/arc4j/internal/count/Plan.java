package io.arc4j.internal.count;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The teardown of an object that needs more than the plain one. It hangs off the side table, so
 * that other objects pay nothing for it.
 *
 * <p>Only a thread that holds a strong count may change a plan. Its decrement then publishes the
 * change to the thread that runs the teardown.
 */
public final class Plan extends Frame {
  /** Is told of one object's teardown, on the thread that runs it. */
  public abstract static class Watcher {
    private @Nullable Watcher next;

    protected abstract void beforeDeinit();

    /** The object has been torn down, and so has each parent that it was the last to own. */
    protected abstract void afterTeardown();
  }

  /** What a leak report shows in place of a handle, for a clean-up that its executor refused. */
  private static final class RefusedCleanUp {}

  private enum Stage {
    WAITING,
    CLOSE_PARTS,
    DEINIT,
    FREE,
    RELEASE_PARENT,
    TELL_WATCHERS
  }

  private static final Stage[] STAGES = Stage.values();

  private final ControlBlock<?> object;
  private @Nullable Frame parts;
  private @Nullable Watcher watchers;

  private volatile @Nullable FreeWaiters freeWaiters;

  // Both are set, or neither.
  private volatile @Nullable Handover deferredDeinit;
  private @Nullable Handover deferredFree;

  // Written before the end of the deinit is recorded, for whichever thread runs the free.
  private @Nullable Throwable deinitFailure;

  private Stage stage = Stage.WAITING;
  private int hiddenInterrupts;
  private boolean mustFree;

  private Plan(ControlBlock<?> object) {
    this.object = object;
  }

  /** Returns the plan of an object, which it makes if there is none. */
  public static Plan of(ControlBlock<?> object) {
    return (Plan) object.attachTable().offerPlan(new Plan(object));
  }

  /** Returns the frame that serves as an object's deinit, if there is one. */
  public static @Nullable Frame partsOf(ControlBlock<?> object) {
    return object.plan() instanceof Plan plan ? plan.parts : null;
  }

  /** Frees a deinited object whose unowned count the caller has taken to zero. */
  public static void lastUnownedLeft(ControlBlock<?> object) {
    if (!(object.plan() instanceof Plan plan)) {
      throwIfAny(object, Life.free(object));
    } else if (plan.deferredFree == null) {
      plan.free();
    } else {
      Teardown.run(plan.deferredFree);
    }
  }

  public static boolean hasExecutor(ControlBlock<?> object) {
    return object.plan() instanceof Plan plan && plan.deferredDeinit != null;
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
    deferredFree = new Handover(executor, this::free, this::freeRefused);
    deferredDeinit = deinit;
    return true;
  }

  public synchronized CompletableFuture<@Nullable Void> whenFreed() {
    FreeWaiters waiters = freeWaiters == null ? new FreeWaiters() : freeWaiters;
    freeWaiters = waiters;
    return waiters.add();
  }

  /** Makes a frame the deinit of a new object, which has no other. */
  public void setParts(Frame parts) {
    this.parts = parts;
  }

  public synchronized void watch(Watcher watcher) {
    watcher.next = watchers;
    watchers = watcher;
  }

  @Override
  Frame entry() {
    return deferredDeinit == null ? this : deferredDeinit;
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // The stages are declared in order.
  protected boolean advance() {
    if (stage == Stage.TELL_WATCHERS) {
      return watchers != null;
    }
    stage = STAGES[stage.ordinal() + 1];
    return true;
  }

  @Override
  protected @Nullable Step closePart() {
    if (stage == Stage.CLOSE_PARTS) {
      for (Watcher watcher = watchers; watcher != null; watcher = watcher.next) {
        watcher.beforeDeinit();
      }
      hiddenInterrupts = Interrupts.hide();
      return parts;
    } else if (stage == Stage.DEINIT) {
      deinit();
    } else if (stage == Stage.FREE && mustFree) {
      free();
    } else if (stage == Stage.RELEASE_PARENT) {
      return Life.releaseParent(object);
    } else if (stage == Stage.TELL_WATCHERS && watchers != null) {
      Watcher watcher = watchers;
      watchers = watcher.next;
      watcher.afterTeardown();
    }
    return null;
  }

  private void deinit() {
    parts = null;
    Interrupts.restore(hiddenInterrupts, /* thrown= */ null);
    Throwable thrown = Life.deinit(object);
    deinitFailure = firstFailure == null ? thrown : object.unwrap(firstFailure);
    mustFree = object.finishDeinit(deinitFailure);
    throwIfAny(object, thrown);
  }

  private void free() {
    Throwable thrown = Life.free(object);
    completeFreeWaiters(deinitFailure == null ? thrown : deinitFailure);
    throwIfAny(object, thrown);
  }

  /** The object stays as it is for good, and only those who wait for it are told. */
  private void deinitRefused(Throwable refusal) {
    try {
      freeRefused(refusal);
      object.attachTable().failWaiters(refusal);
    } finally {
      stage = Stage.TELL_WATCHERS;
      Teardown.runAfter(refusal, this);
    }
  }

  private void freeRefused(Throwable refusal) {
    try {
      var unused = Tracking.opened(RefusedCleanUp.class, /* owns= */ true, object);
    } finally {
      completeFreeWaiters(refusal);
    }
  }

  private void completeFreeWaiters(@Nullable Throwable failure) {
    FreeWaiters waiters = freeWaiters;
    if (waiters != null) {
      waiters.completeAll(failure);
    }
  }

  private static void throwIfAny(ControlBlock<?> object, @Nullable Throwable thrown) {
    if (thrown != null) {
      throw Suppression.rethrow(object.wrap(thrown));
    }
  }
}
