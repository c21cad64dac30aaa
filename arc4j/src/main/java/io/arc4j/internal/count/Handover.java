package io.arc4j.internal.count;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Envelope;
import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.Suppression;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A step that gives one piece of clean-up to an executor. It is used once. */
final class Handover extends Frame implements Envelope.Job {
  private final Executor executor;
  private final BiConsumer<Handover, @Nullable Throwable> work;
  private final Consumer<Throwable> onRefusal;

  // Made now, since a close may have no heap. Null once the executor has it.
  @NotOwned private @Nullable Envelope envelope = new Envelope(this);
  private @Nullable Object account;

  Handover(Executor executor, Runnable work, Consumer<Throwable> onRefusal) {
    this.executor = executor;
    this.work = (self, none) -> self.runOnAccount(work);
    this.onRefusal = onRefusal;
  }

  @Override
  protected boolean advance() {
    return envelope != null;
  }

  @Override
  protected @Nullable Step closePart() {
    Envelope sent = requireNonNull(envelope);
    envelope = null;
    account = Tracking.account();
    int hidden = Interrupts.hide(); // An executor that blocks might refuse an interrupted thread.
    Throwable refusal = sent.sendTo(executor);
    Interrupts.restore(hidden, /* thrown= */ null);
    if (refusal == null) {
      return null;
    }
    onRefusal.accept(refusal);
    throw Suppression.isUnchecked(refusal)
        ? Suppression.rethrow(refusal)
        : new RejectedExecutionException(refusal);
  }

  /** The executors of a long chain of values may all run their tasks inline. */
  @Override
  public void run() {
    Trampoline.run(work, this, /* failure= */ null);
  }

  @Override
  public void drop(RuntimeException reason) {
    var refusal =
        new RejectedExecutionException(
            "The executor of deinitOn() dropped a clean-up, which will never run.", reason);
    Log.unclaimed(refusal);
    runOnAccount(() -> onRefusal.accept(refusal));
  }

  private void runOnAccount(Runnable action) {
    Object previous = Tracking.switchAccount(account);
    try {
      action.run();
    } catch (RuntimeException | Error failure) {
      Log.unclaimed(failure);
    } finally {
      Tracking.switchAccount(previous);
    }
  }
}
