package io.arc4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Random graphs of stages, whose events come in a random order, some in the middle of a step. */
class StagesPropertyTest {

  @Property(tries = 5000, seed = "2026")
  void eachOwnerIsClosedOnceOrDeliveredOnce(@ForAll long seed) throws Exception {
    try (var logged = new Logged()) {
      var graph = new Graph(new Random(seed));
      CompletableFuture<Owner> tail = graph.stage(4);
      graph.runSome(graph.random.nextInt(12));
      Owner delivered = graph.end(tail);
      graph.runSome(Integer.MAX_VALUE);

      assertThat(graph.stages).allMatch(CompletableFuture::isDone);
      if (delivered != null) {
        Graph.checkOpen(delivered);
        delivered.close();
      }
      assertThat(graph.items).allMatch(item -> item.closes == 1);
      assertThat(logged.failures()).noneMatch(AssertionError.class::isInstance);
    }
  }

  private static final class Item implements Owner {
    final boolean throwing;
    int closes;

    Item(boolean throwing) {
      this.throwing = throwing;
    }

    @Override
    public void close() throws IOException {
      closes++;
      if (throwing) {
        throw new IOException("close");
      }
    }
  }

  private static final class Graph {
    final Random random;
    final List<Item> items = new ArrayList<>();
    final List<CompletableFuture<Owner>> stages = new ArrayList<>();
    private final List<Runnable> events = new ArrayList<>();
    private boolean usedAfterClose;

    Graph(Random random) {
      this.random = random;
    }

    CompletableFuture<Owner> stage(int depth) {
      int kind = random.nextInt(depth == 0 ? 3 : 7);
      CompletableFuture<Owner> stage =
          switch (kind) {
            case 0 -> foreign();
            case 1 -> Handoff.lend(executor(), input(), owner -> step(List.of(owner)));
            case 2 -> Handoff.during(input(), this::operation);
            case 3, 4 -> Handoff.then(stage(depth - 1), executor(), owner -> step(List.of(owner)));
            default -> {
              List<CompletableFuture<Owner>> inputs = new ArrayList<>();
              for (int n = random.nextInt(4); n > 0; n--) {
                inputs.add(stage(depth - 1));
              }
              yield Handoff.thenAll(inputs, executor(), this::step);
            }
          };
      stages.add(stage);
      if (kind != 0 && oneIn(10)) { // Only the library's own are safe to end from outside.
        events.add(
            random.nextBoolean()
                ? () -> stage.cancel(true)
                : () -> stage.completeExceptionally(new TimeoutException()));
      }
      return stage;
    }

    /** Returns the result, or null if it has been abandoned or there is none. */
    Owner end(CompletableFuture<Owner> tail) throws InterruptedException {
      if (oneIn(4)) {
        Handoff.abandon(tail);
        return null;
      } else if (random.nextBoolean()) {
        runSome(Integer.MAX_VALUE);
      }
      try {
        return Handoff.await(tail, Duration.ZERO);
      } catch (ExecutionException | TimeoutException | CancellationException e) {
        return null;
      }
    }

    void runSome(int count) {
      for (int i = 0; i < count && !events.isEmpty(); i++) {
        events.remove(random.nextInt(events.size())).run();
      }
      assertThat(usedAfterClose).as("an owner was closed under its borrower").isFalse();
    }

    static void checkOpen(Owner owner) {
      assertThat(isOpen(owner)).isTrue();
    }

    private static boolean isOpen(Owner owner) {
      return owner instanceof Strong<?> handle ? handle.isOpen() : ((Item) owner).closes == 0;
    }

    private Owner step(List<Owner> borrowed) throws IOException {
      runSome(random.nextInt(3));
      usedAfterClose |= !borrowed.stream().allMatch(Graph::isOpen);
      if (oneIn(12)) {
        throw new IOException("step");
      }
      return newOwner(/* throwing= */ false);
    }

    private CompletableFuture<Owner> operation(Owner borrowed) throws IOException {
      if (oneIn(12)) {
        throw new IOException("start");
      }
      var operation = new CompletableFuture<Owner>();
      events.add(() -> {
        usedAfterClose |= !isOpen(borrowed);
        settle(operation);
      });
      return operation;
    }

    private CompletableFuture<Owner> foreign() {
      var future = new CompletableFuture<Owner>();
      events.add(() -> settle(future));
      return future;
    }

    /** As the JDK's producers do, this drops a result that the future will not take. */
    private void settle(CompletableFuture<Owner> future) {
      if (oneIn(12)) {
        future.completeExceptionally(new IOException("producer"));
      } else {
        future.complete(newOwner(/* throwing= */ false));
      }
    }

    private Executor executor() {
      if (oneIn(15)) {
        return task -> {
          throw new RejectedExecutionException();
        };
      }
      return oneIn(4) ? Runnable::run : events::add;
    }

    private Owner input() {
      return newOwner(oneIn(15));
    }

    private Owner newOwner(boolean throwing) {
      var item = new Item(throwing);
      items.add(item);
      return random.nextBoolean() ? item : Strong.of(item);
    }

    private boolean oneIn(int n) {
      return random.nextInt(n) == 0;
    }
  }
}
