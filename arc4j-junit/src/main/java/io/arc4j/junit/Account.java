package io.arc4j.junit;

import static java.util.stream.Collectors.joining;

import io.arc4j.leaks.LeakReport;
import io.arc4j.leaks.LeakTracker;
import java.lang.annotation.Annotation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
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

  // How many of these accounts' trackers are following each thread.
  private static final ThreadLocal<AtomicInteger> DEPTH =
      ThreadLocal.withInitial(AtomicInteger::new);

  private final boolean isExempt;

  // JUnit closes such fields only after the last callback that an extension gets.
  private final boolean hasAutoCloseFields;

  private final List<LeakTracker> trackers = new CopyOnWriteArrayList<>();

  // Ends what start() began.
  private volatile @Nullable Following started;

  // False for a disabled test, whose instance is made but gets no chance to clean up.
  private volatile boolean hasRun;

  Account(ExtensionContext context, Class<? extends Annotation> exemption) {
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

  /** Follows this thread's work for the length of one call. */
  <T> T follow(Invocation<T> invocation) throws Throwable {
    try (Following unused = begin()) {
      return invocation.proceed();
    }
  }

  /** Follows this thread's work until the end. */
  void start() {
    if (started == null) {
      started = begin();
    }
  }

  /** Follows this thread's work until JUnit is done with another context. */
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
    String leaks =
        trackers.stream()
            .map(LeakTracker::report)
            .filter(report -> !report.isEmpty())
            .map(LeakReport::toString)
            .collect(joining("\n"));
    trackers.clear();
    if (hasRun && !leaks.isEmpty()) {
      throw new AssertionError(leaks);
    }
  }

  private Following begin() {
    AtomicInteger depth = DEPTH.get();
    if (isExempt && depth.get() == 0) {
      return new Following(() -> {});
    }
    // JUnit may run an exempt test on the thread of one that is waiting. A tracker that nobody
    // reads
    // then keeps the two apart.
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
}
