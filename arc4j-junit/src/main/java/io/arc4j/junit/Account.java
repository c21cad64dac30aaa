package io.arc4j.junit;

import static java.util.stream.Collectors.joining;

import io.arc4j.leaks.LeakReport;
import io.arc4j.leaks.LeakTracker;
import java.lang.annotation.Annotation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.InvocationInterceptor.Invocation;
import org.junit.platform.commons.support.AnnotationSupport;

/** The handles that one test, or one test class, answers for. JUnit closes it with its context. */
@SuppressWarnings(
    "deprecation") // JUnit closes a plain AutoCloseable only from 5.13, and by choice.
final class Account implements AutoCloseable, ExtensionContext.Store.CloseableResource {
  private static final Namespace NAMESPACE = Namespace.create(Account.class);

  // While tests run in parallel: how many accounts are following each thread.
  private static final ThreadLocal<AtomicInteger> DEPTH =
      ThreadLocal.withInitial(AtomicInteger::new);

  // How long other threads get to close what is open.
  private static final Duration PATIENCE = Duration.ofSeconds(2);

  private final boolean isExempt;
  private final @Nullable Turns turns;

  // JUnit closes such fields only after the last callback that an extension gets.
  private final boolean hasAutoCloseFields;

  private final List<LeakTracker> trackers = new CopyOnWriteArrayList<>();

  // Ends what start() began.
  private volatile @Nullable Following started;

  // False for a disabled test, whose instance is made but gets no chance to clean up.
  private volatile boolean hasRun;

  Account(ExtensionContext context, Class<? extends Annotation> exemption) {
    turns = Turns.of(context);
    List<ExtensionContext> levels = new ArrayList<>(List.of(context));
    for (int i = 0; i < levels.size(); i++) {
      levels.get(i).getParent().ifPresent(levels::add);
    }
    isExempt =
        levels.stream()
            .anyMatch(level -> AnnotationSupport.isAnnotated(level.getElement(), exemption));
    hasAutoCloseFields =
        levels.stream()
            .flatMap(level -> level.getTestClass().stream())
            .anyMatch(
                type -> !AnnotationSupport.findAnnotatedFields(type, AutoClose.class).isEmpty());
  }

  static Account of(ExtensionContext context, Class<? extends Annotation> exemption) {
    // By the context's id, since a store also answers with what its parents hold.
    return context
        .getStore(NAMESPACE)
        .getOrComputeIfAbsent(
            context.getUniqueId(), id -> new Account(context, exemption), Account.class);
  }

  boolean isExempt() {
    return isExempt;
  }

  /** Follows handles for the length of one call. */
  <T> T follow(Invocation<T> invocation) throws Throwable {
    try (Following unused = begin()) {
      return invocation.proceed();
    }
  }

  /** Follows handles until the end. */
  void start() {
    if (started == null) {
      started = begin();
    }
  }

  /** Follows handles until JUnit is done with another context. */
  void followDuring(ExtensionContext other) {
    hasRun = true;
    other.getStore(NAMESPACE).put(this, begin());
  }

  void end() {
    hasRun = true;
    stop();
    if (!hasAutoCloseFields) {
      close();
    }
  }

  /** Throws if there is a leak, the first time. */
  @Override
  public void close() {
    stop();
    String leaks = hasRun ? awaitCloses() : "";
    trackers.clear();
    if (!leaks.isEmpty()) {
      throw new AssertionError(leaks);
    }
  }

  /** Follows every thread between a class's tests, if those run one at a time. */
  void startBetweenTests() {
    if (turns != null) {
      start();
    }
  }

  /** Returns the leaks, once there are none or other threads have had their time. */
  private String awaitCloses() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    boolean wasInterrupted = Thread.interrupted();
    String leaks = describeLeaks();
    for (long pause = 1_000_000; !leaks.isEmpty() && deadline - System.nanoTime() > 0; pause *= 2) {
      LockSupport.parkNanos(Math.min(pause, deadline - System.nanoTime()));
      wasInterrupted |= Thread.interrupted();
      leaks = describeLeaks();
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
    return leaks;
  }

  private String describeLeaks() {
    return trackers.stream()
        .map(LeakTracker::report)
        .filter(report -> !report.isEmpty())
        .map(LeakReport::toString)
        .collect(joining("\n"));
  }

  private void keepUnlessEmpty(LeakTracker ended) {
    if (!ended.report().isEmpty()) {
      trackers.add(ended);
    }
  }

  private Following begin() {
    if (turns != null) {
      return new Following(turns.take(isExempt ? null : this::keepUnlessEmpty));
    }
    AtomicInteger depth = DEPTH.get();
    if (isExempt && depth.get() == 0) {
      return new Following(() -> {});
    }
    // JUnit may run an exempt test on the thread of one that is waiting. A tracker that nobody
    // reads then keeps the two apart.
    LeakTracker tracker = LeakTracker.startHere();
    depth.incrementAndGet();
    if (!isExempt) {
      trackers.add(tracker);
    }
    return new Following(() -> {
      depth.decrementAndGet();
      tracker.close();
    });
  }

  private void stop() {
    Following current = started;
    started = null;
    if (current != null) {
      current.close();
    }
  }

  private record Following(Runnable stop)
      implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    @Override
    public void close() {
      stop.run();
    }
  }

  /** Runs a class's initialiser. Its constants may stay open, and are nobody's leaks. */
  void initialize(Class<?> type) throws ClassNotFoundException {
    Runnable stop = turns == null ? LeakTracker.startHere()::close : turns.take(/* taker= */ null);
    try {
      Class.forName(type.getName(), /* initialize= */ true, type.getClassLoader());
    } finally {
      stop.run();
    }
  }
}
