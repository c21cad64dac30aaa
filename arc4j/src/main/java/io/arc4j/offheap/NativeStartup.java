package io.arc4j.offheap;

import io.arc4j.Strong;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.owner.Owners;
import org.jspecify.annotations.Nullable;

/**
 * Links the native functions before the first block exists. A close could not, if the heap were
 * full, and a stack that overflowed in the JDK's linker would break it for good.
 */
final class NativeStartup {
  private static volatile boolean isReady;

  private NativeStartup() {}

  /** If this throws, the next call tries again. */
  static void ensure() {
    if (!isReady) {
      prepare();
    }
  }

  private static void prepare() {
    Headroom.requireToInitialize();
    Libc.checkAccess();
    Owners.register(new ViewsAndStacks());
    isReady = true;
    try (Strong<Block> block = OffHeap.unlimited().allocate(1)) {
      View.confined(block).close();
    }
  }

  private static final class ViewsAndStacks implements Owners.OffHeapOwners {
    // Never started. A segment that it could use is not confined.
    private final Thread stranger =
        Thread.ofPlatform().name("arc4j").inheritInheritableThreadLocals(false).unstarted(() -> {});

    @Override
    public @Nullable Counted targetOf(Object owner) {
      return switch (owner) {
        case View view -> Owners.get().targetOf(view.owner());
        case NativeStack stack -> Owners.get().targetOf(stack.owner());
        default -> null;
      };
    }

    @Override
    public boolean isConfined(Object owner) {
      return owner instanceof View view
          ? !view.isAccessibleBy(stranger)
          : owner instanceof NativeStack stack && !stack.isOrphan();
    }
  }
}
