package io.arc4j.internal;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A future that the library completes. It is safe to cancel, because its producer closes a result
 * that the future will not take. Stages that depend on it are the JDK's own, and are not.
 */
public class OwnFuture<R extends @Nullable Object> extends CompletableFuture<R> {
  public OwnFuture() {}
}
