package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Strong;
import io.arc4j.internal.Fields;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.owner.Owners;
import io.arc4j.offheap.pool.Pool;
import io.arc4j.offheap.pool.Shape;
import java.lang.invoke.MethodHandles;
import org.jspecify.annotations.Nullable;

/**
 * Links the native functions, and the code of a free, before the first block exists. A close could
 * not, if the heap were full, and a stack that overflowed in the JDK's linker would break it for
 * good.
 */
final class NativeStartup {
  private static volatile boolean isReady;
  private static volatile boolean hasMapped;
  private static volatile boolean hasPooled;

  private NativeStartup() {}

  /** If this throws, the next call tries again. */
  static void ensure() {
    if (!isReady) {
      prepare();
    }
  }

  /** Also tests for room before the first mapping, which initialises more of the JDK. */
  static void ensureForMapping() {
    ensure();
    if (!hasMapped) {
      Headroom.requireToInitialize();
      hasMapped = true;
    }
  }

  /** Also links the system's calls before the first pool, and the code that gives a chunk back. */
  static void ensureForPool() {
    ensure();
    if (!hasPooled) {
      Headroom.requireToInitialize();
      var pool = new Pool(Pages.ofThisSystem(), /* limit= */ 1 << 20, /* owner= */ Pool.class);
      pool.give(requireNonNull(pool.take(Shape.of(1, 1))));
      pool.trim();
      hasPooled = true;
    }
  }

  private static void prepare() {
    Headroom.requireToInitialize();
    Libc.checkAccess();
    Fields.initialize(MethodHandles.lookup(), Loan.class, Stubs.class);
    Owners.register(new ViewsAndStacks());
    isReady = true;
    OffHeap budget = OffHeap.withLimit(1);
    try (Strong<Block> block = budget.allocate(1)) {
      View.shared(block).close();
      View.unchecked(block).close();
      try (View view = View.confined(block)) {
        OffHeap.unlimited().adopt(view.segment(), _ -> {}).close();
      }
      var _ = budget.allocateWhenAvailable(1, Runnable::run).thenAccept(Strong::close);
    }
  }

  private static final class ViewsAndStacks implements Owners.OffHeapOwners {

    @Override
    public @Nullable Strong<?> handleIn(Object owner) {
      return switch (owner) {
        case View view -> view.owner();
        case NativeStack stack -> stack.owner();
        default -> null;
      };
    }

    @Override
    public boolean isConfined(Object owner) {
      return owner instanceof View view
          ? view.isConfined()
          : owner instanceof NativeStack stack && !stack.isOrphan();
    }
  }
}
