package io.arc4j.internal.count;

import io.arc4j.internal.Log;
import org.jspecify.annotations.Nullable;

/** All who wait for one object's teardown. The list is linked, so that notifying needs no heap. */
public final class Listeners {
  /** Is called once, under no lock, on the thread that has brought its event about. */
  public interface Listener {
    /** The failure is what the clean-up threw, or why it will never run. */
    void onEvent(@Nullable Throwable failure);
  }

  /** A listener's place in the list. */
  public static final class Entry {
    private final Event event;
    private final Listener listener;

    // The list's monitor guards these. Once an entry is due, `newer` is the next that is due.
    private boolean isListed = true;
    private @Nullable Entry older;
    private @Nullable Entry newer;

    private Entry(Event event, Listener listener) {
      this.event = event;
      this.listener = listener;
    }
  }

  private @Nullable Entry newest;

  /** Adds a listener for an event that has not happened yet. */
  public synchronized Entry add(Event event, Listener listener) {
    var entry = new Entry(event, listener);
    entry.older = newest;
    if (newest != null) {
      newest.newer = entry;
    }
    newest = entry;
    return entry;
  }

  /** Forgets a listener, unless it has been notified or is about to be. */
  public synchronized void remove(Entry entry) {
    if (!entry.isListed) {
      return;
    }
    if (entry.newer == null) {
      newest = entry.older;
    } else {
      entry.newer.older = entry.older;
    }
    if (entry.older != null) {
      entry.older.newer = entry.newer;
    }
    entry.isListed = false;
    entry.older = null;
    entry.newer = null;
  }

  /** Calls an event's listeners, oldest first. One that throws is logged, and skips no other. */
  void fire(Event event, @Nullable Throwable failure) {
    for (Entry due = takeDue(event); due != null; due = due.newer) {
      try {
        due.listener.onEvent(failure);
      } catch (RuntimeException | Error thrown) {
        Log.unclaimed(thrown);
      }
    }
  }

  /** Removes an event's entries, and returns the oldest. */
  private synchronized @Nullable Entry takeDue(Event event) {
    Entry oldestDue = null;
    Entry entry = newest;
    while (entry != null) {
      Entry older = entry.older;
      if (entry.event == event) {
        remove(entry);
        entry.newer = oldestDue;
        oldestDue = entry;
      }
      entry = older;
    }
    return oldestDue;
  }
}
