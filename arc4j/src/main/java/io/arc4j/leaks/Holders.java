package io.arc4j.leaks;

import io.arc4j.Owner;
import io.arc4j.internal.Counted;
import io.arc4j.internal.owner.Owners;
import io.arc4j.leaks.record.Handle;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Picks out the handles that keep one object alive. */
final class Holders {
  private Holders() {}

  static List<Handle> of(Object handleOrValue, List<Handle> open) {
    Counted target = Owners.get().targetOf(handleOrValue);
    List<Handle> holders = find(handleOrValue, target == null ? List.of() : List.of(target), open);
    return holders.isEmpty() && target == null && handleOrValue instanceof Owner
        ? find(handleOrValue, targetsIn(handleOrValue, open.size()), open)
        : holders;
  }

  private static List<Handle> find(Object value, List<Counted> targets, List<Handle> open) {
    IdentityHashMap<Counted, Boolean> keepsIt = new IdentityHashMap<>();
    targets.forEach(target -> keepsIt.put(target.canonical(), true));
    return open.stream()
        .filter(handle -> handle.owns && leadsTo(value, handle.target.canonical(), keepsIt))
        .toList();
  }

  /** Returns what the followed handles in an owner's fields count. */
  private static List<Counted> targetsIn(Object owner, int handles) {
    List<Counted> targets = new ArrayList<>();
    try (var walk = new Walk(handles)) {
      walk.reserve(owner);
      walk.search(
          owner, FieldPath.from(owner.getClass()), (handle, path) -> targets.add(handle.target));
    }
    return targets;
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
