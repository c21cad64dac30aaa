package io.arc4j.bench;

import static java.util.Objects.requireNonNull;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import io.arc4j.Unowned;
import io.arc4j.Weak;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Takes the library's rare branches until the JIT has compiled them in, as it will have in a large
 * application. Promotions, hand-offs, races and deinits are about as common here as plain closes;
 * exceptions come once a round. Overflow is left out: it takes a billion open handles.
 */
@SuppressWarnings({"HandleLeak", "ClosingBorrowed"}) // It misuses handles on purpose.
final class SlowPaths {
  private static final int ROUNDS = 200;
  private static final int OBJECTS = 200;

  private SlowPaths() {}

  static void runAll() {
    try (Strong<Resource> contended = Strong.of(new Resource())) {
      for (int round = 0; round < ROUNDS; round++) {
        misuse();
        List<Strong<Resource>> raced = new ArrayList<>();
        for (int i = 0; i < OBJECTS; i++) {
          liveAndDie();
          readAndReplace();
          Strong<Resource> handle = Strong.of(new Resource());
          if (i % 2 == 0) {
            handle.weak().close();
          }
          raced.add(handle);
        }
        Runnable racer =
            () -> {
              for (Strong<Resource> handle : raced) {
                contended.use(Resource::read);
                contended.retain().close();
                handle.close();
              }
            };
        var other = CompletableFuture.runAsync(racer);
        racer.run();
        other.join();
      }
    }
  }

  private static void liveAndDie() {
    Strong<Resource> parent = Strong.of(new Resource(), Resource::close, Resource::read);
    try (Unowned<Resource> unowned = parent.unowned();
        Weak<Resource> weak = parent.weak();
        Strong<Resource> child = parent.child(SlowPaths::another)) {
      unowned.load().close();
      requireNonNull(weak.load()).close();
      parent.move().close();
      parent.close();
      child.confine().close();
      child.run(value -> readAndClose(value, child));
      if (weak.load() != null) {
        throw new AssertionError("the parent outlived its owners");
      }
    }
    Strong.immortal(new Resource()).retain().close();
  }

  private static void readAndReplace() {
    try (var variable = new AtomicStrong<Resource>(Strong.of(new Resource()))) {
      readNested(variable, /* depth= */ 6); // Past the slots that a thread has.
      variable.read(Resource::read);
      requireNonNull(variable.load()).close();
    }
  }

  private static Object readNested(AtomicStrong<Resource> variable, int depth) {
    if (depth == 0) {
      variable.store(Strong.of(new Resource()));
      return variable;
    }
    return variable.read(value -> readNested(variable, depth - 1).equals(value));
  }

  private static void misuse() {
    Strong<Resource> broken = Strong.of(new Resource(), SlowPaths::fail);
    expectFailure(() -> broken.use(SlowPaths::fail));
    Thread.currentThread().interrupt();
    expectFailure(broken::close);
    Thread.interrupted();
    expectFailure(broken::get);
    expectFailure(broken::retain);
  }

  private static Resource another(Resource parent) {
    parent.read();
    return new Resource();
  }

  private static void readAndClose(Resource value, Strong<Resource> handle) {
    handle.close();
    value.read();
  }

  private static Object fail(Resource value) {
    throw new IllegalStateException("closed=" + value.closed);
  }

  private static void expectFailure(Runnable call) {
    try {
      call.run();
    } catch (IllegalStateException expected) {
      return;
    }
    throw new AssertionError("a slow path was not taken");
  }
}
