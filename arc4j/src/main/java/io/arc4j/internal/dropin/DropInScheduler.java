package io.arc4j.internal.dropin;

import io.arc4j.internal.task.Task;
import java.lang.ref.WeakReference;
import java.util.concurrent.Callable;
import java.util.concurrent.Delayed;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.RunnableScheduledFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Gives a {@link DropIn} the shape of a ScheduledExecutorService. */
final class DropInScheduler extends DropInExecutor<ScheduledExecutorService>
    implements ScheduledExecutorService {

  DropInScheduler(DropIn<ScheduledExecutorService> owner) {
    super(owner);
  }

  @Override
  public ScheduledFuture<?> schedule(Runnable work, long delay, TimeUnit unit) {
    return schedule(Executors.callable(work), delay, unit);
  }

  @Override
  public <V> ScheduledFuture<V> schedule(Callable<V> work, long delay, TimeUnit unit) {
    return new Scheduled<>(work, /* repeats= */ false)
        .start((real, run) -> real.schedule(run, delay, unit));
  }

  @Override
  public ScheduledFuture<?> scheduleAtFixedRate(
      Runnable work, long delay, long period, TimeUnit unit) {
    return repeating(work, period)
        .start((real, run) -> real.scheduleAtFixedRate(run, delay, period, unit));
  }

  @Override
  public ScheduledFuture<?> scheduleWithFixedDelay(
      Runnable work, long delay, long pause, TimeUnit unit) {
    return repeating(work, pause)
        .start((real, run) -> real.scheduleWithFixedDelay(run, delay, pause, unit));
  }

  /** It cancels the tasks that the real executor's own shutdown would. */
  @Override
  public void shutdown() {
    ScheduledExecutorService real = owner.object.peekValue();
    for (Submissions<ScheduledExecutorService>.Task task : submissions.shutDown()) {
      if (task.work instanceof Scheduled<?> scheduled && !outlivesShutdown(scheduled, real)) {
        scheduled.cancel(/* mayInterruptIfRunning= */ false);
      }
    }
  }

  @Override
  void withdraw(Submissions<ScheduledExecutorService>.Task task) {
    if (task.work instanceof Scheduled<?> scheduled) {
      // First, or the real executor's close would wait for its time to come.
      scheduled.cancelTimer();
    }
    super.withdraw(task);
  }

  private Scheduled<?> repeating(Runnable work, long period) {
    if (period <= 0) {
      throw new IllegalArgumentException("The period must be positive (period=" + period + ").");
    }
    return new Scheduled<>(Executors.callable(work), /* repeats= */ true);
  }

  private static boolean outlivesShutdown(
      Scheduled<?> task, @Nullable ScheduledExecutorService real) {
    if (!(real instanceof ScheduledThreadPoolExecutor pool)) {
      return !task.isPeriodic();
    }
    return task.isPeriodic()
        ? pool.getContinueExistingPeriodicTasksAfterShutdownPolicy()
        : pool.getExecuteExistingDelayedTasksAfterShutdownPolicy()
            || task.getDelay(TimeUnit.NANOSECONDS) <= 0;
  }

  /** The caller's future. It hears of a cancellation, which the real executor's would not tell. */
  private final class Scheduled<V> extends FutureTask<V> implements RunnableScheduledFuture<V> {
    private final boolean repeats;
    private final Submissions<ScheduledExecutorService>.Task task;

    // The real executor's future. It is weak, so that the collector shows if that executor drops
    // it.
    private volatile WeakReference<@Nullable ScheduledFuture<?>> timer = new WeakReference<>(null);
    private volatile boolean isTimerCancelled;

    Scheduled(Callable<V> work, boolean repeats) {
      super(work);
      this.repeats = repeats;
      this.task = submissions.new Task(this, repeats);
    }

    Scheduled<V> start(
        BiFunction<ScheduledExecutorService, Runnable, ScheduledFuture<?>> schedule) {
      submissions.submit(
          task, (real, carrier) -> timer = new WeakReference<>(schedule.apply(real, carrier)));
      // We set the timer and then read this; cancelTimer() does the reverse. So one of us cancels
      // it.
      if (isTimerCancelled) {
        cancelTimer();
      }
      return this;
    }

    @Override
    public void run() {
      if (!repeats) {
        super.run();
      } else if (runAndReset()
          && isShutdown()
          && !outlivesShutdown(this, owner.object.peekValue())) {
        cancel(/* mayInterruptIfRunning= */ false);
      }
    }

    @Override
    protected void done() {
      cancelTimer();
      task.withdraw();
    }

    void cancelTimer() {
      isTimerCancelled = true;
      ScheduledFuture<?> known = timer.get();
      if (known != null) {
        known.cancel(/* mayInterruptIfRunning= */ false);
      }
    }

    @Override
    public boolean isPeriodic() {
      return repeats;
    }

    @Override
    public long getDelay(TimeUnit unit) {
      ScheduledFuture<?> known = timer.get();
      return known == null ? 0 : known.getDelay(unit);
    }

    @Override
    public int compareTo(Delayed other) {
      return equals(other)
          ? 0
          : Long.compare(getDelay(TimeUnit.NANOSECONDS), other.getDelay(TimeUnit.NANOSECONDS));
    }
  }
}
