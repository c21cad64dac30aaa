package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Picks out the handles that keep one object alive. */
final class Holders {
  private Holders() {}

  static List<Handle> of(Object handleOrValue, List<Handle> open) {
    IdentityHashMap<Counted, Boolean> keepsIt = new IdentityHashMap<>();
    for (Field field : Shape.of(handleOrValue.getClass()).libraryFields()) {
      if (Shape.read(field, handleOrValue) instanceof Counted target) {
        keepsIt.put(target.canonical(), true);
      }
    }
    return open.stream()
        .filter(handle -> handle.owns && leadsTo(handleOrValue, handle.target.canonical(), keepsIt))
        .toList();
  }

  /** Climbs from a child to its parents, and remembers the answer for each on the way. */
  @SuppressWarnings("ReferenceEquality")
  private static boolean leadsTo(
      Object value, Counted start, IdentityHashMap<Counted, Boolean> known) {
    List<Counted> climbed = new ArrayList<>();
    boolean found = false;
    for (Counted object = start; object != null && !found; object = object.peekParent()) {
      Boolean answer = known.get(object);
      if (answer != null) {
        found = answer;
        break;
      }
      climbed.add(object);
      found = object.peekValue() == value;
    }
    for (Counted object : climbed) {
      known.put(object, found);
    }
    return found;
  }
}
