package io.arc4j.leaks;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The open handles that one tracker follows. */
final class Ledger {
  final boolean followsEveryThread;
  final Set<Handle> open = ConcurrentHashMap.newKeySet();

  /** The account that the starting thread was on, for a ledger that is one. */
  volatile @Nullable Ledger outer;

  Ledger(boolean followsEveryThread) {
    this.followsEveryThread = followsEveryThread;
  }

  /** Returns those that are open now, oldest first. */
  List<Handle> snapshot() {
    return open.stream().sorted(Comparator.comparingLong(handle -> handle.serial)).toList();
  }
}
