package io.arc4j.internal;

import java.lang.ref.Cleaner;
import java.lang.ref.WeakReference;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Acts when the collector finds an object. Its threads exist only while there is work for them. */
public final class Collected {
  // A cleaner's thread ends once the cleaner is unreachable. Each watch keeps it reachable.
  private static volatile WeakReference<@Nullable Cleaner> shared = new WeakReference<>(null);

  // A clean-up may block for ever, so each finds an idle thread or gets a new one.
  private static final Executor WORKERS =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          100,
          TimeUnit.MILLISECONDS,
          new SynchronousQueue<>(),
          Platform::newForkThread);

  private record Watch(Cleaner keptAlive, Cleaner.Cleanable cleanable) implements Runnable {
    @Override
    public void run() {
      cleanable.clean();
    }
  }

  private Collected() {}

  /**
   * Runs a quick action once: when an object has been collected, or when the result is run. Keep
   * the result reachable from the action.
   */
  public static Runnable watch(Object object, Runnable action) {
    Cleaner cleaner = shared.get();
    if (cleaner == null) {
      cleaner = startCleaner();
    }
    return new Watch(cleaner, cleaner.register(object, action));
  }

  /**
   * Closes a resource once an object has been collected. The resource must not lead to the object.
   */
  public static void closeAfter(Object object, AutoCloseable resource) {
    var watch = new AtomicReference<@Nullable Runnable>();
    watch.set(
        watch(
            object,
            () -> {
              watch.set(null); // Until now, it has kept the cleaner alive.
              runElsewhere(() -> {
                Throwable failure = CleanUp.tryClose(resource);
                if (failure != null) {
                  Log.unclaimed(failure);
                }
              });
            }));
  }

  /** Runs work that may block, which the cleaner's one thread must not. */
  public static void runElsewhere(Runnable work) {
    WORKERS.execute(work);
  }

  private static synchronized Cleaner startCleaner() {
    Cleaner cleaner = shared.get();
    if (cleaner == null) {
      cleaner = Cleaner.create();
      shared = new WeakReference<>(cleaner);
    }
    return cleaner;
  }
}
