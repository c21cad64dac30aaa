package io.arc4j.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A future that the library completes. It is safe to cancel, because its producer closes a result
 * that the future will not take. Stages that depend on it are the JDK's own, and are not.
 */
public class OwnFuture<R extends @Nullable Object> extends CompletableFuture<R> {
  /**
   * Says that something has happened. It stands for no work and no owner, so nobody abandons it.
   */
  public static final class Notice extends OwnFuture<@Nullable Void> {
    public Notice() {}
  }

  public OwnFuture() {}

  @Override
  public final R get() throws InterruptedException, ExecutionException {
    beforeWaiting();
    return super.get();
  }

  @Override
  public final R get(long timeout, TimeUnit unit)
      throws InterruptedException, ExecutionException, TimeoutException {
    beforeWaiting();
    return super.get(timeout, unit);
  }

  @Override
  public final R join() {
    beforeWaiting();
    return super.join();
  }

  private void beforeWaiting() {
    if (!isDone()) {
      Trampoline.catchUp();
    }
  }
}
