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
  private static volatile boolean arePoolsReady;
  private static volatile boolean areWaitsReady;

  private NativeStartup() {}

  /**
   * Throws if native access is denied. After a lack of stack or heap, the next call tries again.
   */
  static void ensure() {
    if (!isReady) {
      prepare();
    }
  }

  /** The same for pools. The rehearsal maps and unmaps, by way of a cache and without one. */
  static void ensurePools() {
    if (!arePoolsReady) {
      ensure();
      Headroom.requireToInitialize();
      Headroom.require(Headroom.TO_LINK);
      arePoolsReady = true;
      OffHeap pool = OffHeap.pooled(1 << 20);
      pool.allocate(1).close();
      pool.allocate(1, 1 << 17).close();
      pool.trim();
    }
  }

  /** The same for requests that wait, which a close will have to serve. */
  static void ensureWaits() {
    if (!areWaitsReady) {
      ensure();
      Headroom.requireToInitialize();
      areWaitsReady = true;
      OffHeap heap = OffHeap.withLimit(1);
      try (Strong<Block> _ = heap.allocate(1)) {
        heap.allocateWhenAvailable(1, Runnable::run).cancel(/* mayInterruptIfRunning= */ false);
        var _ = heap.allocateWhenAvailable(1, Runnable::run).thenAccept(Strong::close);
      }
    }
  }

  private static void prepare() {
    Headroom.requireToInitialize();
    Headroom.require(Headroom.TO_LINK);
    Libc.checkAccess();
    Strong.immortal("").close(); // Prepares the handles, which Block's initialiser asks for.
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
      View.unchecked(block).close();
      Block.slice(block, 0, 1).close();
      try (Strong<Block> adopted = OffHeap.unlimited().adopt(view.segment(), _ -> {})) {
        View.confined(adopted).close();
      }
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
