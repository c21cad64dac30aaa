package io.arc4j.leaks;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The open handles that one tracker follows. */
final class Ledger {
  final boolean followsEveryThread;
  final Set<Handle> open = ConcurrentHashMap.newKeySet();

  Ledger(boolean followsEveryThread) {
    this.followsEveryThread = followsEveryThread;
  }

  /** Returns those that are open now, oldest first. */
  List<Handle> snapshot() {
    return open.stream().sorted(Comparator.comparingLong(handle -> handle.serial)).toList();
  }
}
