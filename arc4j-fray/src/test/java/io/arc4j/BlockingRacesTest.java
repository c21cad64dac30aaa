package io.arc4j;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.internal.owner.Results;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import kotlin.Unit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.pastalab.fray.core.observers.TimelineCoverageType;
import org.pastalab.fray.core.randomness.ControlledRandomProvider;
import org.pastalab.fray.core.scheduler.POSScheduler;
import org.pastalab.fray.junit.plain.FrayInTestLauncher;

/** Fray runs each scenario under many schedules, and fails on a deadlock as on an exception. */
class BlockingRacesTest {
  private static final int SCHEDULES = Integer.getInteger("fray.schedules", 500);
  private static final int TIME_LIMIT_SECONDS = 120;

  private interface Racer {
    void run() throws Exception;
  }

  /** Counts the values that are open. */
  private static final class Census {
    final AtomicInteger open = new AtomicInteger();

    Strong<Integer> value() {
      return Strong.of(open.incrementAndGet(), _ -> open.decrementAndGet());
    }

    void checkAllClosedOnce() {
      check(open.get() == 0, "a value was leaked, or closed twice");
    }
  }

  @BeforeAll
  static void startTheLibrary() {
    Scope.open().close();
  }

  @Test
  void aQueuesProducerAndTakerAgainstItsClose() {
    explore(() -> {
      var census = new Census();
      var queue = new OwningQueue<Strong<Integer>>(1);
      race(
          () -> {
            try {
              queue.put(census.value());
              queue.put(census.value());
            } catch (IllegalStateException closed) {
              check(closed.getMessage().contains("after finish() or close()"), "wrong refusal");
            }
          },
          () -> drain(queue),
          queue::close);
      census.checkAllClosedOnce();
    });
  }

  @Test
  void twoTakersGetEverythingBeforeAFinishThoughOneIsInterrupted() {
    explore(() -> {
      var census = new Census();
      var queue = new OwningQueue<Strong<Integer>>(1);
      race(
          () -> {
            queue.put(census.value());
            queue.put(census.value());
            queue.finish();
          },
          () -> drain(queue),
          () -> interrupted(() -> drain(queue)));
      census.checkAllClosedOnce();
    });
  }

  @Test
  void aKeyIsNeverOpenTwiceThoughAWaiterIsInterrupted() {
    explore(() -> {
      var census = new Census();
      var map = new SharedMap<String, Integer>();
      Racer user =
          () -> {
            try (Strong<Integer> value = map.acquireInterruptibly("key", _ -> census.value())) {
              check(value.get() == 1 && census.open.get() == 1, "a key had two values");
            }
          };
      race(user, user, () -> interrupted(user));
      census.checkAllClosedOnce();
      try (Strong<Integer> next = map.acquire("key", _ -> Strong.immortal(0))) {
        check(next.get() == 0, "a key kept its dead value");
      }
    });
  }

  /** Fray cannot schedule a virtual thread, so ForkTest orders the races of forks with latches. */
  @Test
  void aScopesCloseAgainstAnAdditionAndACancel() {
    explore(() -> {
      var census = new Census();
      Scope scope = Scope.open();
      scope.own(Scope.open()).own(census.value());
      Racer adder =
          () -> {
            try {
              scope.own(census.value());
            } catch (IllegalStateException closed) {
              check(closed.getMessage().contains("Scope was used after"), "wrong refusal");
            }
          };
      race(scope::close, adder, scope::cancel, scope::close);
      census.checkAllClosedOnce();
    });
  }

  /** The obvious queue: a flag beside a BlockingQueue. It leaks an item, or strands a taker. */
  @Test
  void theBrokenTwinIsCaught() {
    Racer twin =
        () -> {
          var census = new Census();
          var items = new ArrayBlockingQueue<Strong<Integer>>(1);
          var closed = new AtomicBoolean();
          race(
              () -> {
                if (!closed.get()) {
                  items.put(census.value());
                }
              },
              () -> {
                closed.set(true);
                Results.discard(items.poll());
              });
          census.checkAllClosedOnce();
        };

    assertThatThrownBy(() -> explore(twin)).hasStackTraceContaining("a value was leaked");
  }

  private static void drain(OwningQueue<Strong<Integer>> queue) throws InterruptedException {
    for (Strong<Integer> item = queue.take(); item != null; item = queue.take()) {
      item.close();
    }
  }

  /** Runs a racer on a thread that is interrupted at some point. */
  private static void interrupted(Racer racer) throws InterruptedException, ExecutionException {
    FutureTask<Void> task = task(racer);
    var thread = new Thread(task);
    thread.start();
    thread.interrupt();
    try {
      task.get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof InterruptedException)) {
        throw e;
      }
    }
  }

  private static void race(Racer... racers) throws InterruptedException, ExecutionException {
    List<FutureTask<Void>> tasks = new ArrayList<>();
    for (Racer racer : racers) {
      FutureTask<Void> task = task(racer);
      tasks.add(task);
      new Thread(task).start();
    }
    for (FutureTask<Void> task : tasks) {
      task.get();
    }
  }

  private static FutureTask<Void> task(Racer racer) {
    return new FutureTask<>(() -> {
      racer.run();
      return null;
    });
  }

  private static void explore(Racer scenario) {
    Runnable once =
        () -> {
          try {
            scenario.run();
          } catch (Exception e) {
            throw new AssertionError(e);
          }
        };
    FrayInTestLauncher.INSTANCE.launchFray(
        once,
        new POSScheduler(),
        new ControlledRandomProvider(),
        SCHEDULES,
        TIME_LIMIT_SECONDS,
        /* isReplay= */ false,
        TimelineCoverageType.NONE,
        configuration -> Unit.INSTANCE);
  }

  private static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new AssertionError(otherwise);
    }
  }
}
