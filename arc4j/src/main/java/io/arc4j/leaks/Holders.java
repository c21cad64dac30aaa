package io.arc4j.leaks;

import io.arc4j.Owner;
import io.arc4j.internal.Counted;
import io.arc4j.internal.owner.Owners;
import io.arc4j.leaks.record.Handle;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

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

  @SuppressWarnings("ReferenceEquality")
  private static List<Handle> find(Object value, List<Counted> targets, List<Handle> open) {
    List<Handle> owners = open.stream().filter(handle -> handle.owns).toList();
    IdentityHashMap<Counted, List<Counted>> children = familyOf(owners);
    Deque<Counted> pending = new ArrayDeque<>();
    targets.forEach(target -> pending.add(target.canonical()));
    children.keySet().stream().filter(object -> object.peekValue() == value).forEach(pending::add);
    Set<Counted> keepers = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Counted object = pending.poll(); object != null; object = pending.poll()) {
      if (keepers.add(object)) {
        pending.addAll(children.getOrDefault(object, List.of()));
      }
    }
    return owners.stream().filter(handle -> keepers.contains(handle.target.canonical())).toList();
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

  /**
   * Returns the objects of some handles and all their ancestors, each with its children among
   * those.
   */
  private static IdentityHashMap<Counted, List<Counted>> familyOf(List<Handle> owners) {
    var children = new IdentityHashMap<Counted, List<Counted>>();
    Deque<Counted> pending = new ArrayDeque<>();
    Function<Counted, List<Counted>> discover =
        object -> {
          pending.add(object);
          return new ArrayList<>(/* initialCapacity= */ 0);
        };
    owners.forEach(handle -> children.computeIfAbsent(handle.target.canonical(), discover));
    for (Counted child = pending.poll(); child != null; child = pending.poll()) {
      for (Counted parent : child.peekParents()) {
        children.computeIfAbsent(parent, discover).add(child);
      }
    }
    return children;
  }
}
