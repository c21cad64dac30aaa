package io.arc4j.internal;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Tells the library's other packages what an owner's public methods do not. A package that defines
 * owners registers an inspector before it makes the first of them.
 */
public abstract class Inspector {
  private static final List<Inspector> ALL = new CopyOnWriteArrayList<>();

  /** Returns what an owner of this package holds a count of, or null for any other object. */
  protected abstract @Nullable Counted findTarget(Object owner);

  /** Tells whether this is an owner of this package that only one thread can close. */
  protected abstract boolean findsConfined(Object owner);

  public static void register(Inspector inspector) {
    ALL.add(inspector);
  }

  /** Returns what a handle, a view or a drop-in holds a count of, or held one of. */
  public static @Nullable Counted targetOf(Object owner) {
    for (Inspector inspector : ALL) {
      Counted target = inspector.findTarget(owner);
      if (target != null) {
        return target;
      }
    }
    return null;
  }

  public static boolean isConfined(Object owner) {
    for (int i = 0; i < ALL.size(); i++) { // No iterator: a queue asks this of each item.
      if (ALL.get(i).findsConfined(owner)) {
        return true;
      }
    }
    return false;
  }
}
