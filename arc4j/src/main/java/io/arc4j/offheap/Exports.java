package io.arc4j.offheap;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The pointers that C holds counts of. Java touches a header only after finding it here. */
final class Exports {
  /*
   * All of C's counts of a pointer hold one strong count between them. The obvious design takes it
   * when C's count leaves zero, and gives it up when C reports that the count is back there. But a
   * block's data can be exported again after C has reached zero and before its report arrives, and
   * the report would then free the block under the new count.
   *
   * So an entry counts the rises from zero that have yet to be matched by a report, and goes with
   * the last of them. Rises and reports are ordered by the map's lock on the pointer's entry. No
   * user code runs under that, and retains and releases in between never take it.
   */

  private static final ConcurrentHashMap<Long, Entry> ENTRIES = new ConcurrentHashMap<>();

  // A variable, so that Java's calls can hold the header while C makes its last release.
  private record Entry(AtomicStrong<Export> export, long rises) {}

  private Exports() {}

  /** Gives C one count of a pointer. */
  static MemorySegment add(Strong<Export> exported, MemorySegment lastRelease) {
    long pointer = exported.get().pointer();
    MemorySegment result = MemorySegment.ofAddress(pointer);
    Long key = pointer;
    var counts = new ExportHeader(pointer);
    var export = new AtomicStrong<Export>();
    Entry entered = null;
    try {
      export.store(exported.retain());
      var fresh = new Entry(export, 1);
      entered =
          ENTRIES.compute(
              key,
              (_, known) -> {
                if (known == null) {
                  counts.reset(lastRelease);
                }
                Entry risen = known == null ? fresh : new Entry(known.export, known.rises + 1);
                return counts.getAndIncrement() == 0 ? risen : known;
              });
    } catch (OutOfMemoryError noRoom) {
      // The map can fail as it grows, after it has added the entry.
      Entry added = ENTRIES.get(key);
      if (added != null && added.export.equals(export)) {
        counts.clear();
        ENTRIES.remove(key);
      }
      throw noRoom;
    } finally {
      if (entered == null || !entered.export.equals(export)) {
        export.close();
      }
    }
    return result;
  }

  /** Returns the map, for something that must keep the library loaded while C holds a count. */
  static Object entries() {
    return ENTRIES;
  }

  static Strong<?> load(long pointer) {
    try (Strong<Export> export = find(pointer)) {
      return export.get().load();
    }
  }

  /** Retains or releases on C's behalf. */
  static void adjust(long pointer, int delta) {
    try (Strong<Export> _ = find(pointer)) {
      long before = new ExportHeader(pointer).getAndAddIfHeld(delta);
      if (before == 0) {
        throw notExported(pointer);
      } else if (before + delta == 0) {
        lastReleased(pointer);
      }
    }
  }

  /** Takes the report that C's count has come down to zero. */
  static void lastReleased(long pointer) {
    var header = new ExportHeader(pointer);
    var ended = new AtomicReference<@Nullable Entry>();
    ENTRIES.compute(
        pointer,
        (_, entry) -> {
          if (entry == null) {
            throw notExported(pointer);
          } else if (entry.rises > 1) {
            return new Entry(entry.export, entry.rises - 1);
          }
          header.clear();
          ended.set(entry);
          return null;
        });
    Entry last = ended.get();
    if (last != null) {
      last.export.close();
    }
  }

  private static Strong<Export> find(long pointer) {
    Entry entry = ENTRIES.get(pointer);
    Strong<Export> export = entry == null ? null : entry.export.load();
    if (export == null) {
      throw notExported(pointer);
    }
    return export;
  }

  private static IllegalArgumentException notExported(long pointer) {
    return new IllegalArgumentException(
        "The pointer is not exported, or its last count has been released (address=0x"
            + Long.toHexString(pointer)
            + "). Pass what NativeRef.export() returned, and release once for each count.");
  }
}
