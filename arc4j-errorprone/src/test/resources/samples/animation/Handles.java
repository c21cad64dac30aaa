package animation;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.List;

/** Null-tolerant helpers for handles and lists of handles. */
public final class Handles {
  private Handles() {}

  public static void closeSafely(@Consumed Strong<?> ref) {
    if (ref != null) {
      ref.close();
    }
  }

  public static void closeSafely(@Consumed Iterable<? extends Strong<?>> refs) {
    if (refs != null) {
      for (Strong<?> ref : refs) {
        closeSafely(ref);
      }
    }
  }

  public static <T> Strong<T> retainOrNull(Strong<T> ref) {
    return ref != null ? ref.tryRetain() : null;
  }

  /** Returns a list of new owners, with nulls wherever the original has them. */
  public static <T> List<Strong<T>> retainAllOrNull(List<Strong<T>> refs) {
    if (refs == null) {
      return null;
    }
    List<Strong<T>> copies = new ArrayList<>(refs.size());
    for (Strong<T> ref : refs) {
      copies.add(retainOrNull(ref));
    }
    return copies;
  }
}
