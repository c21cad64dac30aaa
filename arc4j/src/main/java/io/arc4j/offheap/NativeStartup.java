package io.arc4j.offheap;

import io.arc4j.Strong;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Inspector;
import org.jspecify.annotations.Nullable;

/**
 * Prepares off-heap memory before the first block exists, while there is room to. A class whose
 * initialiser fails can never be used again, and the first close may have no heap to link code in.
 */
final class NativeStartup {
  private static volatile boolean isReady;

  private NativeStartup() {}

  /**
   * Throws if native access is denied. After a lack of stack or heap, the next call tries again.
   */
  static void ensure() {
    if (!isReady) {
      prepare();
    }
  }

  private static void prepare() {
    Headroom.requireToInitialize();
    Headroom.require(Headroom.TO_LINK);
    Libc.checkAccess();
    synchronized (NativeStartup.class) {
      if (isReady) {
        return;
      }
      Inspector.register(new OwnerInspector());
      isReady = true;
    }
    try (Strong<Block> block = OffHeap.unlimited().allocate(1);
        View view = View.confined(block);
        NativeStack stack = NativeStack.open()) {
      stack.push().close();
      OffHeap.unlimited().adopt(view.segment(), _ -> {}).close();
    }
  }

  private static final class OwnerInspector extends Inspector {
    // Never started. A segment that it could use is not confined.
    private final Thread stranger =
        Thread.ofPlatform().name("arc4j").inheritInheritableThreadLocals(false).unstarted(() -> {});

    @Override
    protected @Nullable Counted findTarget(Object owner) {
      return switch (owner) {
        case View view -> targetOf(view.owner());
        case NativeStack stack -> targetOf(stack.owner());
        default -> null;
      };
    }

    @Override
    protected boolean findsConfined(Object owner) {
      return owner instanceof View view
          ? !view.isAccessibleBy(stranger)
          : owner instanceof NativeStack stack && !stack.isOrphan();
    }
  }
}
