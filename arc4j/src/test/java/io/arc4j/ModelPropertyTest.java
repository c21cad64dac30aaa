package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.Model.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** Random operations on all four kinds of handle, checked against {@link Model} after each. */
class ModelPropertyTest {

  enum Operation {
    NEW_STRONG,
    NEW_CONFINED,
    GET,
    RETAIN,
    MOVE,
    TO_STRONG,
    WEAK,
    UNOWNED,
    CONFINE,
    CHILD,
    PROJECT,
    CLOSE
  }

  /**
   * @param target picks the handle, counting back from the newest
   * @param elsewhere whether another thread does it, where the handle allows
   * @param failing whether the clean-up of an object that this step makes will throw
   */
  record Step(Operation operation, int target, boolean elsewhere, boolean failing) {}

  @Provide
  Arbitrary<List<Step>> programs() {
    var operations =
        Arbitraries.oneOf(
            Arbitraries.of(Operation.class),
            Arbitraries.of(Operation.class),
            Arbitraries.just(Operation.CLOSE));
    var sometimes = Arbitraries.of(false, false, false, true);
    return Combinators.combine(
            operations, Arbitraries.integers().between(0, 12), sometimes, sometimes)
        .as(Step::new)
        .list()
        .ofMinSize(1)
        .ofMaxSize(80);
  }

  @Property(tries = 1_000, seed = "20140602")
  void handlesBehaveAsTheModelDoes(@ForAll("programs") List<Step> program) throws Exception {
    try (var pool = Threads.Pool.single()) {
      ExecutorService otherThread = pool.service();
      var run = new Run(otherThread);
      run.step(new Step(Operation.NEW_STRONG, 0, false, false));
      for (Step step : program) {
        run.step(step);
      }
      for (int target = 0; target < run.pairs.size(); target++) {
        run.step(new Step(Operation.CLOSE, target, target % 3 == 0, false));
      }
      assertThat(run.model.objects)
          .allMatch(object -> object.counts().state() == RefCounts.State.DEAD);
    }
  }

  private record Pair(Model.Handle expected, AutoCloseable actual) {}

  /** One program's handles, real and modelled, side by side. Values are the objects' names. */
  private static final class Run {
    final Model model = new Model();
    final List<Pair> pairs = new ArrayList<>();
    final List<String> events = new ArrayList<>();
    final ExecutorService otherThread;

    Run(ExecutorService otherThread) {
      this.otherThread = otherThread;
    }

    void step(Step step) throws Exception {
      String name = "#" + model.objects.size();
      Deinit<String> deinit = value -> cleanUp("deinit " + value, step.failing());
      switch (step.operation()) {
        case NEW_STRONG ->
            add(
                model.newStrong(name, step.failing()),
                Strong.of(name, deinit, value -> cleanUp("free " + value, step.failing())));
        case NEW_CONFINED ->
            add(model.newConfined(name, step.failing()), Confined.of(name, deinit));
        default -> {
          Pair pair = pairs.get(pairs.size() - 1 - step.target() % pairs.size());
          boolean confined =
              pair.expected().kind == Kind.CONFINED || step.operation() == Operation.CONFINE;
          Callable<Void> task =
              () -> {
                apply(step, pair, name, deinit);
                return null;
              };
          if (step.elsewhere() && !confined) {
            otherThread.submit(task).get();
          } else {
            task.call();
          }
        }
      }
      assertThat(events).isEqualTo(model.events);
      pairs.forEach(Run::compare);
    }

    private void apply(Step step, Pair pair, String name, Deinit<String> deinit) throws Exception {
      Model.Handle handle = pair.expected();
      if (step.operation() == Operation.CLOSE) {
        List<String> expected = model.close(handle);
        assertThat(messages(catchThrowable(pair.actual()::close))).isEqualTo(expected);
        return;
      }
      Callable<Object> call = call(step.operation(), pair.actual(), name, deinit);
      if (call == null) {
        return;
      }
      boolean needsOwner = step.operation() != Operation.RETAIN && handle.object.strong == 0;
      if (!handle.open || (needsOwner && handle.kind == Kind.UNOWNED)) {
        assertThatIllegalStateException().isThrownBy(call::call);
      } else if (needsOwner) {
        assertThat(call.call()).isNull();
      } else if (step.operation() == Operation.GET) {
        assertThat(call.call()).isEqualTo(handle.object.name);
      } else {
        add(predict(step, handle, name), (AutoCloseable) call.call());
      }
    }

    private Model.Handle predict(Step step, Model.Handle handle, String name) {
      return switch (step.operation()) {
        case RETAIN -> model.retain(handle);
        case MOVE -> model.move(handle);
        case TO_STRONG -> model.open(Kind.STRONG, handle.object);
        case WEAK -> model.open(Kind.WEAK, handle.object);
        case UNOWNED -> model.open(Kind.UNOWNED, handle.object);
        case CONFINE -> model.open(Kind.CONFINED, handle.object);
        case CHILD -> model.child(handle.object, name, /* hasDeinit= */ true, step.failing());
        case PROJECT -> model.child(handle.object, name, /* hasDeinit= */ false, step.failing());
        default -> throw new AssertionError(step);
      };
    }

    /** Returns the real call, or null if this kind of handle has none. */
    private static Callable<Object> call(
        Operation operation, AutoCloseable handle, String name, Deinit<String> deinit) {
      if (handle instanceof Weak<?> weak) {
        return pick(operation, null, weak::retain, weak::load);
      } else if (handle instanceof Unowned<?> unowned) {
        return pick(operation, unowned::get, unowned::retain, unowned::load);
      } else if (handle instanceof Confined<?> local) {
        return pick(operation, local::get, local::retain, local::share);
      }
      var strong = (Strong<?>) handle;
      return switch (operation) {
        case GET -> strong::get;
        case RETAIN, TO_STRONG -> strong::retain;
        case MOVE -> strong::move;
        case WEAK -> strong::weak;
        case UNOWNED -> strong::unowned;
        case CONFINE -> strong::confine;
        case CHILD -> () -> strong.child(unused -> name, deinit);
        case PROJECT -> () -> strong.project(unused -> name);
        default -> null;
      };
    }

    private static Callable<Object> pick(
        Operation operation,
        Callable<Object> get,
        Callable<Object> retain,
        Callable<Object> toStrong) {
      return switch (operation) {
        case GET -> get;
        case RETAIN -> retain;
        case TO_STRONG -> toStrong;
        default -> null;
      };
    }

    private static void compare(Pair pair) {
      var expected = List.of(pair.expected().open, pair.expected().object.counts());
      if (pair.actual() instanceof Strong<?> it) {
        assertThat(List.of(it.isOpen(), it.counts())).isEqualTo(expected);
      } else if (pair.actual() instanceof Weak<?> it) {
        assertThat(List.of(it.isOpen(), it.counts())).isEqualTo(expected);
      } else if (pair.actual() instanceof Unowned<?> it) {
        assertThat(List.of(it.isOpen(), it.counts())).isEqualTo(expected);
      } else {
        assertThat(((Confined<?>) pair.actual()).isOpen()).isEqualTo(pair.expected().open);
      }
    }

    private void add(Model.Handle expected, AutoCloseable actual) {
      pairs.add(new Pair(expected, actual));
    }

    private void cleanUp(String event, boolean failing) {
      events.add(event);
      if (failing) {
        throw new IllegalArgumentException(event);
      }
    }

    private static List<String> messages(Throwable failure) {
      return failure == null
          ? List.of()
          : Stream.concat(Stream.of(failure), Stream.of(failure.getSuppressed()))
              .map(Throwable::getMessage)
              .toList();
    }
  }
}
