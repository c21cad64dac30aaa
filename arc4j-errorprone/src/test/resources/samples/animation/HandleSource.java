package animation;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import java.util.concurrent.CompletableFuture;

/** A data source whose result is a handle. */
public final class HandleSource<T> extends DataSource<Strong<T>> {
  public boolean set(Strong<T> value) {
    return finish(Handles.retainOrNull(value), null);
  }

  public boolean fail(Throwable cause) {
    return finish(null, cause);
  }

  /** Returns a future that stays pending if this source is closed first. */
  public CompletableFuture<Strong<T>> toFuture() {
    CompletableFuture<Strong<T>> future = new CompletableFuture<>();
    subscribe(
        new DataSubscriber<>() {
          @Override
          public void onResult(Strong<T> result) {
            Strong<T> kept = result.retain();
            if (!future.complete(kept)) {
              kept.close();
            }
          }

          @Override
          public void onFailure(Throwable cause) {
            future.completeExceptionally(cause);
          }
        },
        Runnable::run);
    return future;
  }

  @Override
  protected Strong<T> copyResult(Strong<T> value) {
    return value.retain();
  }

  @Override
  protected void closeResult(@Consumed Strong<T> value) {
    Handles.closeSafely(value);
  }
}
