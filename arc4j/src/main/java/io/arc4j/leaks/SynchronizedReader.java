package io.arc4j.leaks;

import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Reads synchronized collections for one report. The thread that holds such a monitor may be the
 * very one that is stuck, and Java cannot try a monitor. So another thread waits for it instead.
 */
final class SynchronizedReader implements AutoCloseable {
  private static final long PATIENCE_MILLIS = 500;
  private static final int MAX_TIMEOUTS = 4;

  // It makes a thread when it needs one: at the first read, and after each that is stuck.
  private final ExecutorService readers =
      Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "arc4j-leak-report");
        thread.setDaemon(true);
        return thread;
      });

  private int timeouts;

  /** Returns what {@code read} gives, or null if it fails or the collection stays locked. */
  <T> @Nullable T tryRead(Object collection, Callable<T> read) {
    try {
      if (Thread.holdsLock(collection)) {
        return read.call();
      } else if (timeouts < MAX_TIMEOUTS) {
        return readers.submit(read).get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS);
      }
    } catch (TimeoutException locked) {
      timeouts++;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception changedMeanwhile) {
      // The caller reports a blind spot.
    }
    return null;
  }

  @Override
  public void close() {
    readers.shutdown();
  }
}
