package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Picks out the handles that keep one object alive. */
final class Holders {
  private Holders() {}

  static List<Handle> of(Object handleOrValue, List<Handle> open) {
    IdentityHashMap<Counted, Boolean> keepsIt = new IdentityHashMap<>();
    Counted target = targetOf(handleOrValue);
    if (target != null) {
      keepsIt.put(target.canonical(), true);
    }
    return open.stream()
        .filter(handle -> handle.owns && leadsTo(handleOrValue, handle.target.canonical(), keepsIt))
        .toList();
  }

  /** Returns what a handle, a view or a drop-in counts. */
  private static @Nullable Counted targetOf(@Nullable Object handle) {
    return switch (handle) {
      case null -> null;
      case Counted target -> target;
      case Proxy proxy -> targetOf(Proxy.getInvocationHandler(proxy));
      default ->
          Shape.of(handle.getClass()).libraryFields().stream()
              .filter(field -> field.getName().matches("object|table|family|owner"))
              .findAny()
              .map(field -> targetOf(Shape.read(field, handle)))
              .orElse(null);
    };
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
