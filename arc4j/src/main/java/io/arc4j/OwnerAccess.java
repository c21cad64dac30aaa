package io.arc4j;

import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Counted;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Frame;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.owner.Owners;
import io.arc4j.internal.owner.Wrapper;
import java.lang.reflect.Proxy;
import org.jspecify.annotations.Nullable;

/** Passes the questions of the library's other packages on to {@link AbstractOwner}. */
final class OwnerAccess extends Owners {
  @Override
  public <T> Strong<T> newHandle(ControlBlock<T> object) {
    return Strong.first(object);
  }

  @Override
  public <T> ControlBlock<T> objectOf(Strong<T> handle) {
    return handle.object;
  }

  @Override
  @SuppressWarnings("unchecked") // The subclasses are final, and a move keeps the type.
  public <T> T move(T value) {
    return value instanceof AbstractOwner own ? (T) own.move() : value;
  }

  @Override
  public @Nullable Step release(AutoCloseable resource) {
    if (resource instanceof AbstractOwner own) {
      return own.release();
    }
    CleanUp.run(CleanUp.CLOSE, resource);
    return null;
  }

  @Override
  public boolean needsClosing(AutoCloseable resource) {
    Object inner = unwrap(resource);
    return inner instanceof AbstractOwner own
        ? own.needsClosing()
        : !(inner instanceof Wrapper wrapper && wrapper.hasBeenClosed());
  }

  @Override
  public @Nullable Counted targetOf(Object owner) {
    Object inner = unwrap(owner);
    if (inner instanceof AbstractOwner own) {
      return own.target();
    }
    return inner instanceof Wrapper wrapper ? wrapper.target() : null;
  }

  @Override
  public @Nullable Counted ownedBy(AutoCloseable owner) {
    boolean owns =
        unwrap(owner) instanceof AbstractOwner own ? own.ownsTarget() : needsClosing(owner);
    Counted target = owns ? targetOf(owner) : null;
    return target == null ? null : target.canonical();
  }

  @Override
  public boolean isConfined(Object owner) {
    if (owner instanceof AbstractOwner own) {
      return own.isConfined();
    }
    OffHeapOwners offHeap = offHeap();
    return offHeap != null && offHeap.isConfined(owner);
  }

  @Override
  public @Nullable Frame contentsOf(Object owner) {
    return owner instanceof Scope scope && !scope.isMoved() ? scope.stack : null;
  }

  /**
   * Returns what answers for an object: a proxy's handler, an off-heap owner's handle, or itself.
   */
  private static Object unwrap(Object owner) {
    if (owner instanceof AbstractOwner) {
      return owner;
    } else if (owner instanceof Proxy) {
      return Proxy.getInvocationHandler(owner) instanceof Wrapper wrapper ? wrapper : owner;
    }
    OffHeapOwners offHeap = offHeap();
    Strong<?> handle = offHeap == null ? null : offHeap.handleIn(owner);
    return handle == null ? owner : handle;
  }
}
