package io.arc4j.internal.task;

import io.arc4j.Consumed;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.Log;
import io.arc4j.internal.owner.Results;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Ends a piece of asynchronous work: first closes the owner that it borrowed from, and then gives
 * the outcome to its future. A result that the future will not take is closed, and a failure is
 * logged.
 */
public final class Outcomes {
  private Outcomes() {}

  public static <R extends @Nullable Object> void succeed(
      CompletableFuture<R> future, R result, @Consumed AutoCloseable owner) {
    try {
      CleanUp.run(CleanUp.CLOSE, owner);
    } catch (RuntimeException | Error failure) {
      fail(future, failure, Results.ownerIn(result));
      return;
    }
    if (!future.complete(result)) {
      closeOrLog(Results.ownerIn(result));
    }
  }

  public static void fail(
      CompletableFuture<?> future, Throwable failure, @Consumed @Nullable AutoCloseable owner) {
    if (!future.completeExceptionally(CleanUp.reject(owner, failure))) {
      Log.unclaimed(failure);
    }
  }

  /**
   * Returns what a future fails with if one that it depends on has. It was not itself cancelled.
   */
  public static Throwable downstreamOf(Throwable failure) {
    try {
      return failure instanceof CancellationException ? new CompletionException(failure) : failure;
    } catch (OutOfMemoryError noRoom) {
      return failure;
    }
  }

  public static void closeOrLog(@Consumed @Nullable AutoCloseable owner) {
    try {
      if (owner != null) {
        CleanUp.run(CleanUp.CLOSE, owner);
      }
    } catch (RuntimeException | Error failure) {
      Log.unclaimed(failure);
    }
  }
}
