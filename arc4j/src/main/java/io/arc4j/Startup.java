package io.arc4j;

import io.arc4j.internal.Counted;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Inspector;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Handles;
import io.arc4j.internal.count.Step;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Prepares the library before its first handle exists.
 *
 * <p>The JVM loads, initialises and links code when it first runs, and that takes stack and heap. A
 * first close may have neither. Worse, a class whose initialiser fails can never be used again. So
 * a class that users can call first has no initialiser, and each of its factories comes here. On
 * older JDKs, 22 among them, a lambda that overflows as it is linked is likewise broken for good.
 */
final class Startup {
  private static volatile boolean isReady;
  private static volatile boolean areForksReady;
  private static volatile boolean areFuturesReady;
  private static volatile boolean areReadersReady;

  private Startup() {}

  /** If this throws for lack of stack or heap, the next call tries again. */
  static void ensure() {
    if (!isReady) {
      prepare();
    }
  }

  /** The same for forks, whose rehearsal starts a thread. */
  static void ensureForks() {
    if (!areForksReady) {
      Headroom.requireToInitialize();
      areForksReady = true;
      try (Scope scope = Scope.open()) {
        var unused = scope.fork(Scope::open);
        scope.cancel();
      }
    }
  }

  /** The same for futures and executors. */
  static void ensureFutures() {
    if (!areFuturesReady) {
      ensure();
      Headroom.requireToInitialize();
      areFuturesReady = true;
      try (Strong<Scope> parent = Strong.of(Scope.open());
          Strong<Scope> child = parent.child(scope -> Scope.open()).deinitOn(Runnable::run)) {
        var unused = child.whenFreed();
      }
    }
  }

  /** The same for reads of a variable. */
  static void ensureReaders() {
    if (!areReadersReady) {
      Headroom.requireToInitialize();
      areReadersReady = true;
      try (var variable = new AtomicStrong<>(Strong.immortal(""))) {
        var unused = variable.read(value -> value);
      }
    }
  }

  private static void prepare() {
    Headroom.requireToInitialize();
    synchronized (Startup.class) {
      if (isReady) {
        return;
      }
      Handles.register(new StrongHandles());
      Inspector.register(new HandleInspector());
      isReady = true;
    }
    try {
      rehearse();
    } catch (DeinitException | IllegalArgumentException expected) {
      // The second is for a wrong -Darc4j.leaks, which the caller's own handle will now report.
    }
  }

  /** Runs each way of closing once, and ends with a deinit that fails. */
  private static void rehearse() {
    try (Scope scope = Scope.open()) {
      scope.own(() -> {
        throw new IOException();
      });
      Strong<Scope> owner = Strong.of(Scope.open());
      scope.own(owner.unowned());
      scope.own(owner.confine());
      scope.own(new AtomicStrong<>(owner.child(parent -> Scope.open())));
      scope.own(new AtomicWeak<>(owner));
      scope.own(owner.weak());
      owner.unowned().close();
      owner.retain().close();
      scope.own(owner);
      Strong.of(Scope.open(), Scope::close, Scope::cancel).close();
    }
  }

  private static final class StrongHandles extends Handles {
    @Override
    public Object wrap(ControlBlock<?> object) {
      return new Strong<>(object);
    }

    @Override
    public ControlBlock<?> unwrap(Object handle) {
      return ((Strong<?>) handle).object;
    }

    @Override
    public @Nullable Step release(Object handle) {
      return ((Strong<?>) handle).release();
    }
  }

  private static final class HandleInspector extends Inspector {
    @Override
    protected @Nullable Counted findTarget(Object owner) {
      if (owner instanceof Strong<?> handle) {
        return handle.object;
      } else if (owner instanceof Weak<?> handle) {
        return handle.table;
      } else if (owner instanceof Unowned<?> handle) {
        return handle.object;
      } else if (owner instanceof Confined<?> handle) {
        return handle.family;
      } else if (owner instanceof AtomicStrong<?> variable) {
        return variable.peekObject();
      }
      return DropIns.targetOf(owner);
    }

    @Override
    protected boolean findsConfined(Object owner) {
      return owner instanceof Confined
          || (owner instanceof Scope scope && scope.stack.holdsConfined);
    }
  }
}
