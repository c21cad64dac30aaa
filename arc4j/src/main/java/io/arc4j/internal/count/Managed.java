package io.arc4j.internal.count;

import io.arc4j.Deinit;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.trace.Activity;
import io.arc4j.internal.trace.Observer.Trace;
import io.arc4j.internal.trace.Tracking;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A control block together with its value's deinit. */
public sealed class Managed<T> extends ControlBlock<T>
    permits Managed.TwoPhase, Managed.Child, Foreign {
  // The Deinit or null, until the teardown takes it. Then the value's Class, for error messages,
  // which outlive the value. A field for each would take the object from 32 bytes to 40.
  private @Nullable Object deinitThenType;

  /** Makes an object with one strong count, which is the caller's. */
  public Managed(T value, @Nullable Deinit<? super T> deinit) {
    super(value);
    this.deinitThenType = deinit;
  }

  private Managed(T value, boolean immortal) {
    super(value, immortal);
  }

  /** Makes an object that has no value and no owner until {@link #initialize}. */
  public Managed() {}

  public static <T> Managed<T> immortal(T value) {
    return new Managed<>(value, /* immortal= */ true);
  }

  /** Changes the deinit of an object that has no strong handle yet. */
  public final void setDeinit(@Nullable Deinit<? super T> deinit) {
    deinitThenType = deinit;
  }

  @SuppressWarnings("ReferenceEquality")
  public final boolean onlyCloses() {
    return deinitThenType == CleanUp.CLOSE;
  }

  @Override
  @SuppressWarnings("unchecked") // The constructor took it with this type.
  protected final @Nullable Throwable deinit(T value) {
    var deinit = (Deinit<? super T>) deinitThenType;
    deinitThenType = value.getClass();
    Trace running = deinit == null ? null : Tracking.began(Activity.RunningDeinit.class, this);
    Throwable thrown = CleanUp.attempt(deinit, value);
    Tracking.discard(running);
    return thrown;
  }

  @Override
  protected final Class<?> formerType() {
    return deinitThenType instanceof Class<?> type ? type : Object.class;
  }

  @Override
  public final @Nullable Object peekCleanUp() {
    Frame parts = Plan.partsOf(this);
    return parts == null ? deinitThenType : parts;
  }

  /** Returns the executor that an object's new children inherit, if any. */
  static @Nullable Executor executorForChildrenOf(ControlBlock<?> parent) {
    Executor executor = Plan.inheritedFrom(parent);
    return executor == null && parent instanceof Projection<?> projection
        ? projection.forChildren
        : executor;
  }

  /** An object whose storage outlives its deinit. */
  public static final class TwoPhase<T> extends Managed<T> {
    private @Nullable Deinit<? super T> free;

    public TwoPhase(T value, Deinit<? super T> deinit, Deinit<? super T> free) {
      super(value, deinit);
      this.free = free;
    }

    @Override
    protected @Nullable Throwable free(T value) {
      Deinit<? super T> taken = free;
      free = null;
      return CleanUp.attempt(taken, value);
    }
  }

  /** An object that holds a strong count of another until its own deinit is over. */
  public static sealed class Child<T> extends Managed<T> {
    // Written only by a thread that holds a strong count of this object, or by its teardown.
    private @Nullable ControlBlock<?> parent;

    private Child(T value, @Nullable Deinit<? super T> deinit, ControlBlock<?> parent) {
      super(value, deinit);
      this.parent = parent;
    }

    /**
     * Makes a child that takes over the caller's count of the parent, once it has a handle. With no
     * deinit it is a projection.
     */
    public static <T> Child<T> of(
        T value, @Nullable Deinit<? super T> deinit, ControlBlock<?> parent) {
      Executor executor = executorForChildrenOf(parent);
      if (deinit == null) {
        return new Projection<>(value, parent, executor);
      }
      var child = new Child<T>(value, deinit, parent);
      if (executor != null) {
        Plan.of(child).inherit(executor);
      }
      return child;
    }

    @Override
    protected boolean hasParents() {
      return parent != null;
    }

    @Override
    protected @Nullable Step releaseParents() {
      ControlBlock<?> taken = takeParent();
      return taken != null && taken.decrement() ? taken : null;
    }

    final @Nullable ControlBlock<?> takeParent() {
      ControlBlock<?> taken = parent;
      parent = null;
      return taken;
    }

    @Override
    public List<? extends Counted> peekParents() {
      ControlBlock<?> known = parent;
      return known == null ? List.of() : List.of(known);
    }

    /**
     * Unlinks ancestors that are projections, and that nothing holds but their one child. Without
     * this, a parser that keeps replacing a slice by a slice of it would keep every one. The caller
     * holds a strong count of this object.
     *
     * <p>Links that are still held are passed over, but only a random few: n or more with a chance
     * of 1/n. So a long live chain costs a logarithmic time, and dead links behind it are found.
     */
    public void shortenChain() {
      Child<?> below = this;
      int mayPass = -1;
      try {
        while (below.parent instanceof Projection<?> link) {
          if (link.tryRetire()) {
            below.parent = link.takeParent();
            Teardown.run(link);
            continue;
          }
          if (mayPass < 0) {
            mayPass = Integer.lowestOneBit(ThreadLocalRandom.current().nextInt() | 1 << 30) - 1;
          }
          // With a count of the link, nobody can retire it while we change its parent.
          if (mayPass-- == 0 || !link.tryIncrement()) {
            return;
          }
          Child<?> passed = below;
          below = link;
          giveBack(passed);
        }
      } finally {
        giveBack(below);
      }
    }

    /** The count is never the last, because the caller's own keeps every ancestor alive. */
    @SuppressWarnings("ReferenceEquality")
    private void giveBack(Child<?> ancestor) {
      if (ancestor != this) {
        ancestor.decrement();
      }
    }
  }

  /** A child that has no deinit, and so does nothing but keep its parent alive. */
  public static final class Projection<T> extends Child<T> {
    // Its parent's executor. It has nothing to run there, but its own children may.
    @NotOwned private final @Nullable Executor forChildren;

    private Projection(T value, ControlBlock<?> parent, @Nullable Executor forChildren) {
      super(value, /* deinit= */ null, parent);
      this.forChildren = forChildren;
    }
  }
}
