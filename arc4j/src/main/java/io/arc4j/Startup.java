package io.arc4j;

import io.arc4j.internal.Background;
import io.arc4j.internal.Collected;
import io.arc4j.internal.Fields;
import io.arc4j.internal.Log;
import java.lang.invoke.MethodHandles;
import java.util.IdentityHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Loads and links the code that closes things, before the first owner exists.
 *
 * <p>The JVM does both when code first runs, and that takes heap, which a first close may not have.
 * It also takes stack, and a class whose initialiser has overflowed can never be used again.
 *
 * <p>Other threads wait for this initialiser. So no other initialiser in the library may make an
 * owner, or the two could deadlock.
 */
final class Startup {
  // The JDK compiles a method handle afresh, and so allocates, on its 128th indirect call.
  private static final int TEARDOWNS = 130;

  static {
    try {
      initializeForLater();
      closeOneOfEach();
      for (int i = 0; i < TEARDOWNS; i++) {
        Scope.open().close();
      }
    } catch (IllegalArgumentException wrongLeaksProperty) {
      // The caller's own handle reports it. Thrown from here, it would break this class for good.
    }
  }

  private Startup() {}

  /** Has the JVM run the initialiser above. After the first call, it compiles to nothing. */
  static void ensure() {}

  /** These are first needed by some later call, as when a type becomes busy, at any depth. */
  private static void initializeForLater() {
    Fields.initialize(
        MethodHandles.lookup(),
        Log.class,
        System.Logger.Level.class,
        Background.class,
        Collected.class,
        IdentityHashMap.class,
        ThreadLocalRandom.class);

    // The leak log reads stacks. The first with a frame of the JDK's initialises a private class.
    var unused = Thread.currentThread().getStackTrace();
  }

  private static void closeOneOfEach() {
    try (Scope scope = Scope.open()) {
      Strong<Scope> owner = scope.own(Strong.of(Scope.open()));
      scope.own(owner.confine());
      scope.own(new AtomicWeak<>(owner));
      scope.own(owner.unowned());
      Strong<Scope> child = owner.child(parent -> Scope.open()).deinitOn(Runnable::run);
      var unused = child.whenFreed();
      scope.own(new AtomicStrong<>(child)).read(value -> value);
      scope.own(Strong.of(Scope.open(), Scope::close, Scope::cancel)).unowned().close();
      Handoff.abandon(
          Handoff.then(
              CompletableFuture.completedFuture(owner.retain()), Runnable::run, Strong::retain));
      owner.retain().close();
    }
  }
}
