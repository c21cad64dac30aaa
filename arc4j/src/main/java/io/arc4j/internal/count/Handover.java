package io.arc4j.internal.count;

import io.arc4j.internal.Interrupts;
import io.arc4j.internal.Log;
import io.arc4j.internal.Trampoline;
import io.arc4j.internal.trace.Tracking;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A step that gives one piece of clean-up to an executor. It is used once. */
final class Handover extends Frame implements Runnable {
  private final Executor executor;
  private final Runnable work;
  private final Consumer<Throwable> onRefusal;

  // The run and the refusal each try for this, as an executor may throw and still run the task.
  private final AtomicInteger claims = new AtomicInteger();

  private boolean isOffered;
  private @Nullable Object account;

  Handover(Executor executor, Runnable work, Consumer<Throwable> onRefusal) {
    this.executor = executor;
    this.work = work;
    this.onRefusal = onRefusal;
  }

  @Override
  protected boolean advance() {
    return !isOffered;
  }

  @Override
  protected @Nullable Step closePart() {
    isOffered = true;
    if (Trampoline.isFull()) {
      Trampoline.run(this::offer); // The executors of a chain of children run their tasks inline.
    } else {
      offer();
    }
    return null;
  }

  private void offer() {
    int hidden = Interrupts.hide(); // An executor that blocks might refuse an interrupted thread.
    try {
      account = Tracking.account();
      executor.execute(this);
    } catch (RuntimeException | Error refusal) {
      if (claims.getAndIncrement() == 0) {
        onRefusal.accept(refusal);
      }
      throw refusal;
    } finally {
      Interrupts.restore(hidden, /* thrown= */ null);
    }
  }

  @Override
  public void run() {
    if (claims.getAndIncrement() != 0) {
      return;
    }
    Object previous = Tracking.switchAccount(account);
    try {
      work.run();
    } catch (RuntimeException | Error failure) {
      Log.unclaimed(failure);
    } finally {
      Tracking.switchAccount(previous);
    }
  }
}
