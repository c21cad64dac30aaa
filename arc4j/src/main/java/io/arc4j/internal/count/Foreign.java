package io.arc4j.internal.count;

import static java.util.Objects.requireNonNull;

import io.arc4j.Deinit;
import io.arc4j.internal.Counted;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The control block of a C object, which has a name in place of a class, and any number of parents.
 */
public final class Foreign<T> extends Managed<T> {
  private record Name(String text) implements Type {
    @Override
    public String getTypeName() {
      return text;
    }
  }

  private final Name name;

  // Written only before the first handle exists, and by the teardown.
  private @Nullable Parents parents;

  /** Makes an object that has room for so many parents. */
  public Foreign(String name, T value, Deinit<? super T> deinit, int parentCount) {
    super(value, deinit);
    this.name = new Name(name);
    this.parents = parentCount == 0 ? null : new Parents(parentCount);
  }

  /** Takes a count of another parent. Returns false if that has lost its last owner. */
  public boolean tryAddParent(ControlBlock<?> parent) {
    if (!parent.tryIncrement()) {
      return false;
    }
    Parents room = requireNonNull(parents);
    room.held[room.count++] = parent;
    return true;
  }

  /** Takes the executor of the first parent that has one. */
  public void inheritExecutor() {
    if (parents != null) {
      for (ControlBlock<?> parent : parents.list()) {
        Executor executor = executorForChildrenOf(parent);
        if (executor != null) {
          Plan.of(this).inherit(executor);
          return;
        }
      }
    }
  }

  @Override
  public Type type() {
    return name;
  }

  @Override
  protected boolean hasParents() {
    return parents != null;
  }

  @Override
  protected @Nullable Step releaseParents() {
    Parents taken = parents;
    parents = null;
    return taken;
  }

  @Override
  public List<? extends Counted> peekParents() {
    Parents known = parents;
    return known == null ? List.of() : known.list();
  }

  /** Releases them last first. The list stays as it is, since a report may be reading it. */
  private static final class Parents extends Frame {
    final ControlBlock<?>[] held;
    int count;
    private int released;

    Parents(int room) {
      this.held = new ControlBlock<?>[room];
    }

    List<ControlBlock<?>> list() {
      return Arrays.asList(held).subList(0, count);
    }

    @Override
    protected boolean advance() {
      return released < count;
    }

    @Override
    protected @Nullable Step closePart() {
      released++;
      ControlBlock<?> parent = held[count - released];
      return parent.decrement() ? parent : null;
    }
  }
}
