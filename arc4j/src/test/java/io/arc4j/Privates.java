package io.arc4j;

import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.CountWord;
import io.arc4j.internal.count.ReaderSlots;
import io.arc4j.internal.count.SideTable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Map;

/**
 * Reaches state that the library keeps private, so that production code needs no hook for tests.
 */
public final class Privates {
  private Privates() {}

  /** Reads an instance field. */
  public static Object field(Object owner, String name) {
    return handle(owner.getClass(), name).get(owner);
  }

  static long[] readerSlots() {
    return (long[]) handle(ReaderSlots.class, "SLOTS").get();
  }

  static int keysOf(SharedMap<?, ?> map) {
    return ((Map<?, ?>) field(map, "entries")).size();
  }

  /**
   * Adds or removes counts that no handle holds, for a test that cannot afford a billion handles.
   * No other thread may be at work, and the counts must stay within their limits.
   */
  static void addCounts(Strong<?> owner, long strong, long unowned) {
    if (owner.object.counts().promoted()) {
      add(
          SideTable.class,
          owner.object.table(),
          "strong",
          strong * constant(SideTable.class, "ONE"));
      add(
          SideTable.class,
          owner.object.table(),
          "unowned",
          unowned * constant(SideTable.class, "ONE"));
    } else {
      add(
          ControlBlock.class,
          owner.object,
          "word",
          strong * constant(CountWord.class, "ONE_STRONG"));
      add(
          ControlBlock.class,
          owner.object,
          "word",
          unowned * constant(CountWord.class, "ONE_UNOWNED"));
    }
  }

  private static void add(Class<?> type, Object owner, String name, long delta) {
    handle(type, name).getAndAdd(owner, delta);
  }

  private static long constant(Class<?> type, String name) {
    return (long) handle(type, name).get();
  }

  private static VarHandle handle(Class<?> type, String name) {
    try {
      return MethodHandles.privateLookupIn(type, MethodHandles.lookup())
          .unreflectVarHandle(type.getDeclaredField(name));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
