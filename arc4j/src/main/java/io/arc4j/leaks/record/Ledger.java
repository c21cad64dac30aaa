package io.arc4j.leaks.record;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The open handles that one tracker follows. */
public final class Ledger {
  final long id;
  final boolean followsEveryThread;
  final Set<Handle> open = ConcurrentHashMap.newKeySet();

  /** The pool of the thread that started the tracker, if that is a worker. */
  final @Nullable ForkJoinPool startedIn = ForkJoinTask.getPool();

  /** While this is an open account: the open account that its thread was on before. */
  volatile @Nullable Ledger outer;

  private final AtomicInteger unrecorded = new AtomicInteger();

  Ledger(long id, boolean followsEveryThread) {
    this.id = id;
    this.followsEveryThread = followsEveryThread;
  }

  /** Returns those that are open now, oldest first. */
  public List<Handle> snapshot() {
    return open.stream().sorted(Comparator.comparingLong(handle -> handle.serial)).toList();
  }

  /** Returns how many clean-ups did not finish at a time when there was no room to record them. */
  public int unrecorded() {
    return unrecorded.get();
  }

  void countUnrecorded() {
    unrecorded.incrementAndGet();
  }
}
