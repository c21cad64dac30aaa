package io.arc4j;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/**
 * An object under test, which sums up what happened to it in words for the outcomes.
 *
 * <p>jcstress has the actors' threads take turns at building a race's state. So the maker of every
 * handle in a field is one of the racers, now one and now the other. {@link BrokenTwin} goes wrong
 * only if that is so.
 */
final class Subject {
  private final AtomicInteger deinits = new AtomicInteger();
  private final AtomicInteger frees = new AtomicInteger();
  private volatile String fault;

  final Strong<Subject> owner = Strong.of(this, Subject::deinit, Subject::free);

  private void deinit() {
    if (deinits.incrementAndGet() > 1) {
      fault = "deinited twice";
    }
  }

  private void free() {
    if (deinits.get() == 0) {
      fault = "freed before the deinit";
    } else if (frees.incrementAndGet() > 1) {
      fault = "freed twice";
    }
  }

  /** Stands for any use of the value. */
  String use() {
    if (deinits.get() > 0) {
      fault = "used after the deinit";
    }
    return "used";
  }

  /** Uses and closes a handle that a load may have won. */
  static String visit(Strong<Subject> handle) {
    try (handle) {
      return handle == null ? "null" : handle.get().use();
    }
  }

  /** For a racer that may lose to a close, and then is rightly refused. */
  static String unlessClosed(Supplier<String> racer) {
    try {
      return racer.get();
    } catch (IllegalStateException e) {
      return e.getMessage().contains("Subject> was used after") ? "refused" : e.getMessage();
    }
  }

  /** Returns "dead" if the object was deinited and freed once each, and no count remains. */
  String end() {
    RefCounts counts = owner.counts();
    if (fault != null) {
      return fault;
    } else if (counts.state() != RefCounts.State.DEAD || counts.strong() != 0) {
      return "left " + counts.state();
    }
    return frees.get() == 1 ? "dead" : "never freed";
  }

  /** Returns "exact" if {@link #owner} holds the only count, and closing it ends the object. */
  String endWithOwner() {
    long owners = owner.counts().strong();
    if (owners != 1) {
      return owners < 1 ? "lost a count" : "leaked a count";
    }
    use();
    owner.close();
    String end = end();
    return end.equals("dead") ? "exact" : end;
  }
}
