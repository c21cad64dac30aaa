package io.arc4j.internal;

import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RunnableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * What an executor gets in place of a job. Executors drop tasks in many ways, and few of them say
 * so. But only the executor holds the envelope, so once that is unreachable the job can never run.
 *
 * <p>It is a ForkJoinTask because a ForkJoinPool cancels those as it stops, and wraps any other.
 */
@SuppressWarnings("serial") // It is never serialised.
public final class Envelope extends ForkJoinTask<@Nullable Void>
    implements RunnableFuture<@Nullable Void> {
  /** Work that holds something. At most one of its methods is called, and neither may throw. */
  public interface Job {
    void run();

    /** The executor took the job, and will never run it. The reason says how that is known. */
    void drop(RuntimeException reason);
  }

  private final Claim claim;

  public Envelope(Job job) {
    this.claim = new Claim(job);
  }

  /**
   * Gives the job to an executor, and needs no heap for that. The caller must keep no reference to
   * this.
   *
   * @return null; or what the executor threw, in which case neither method of the job is called
   */
  public @Nullable Throwable sendTo(Executor executor) {
    try {
      executor.execute(this);
    } catch (Throwable refusal) {
      Interrupts.restore(Interrupts.NONE, refusal);
      if (claim.take() != null) {
        return refusal;
      }
      Log.unclaimed(refusal); // The executor has thrown, and started the job all the same.
      return null;
    }
    claim.dropWhenUnreachable(this);
    return null;
  }

  @Override
  public void run() {
    if (exec()) { // Not invoke(), which would wait for whoever else has taken the job.
      quietlyComplete();
    }
  }

  @Override
  protected boolean exec() {
    Job job = claim.take();
    if (job != null) {
      job.run();
    }
    return job != null;
  }

  /** Drops the job, unless it has started. */
  @Override
  public boolean cancel(boolean mayInterruptIfRunning) {
    var reason = new CancellationException("The executor's task was cancelled before it ran.");
    Job job = claim.take();
    if (job == null) {
      return isCancelled();
    }
    job.drop(reason);
    return super.cancel(/* mayInterruptIfRunning= */ false);
  }

  @Override
  public @Nullable Void getRawResult() {
    return null;
  }

  @Override
  protected void setRawResult(@Nullable Void nothing) {}

  /** Decides who gets the job. It must not lead to the envelope, since the cleaner holds it. */
  private static final class Claim implements Runnable {
    private final AtomicReference<@Nullable Job> job;
    private volatile @Nullable Runnable stopWatching;

    Claim(Job job) {
      this.job = new AtomicReference<>(job);
    }

    @Nullable Job take() {
      Job taken = job.getAndSet(null);
      Runnable stop = taken == null ? null : stopWatching;
      if (stop != null) {
        stopWatching = null;
        stop.run();
      }
      return taken;
    }

    void dropWhenUnreachable(Envelope envelope) {
      try {
        if (job.get() != null) {
          // We write this and then read the job; take() does the reverse. So one of us stops it.
          Runnable stop = Collected.watch(envelope, this);
          stopWatching = stop;
          if (job.get() == null) {
            stopWatching = null;
            stop.run();
          }
        }
      } catch (OutOfMemoryError noRoom) {
        // The job is queued, and will most likely run.
      }
    }

    /** The envelope has been collected, or the watch has been stopped. */
    @Override
    public void run() {
      Job lost = job.getAndSet(null);
      if (lost != null) {
        Collected.runElsewhere(() ->
            lost.drop(
                new RejectedExecutionException(
                    "The executor dropped the task without running it.")));
      }
    }
  }
}
