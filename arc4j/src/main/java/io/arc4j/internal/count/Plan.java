package io.arc4j.internal.count;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Suppression;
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
    free(object);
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
      free(object);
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
    mustFree = object.finishDeinit(firstFailure == null ? thrown : object.unwrap(firstFailure));
    throwIfAny(object, thrown);
  }

  private static void free(ControlBlock<?> object) {
    throwIfAny(object, Life.free(object));
  }

  private static void throwIfAny(ControlBlock<?> object, @Nullable Throwable thrown) {
    if (thrown != null) {
      throw Suppression.rethrow(object.wrap(thrown));
    }
  }
}
