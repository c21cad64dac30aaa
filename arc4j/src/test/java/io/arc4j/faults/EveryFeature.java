package io.arc4j.faults;

import io.arc4j.leaks.LeakTracker;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.concurrent.Callable;

/** Runs every {@link Operation} in a class loader of its own, and then drops that. */
public final class EveryFeature implements Callable<Void> {
  /** The arguments are the library's classes and the tests'. */
  public static void main(String[] args) throws Exception {
    WeakReference<ClassLoader> loader = useAndDrop(args);
    for (int i = 0; i < 10 && !loader.refersTo(null); i++) {
      System.gc();
    }
    System.out.println(loader.refersTo(null) ? "collected" : "still reachable");
  }

  private static WeakReference<ClassLoader> useAndDrop(String[] paths) throws Exception {
    URL[] urls = {Path.of(paths[0]).toUri().toURL(), Path.of(paths[1]).toUri().toURL()};
    try (var loader = new URLClassLoader(urls, ClassLoader.getPlatformClassLoader())) {
      Class<?> copy = loader.loadClass(EveryFeature.class.getName());
      ((Callable<?>) copy.getConstructor().newInstance()).call();
      return new WeakReference<>(loader);
    }
  }

  @Override
  public Void call() throws Exception {
    try (LeakTracker tracker = LeakTracker.startHere()) {
      for (Operation operation : Operation.all()) {
        Trial trial = operation.newTrial();
        trial.run();
        var _ = tracker.report();
        if (trial.finishAndFindLoss() || trial.thrown != null) {
          throw new AssertionError(operation.name(), trial.thrown);
        }
      }
      if (!tracker.report().isEmpty()) {
        throw new AssertionError(tracker.report());
      }
    }
    return null;
  }
}
