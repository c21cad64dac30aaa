package io.arc4j.junit;

import static java.util.Objects.requireNonNull;

import io.arc4j.leaks.LeakTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;

/**
 * Gives every thread's handles to the test or class whose turn it is, when tests run one at a time.
 * A class has the turn until one of its tests begins, and gets it back when that ends.
 */
final class Turns {
  private static final Namespace NAMESPACE = Namespace.create(Turns.class);

  // The last has the turn now.
  private final List<Turn> waiting = new ArrayList<>();
  private @Nullable LeakTracker current;

  private Turns() {}

  /** Returns null if tests may run in parallel. */
  @SuppressWarnings("deprecation") // Its replacement is new in JUnit 6.
  static @Nullable Turns of(ExtensionContext context) {
    boolean isParallel =
        context
            .getConfigurationParameter(
                "junit.jupiter.execution.parallel.enabled", Boolean::parseBoolean)
            .orElse(false);
    return isParallel
        ? null
        : context
            .getRoot()
            .getStore(NAMESPACE)
            .getOrComputeIfAbsent(Turns.class, key -> new Turns(), Turns.class);
  }

  /**
   * Takes the turn.
   *
   * @param taker gets each tracker as its turn ends; or is null, to follow nothing
   * @return gives the turn back
   */
  synchronized Runnable take(@Nullable Consumer<LeakTracker> taker) {
    var turn = new Turn(taker);
    change(() -> waiting.add(turn));
    return () -> change(() -> waiting.remove(turn));
  }

  private synchronized void change(Runnable change) {
    Turn before = last();
    LeakTracker ending = current;
    change.run();
    Turn after = last();
    // The new tracker starts first, so that no handle falls between the two.
    current = after == null || after.taker == null ? null : LeakTracker.start();
    if (ending != null) {
      ending.close();
      requireNonNull(requireNonNull(before).taker).accept(ending);
    }
  }

  private @Nullable Turn last() {
    return waiting.isEmpty() ? null : waiting.get(waiting.size() - 1);
  }

  private static final class Turn {
    final @Nullable Consumer<LeakTracker> taker;

    Turn(@Nullable Consumer<LeakTracker> taker) {
      this.taker = taker;
    }
  }
}
