package io.arc4j.leaks.record;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.arc4j.internal.Counted;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.trace.Activity;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import org.jspecify.annotations.Nullable;

/** The open handles that one tracker follows. */
public final class Ledger {
  final long id;
  final boolean followsEveryThread;
  final Set<Handle> open = ConcurrentHashMap.newKeySet();

  // Of the thread that started the tracker.
  private final @Nullable ForkJoinPool starterPool = ForkJoinTask.getPool();
  private final Class<?> starterType = Thread.currentThread().getClass();

  /** While this is an open account: the open account that its thread was on before. */
  volatile @Nullable Ledger outer;

  Ledger(long id, boolean followsEveryThread) {
    this.id = id;
    this.followsEveryThread = followsEveryThread;
  }

  /**
   * Returns those that are open now, oldest first. A borrow counts only if no handle owns its
   * value.
   */
  public List<Handle> snapshot() {
    List<Handle> all =
        open.stream().sorted(Comparator.comparingLong(handle -> handle.serial)).toList();
    Map<Counted, Long> borrows =
        all.stream()
            .filter(Ledger::isBorrow)
            .collect(groupingBy(handle -> handle.target, counting()));
    for (Handle handle : all) {
      if (handle.owns && !isBorrow(handle)) {
        borrows.remove(handle.target.canonical());
      }
    }
    // More counts than borrows means an owner that this ledger has not seen.
    borrows
        .entrySet()
        .removeIf(it -> ((ControlBlock<?>) it.getKey()).counts().strong() > it.getValue());
    return all.stream()
        .filter(handle -> !isBorrow(handle) || borrows.containsKey(handle.target))
        .toList();
  }

  /**
   * Tells whether this thread is a worker of the same pool as the tracker's starter. Outside the
   * JDK, the sign of that is a thread class which its pool keeps to itself.
   */
  boolean isSiblingOfItsStarter() {
    if (starterPool != null) {
      return starterPool.equals(ForkJoinTask.getPool());
    }
    return Thread.currentThread().getClass() == starterType
        && !Modifier.isPublic(starterType.getModifiers())
        && !starterType.getName().startsWith("java.");
  }

  private static boolean isBorrow(Handle handle) {
    return handle.kind == Activity.RunningBorrow.class;
  }
}
