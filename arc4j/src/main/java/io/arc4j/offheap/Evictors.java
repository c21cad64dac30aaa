package io.arc4j.offheap;

import io.arc4j.Deinit;
import io.arc4j.internal.NotOwned;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The evictors that can make room in one budget, and whose turn it is. */
final class Evictors {
  /** One call of {@link OffHeap#onPressure}. It is listed in its budget and in each ancestor. */
  static final class Entry implements Deinit<BooleanSupplier> {
    @NotOwned private @Nullable Budget budget;
    @NotOwned private volatile @Nullable BooleanSupplier evictOne;

    Entry(Budget budget, BooleanSupplier evictOne) {
      this.budget = budget;
      this.evictOne = evictOne;
    }

    void register() {
      for (Budget each = budget; each != null; each = each.parent) {
        each.evictors.add(this);
      }
    }

    /** Returns false if the evictor has nothing left, or has been closed. */
    boolean tryEvict() {
      BooleanSupplier open = evictOne;
      return open != null && open.getAsBoolean();
    }

    /** Ends the registration. A close needs no heap, so the lists are cleaned at their next use. */
    @Override
    public void run(BooleanSupplier unused) {
      evictOne = null;
      for (Budget each = budget; each != null; each = each.parent) {
        each.evictors.hasClosed = true;
      }
      budget = null;
    }
  }

  private volatile List<Entry> entries = List.of();
  private volatile boolean hasClosed;

  /** Where the next request starts, so that no evictor is always the first to be asked. */
  volatile int turn;

  /** Returns a list that never changes. */
  List<Entry> entries() {
    if (hasClosed) {
      dropClosed();
    }
    return entries;
  }

  private synchronized void add(Entry entry) {
    var more = new ArrayList<Entry>(entries());
    more.add(entry);
    entries = more;
  }

  private synchronized void dropClosed() {
    var open = new ArrayList<Entry>(entries.size());
    hasClosed = false;
    for (Entry entry : entries) {
      if (entry.evictOne != null) {
        open.add(entry);
      }
    }
    entries = open;
  }
}
