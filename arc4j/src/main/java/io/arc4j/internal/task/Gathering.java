package io.arc4j.internal.task;

import static java.util.Objects.requireNonNull;

import io.arc4j.Owner;
import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.OwnFuture;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.owner.Consuming;
import io.arc4j.internal.owner.Misuse;
import io.arc4j.internal.owner.Results;
import io.arc4j.internal.trace.Tracking;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A task that starts once each of some earlier stages has given it an owner. */
public final class Gathering<O extends Owner, R extends @Nullable Object> extends Task<List<O>, R> {
  /*
   * Each stage has one callback, which is the only code to touch its result. The callback either
   * adds the owner to those that have arrived or, if the gathering is over, closes it. Whoever ends
   * the gathering gets those that have arrived: to start the task, or to close them.
   */

  private final Object lock = new Object(); // Not the future itself, which users can lock.

  // Null once the gathering is over, so that the future of a long chain keeps none of the rest.
  private @Nullable Inputs<O, R> inputs;

  private static final class Inputs<O extends Owner, R extends @Nullable Object>
      implements AutoCloseable {
    @NotOwned final List<CompletableFuture<O>> stages;
    @NotOwned @Nullable Executor executor;
    final Use<? super List<O>, ? extends R, ?> step;
    final List<@Nullable O> arrived;
    @NotOwned final List<O> lent;
    int missing;

    @SuppressWarnings("NullAway") // No element is null by the time that they are lent.
    Inputs(
        List<CompletableFuture<O>> stages,
        Executor executor,
        Use<? super List<O>, ? extends R, ?> step) {
      this.stages = stages;
      this.executor = executor;
      this.step = step;
      this.arrived =
          new ArrayList<@Nullable O>(Collections.<@Nullable O>nCopies(stages.size(), null));
      this.lent = Collections.unmodifiableList(arrived);
      this.missing = stages.size();
    }

    /** Closes the last first, as try-with-resources would. */
    @Override
    public void close() {
      Throwable first = null;
      for (int i = arrived.size() - 1; i >= 0; i--) {
        first = Suppression.first(first, CleanUp.tryClose(arrived.get(i)));
      }
      Suppression.throwIfAny(first);
    }

    /** The stages' callbacks close what comes later. */
    void cancelStages() {
      try {
        for (CompletableFuture<O> stage : stages) {
          if (stage instanceof OwnFuture) {
            Trampoline.run(() -> stage.cancel(/* mayInterruptIfRunning= */ false));
          }
        }
      } catch (OutOfMemoryError noRoom) {
        // Those stages run to their ends instead.
      }
    }
  }

  public Gathering(
      List<CompletableFuture<O>> stages,
      Executor executor,
      Use<? super List<O>, ? extends R, ?> step) {
    inputs = new Inputs<>(stages, executor, step);
    var unused = whenComplete((result, failure) -> giveUp());
  }

  /** Takes over the result of the stage with this index. If this throws, it has not. */
  public void takeOver(int index, CompletableFuture<O> stage) {
    BiConsumer<O, @Nullable Throwable> arrival = (owner, failure) -> arrive(index, owner, failure);
    var unused = stage.whenComplete((owner, failure) -> Trampoline.run(arrival, owner, failure));
  }

  /** Starts the task if nothing is missing. */
  public void startIfComplete() {
    Inputs<O, R> all;
    synchronized (lock) {
      all = inputs != null && inputs.missing == 0 ? end() : null;
    }
    if (all != null) {
      Executor executor = requireNonNull(all.executor);
      all.executor = null; // Or a task could keep alive the executor that has dropped it.
      start(executor, all, all.lent, all.step);
    }
  }

  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    giveUp();
    return super.cancel(mayInterruptIfRunning);
  }

  private void arrive(int index, @Nullable O result, @Nullable Throwable failure) {
    if (failure != null) {
      failUnlessOver(Outcomes.downstreamOf(failure));
      return;
    }
    O owner;
    Object previous = account;
    try {
      previous = Tracking.switchAccount(account); // The move makes a new handle.
      owner = Consuming.take(Misuse.requireResult(result, "A stage"));
      Results.refuseIfConfined(owner, "passed from one stage to the next");
    } catch (RuntimeException | Error unusable) {
      failUnlessOver(unusable);
      return;
    } finally {
      Tracking.switchAccount(previous);
    }
    boolean isLate;
    synchronized (lock) {
      isLate = inputs == null;
      if (inputs != null) {
        inputs.arrived.set(index, owner);
        inputs.missing--;
      }
    }
    if (isLate) {
      Outcomes.closeOrLog(owner);
    } else {
      startIfComplete();
    }
  }

  /** A second failure is not lost: its own stage has it. */
  private void failUnlessOver(Throwable failure) {
    Inputs<O, R> some = end();
    if (some != null) {
      some.cancelStages();
      Outcomes.fail(this, failure, some);
    }
  }

  private void giveUp() {
    Inputs<O, R> some = end();
    if (some != null) {
      Outcomes.closeOrLog(some);
      some.cancelStages();
    }
  }

  private @Nullable Inputs<O, R> end() {
    synchronized (lock) {
      Inputs<O, R> taken = inputs;
      inputs = null;
      return taken;
    }
  }
}
