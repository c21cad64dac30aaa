package io.arc4j.caffeine;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.junit.LeakCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** Values that know whether they are open, and a scope that closes what a test leaves. */
@ExtendWith(LeakCheck.class)
@Timeout(120)
abstract class Fixture {
  static final Duration FOR_EVER = Duration.ofMinutes(5);

  final Scope scope = Scope.open();
  final Queue<Value> made = new ConcurrentLinkedQueue<>();

  static final class Value implements AutoCloseable {
    final String name;
    final AtomicInteger closes = new AtomicInteger();
    volatile Runnable onClose = () -> {};

    Value(String name) {
      this.name = name;
    }

    @Override
    public void close() {
      closes.incrementAndGet();
      onClose.run();
    }
  }

  @AfterEach
  final void eachValueIsClosedOnce() {
    scope.close();
    assertThat(made).allMatch(value -> value.closes.get() == 1);
  }

  final OwningCache<String, Value> cache(Caffeine<? super String, ? super Strong<Value>> settings) {
    return scope.own(OwningCache.of(settings));
  }

  final Strong<Value> open(String name) {
    var value = new Value(name);
    made.add(value);
    return Strong.of(value);
  }

  final Strong<Value> open(String name, Runnable onClose) {
    Strong<Value> handle = open(name);
    handle.get().onClose = onClose;
    return handle;
  }

  final List<String> stillOpen() {
    return made.stream().filter(value -> value.closes.get() == 0).map(value -> value.name).toList();
  }

  static String nameOf(Strong<Value> handle) {
    try (handle) {
      return handle == null ? null : handle.get().name;
    }
  }

  /** Starts a task on a thread of its own, and returns once it is waiting or has ended. */
  static <T> Future<T> startUntilBlocked(Callable<T> task) {
    var future = new FutureTask<>(task);
    Thread thread = Thread.ofPlatform().daemon().start(future);
    while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
      Thread.onSpinWait();
    }
    return future;
  }

  /** Returns the failures that were logged while some work ran. */
  static List<Throwable> loggedDuring(Runnable work) {
    List<Throwable> failures = new ArrayList<>();
    Logger logger = Logger.getLogger("io.arc4j");
    logger.setFilter(record -> !failures.add(record.getThrown()));
    try {
      work.run();
    } finally {
      logger.setFilter(null);
    }
    return failures;
  }
}
