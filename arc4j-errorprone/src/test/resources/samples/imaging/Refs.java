package imaging;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Null-tolerant operations on handles. */
public final class Refs {
  private Refs() {}

  public static void closeSafely(@Consumed Strong<?> ref) {
    if (ref != null) {
      ref.close();
    }
  }

  public static void closeAll(@Consumed Iterable<? extends Strong<?>> refs) {
    if (refs == null) {
      return;
    }
    for (Strong<?> ref : refs) {
      closeSafely(ref);
    }
  }

  public static boolean isValid(Strong<?> ref) {
    return ref != null && ref.isOpen();
  }

  public static <T> Strong<T> retainOrNull(Strong<T> ref) {
    return ref == null ? null : ref.tryRetain();
  }

  /** Retains each element; an empty or closed slot becomes null. */
  public static <T> List<Strong<T>> retainAll(Collection<Strong<T>> refs) {
    List<Strong<T>> copies = new ArrayList<>(refs.size());
    for (Strong<T> ref : refs) {
      copies.add(retainOrNull(ref));
    }
    return copies;
  }
}
