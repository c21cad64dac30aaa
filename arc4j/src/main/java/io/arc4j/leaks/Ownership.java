package io.arc4j.leaks;

import io.arc4j.internal.Counted;
import io.arc4j.leaks.record.Handle;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The graph of a report: the objects that its handles keep alive, and which of them holds what. */
final class Ownership {
  /** A counted object. */
  static final class Node {
    final int id;
    final Counted object;
    final List<Link> links = new ArrayList<>(/* initialCapacity= */ 1);

    Node(int id, Counted object) {
      this.id = id;
      this.object = object;
    }
  }

  /**
   * Something that an object holds.
   *
   * @param handle null for a child's count of its parent
   * @param to null if the handle is not an owner
   */
  record Link(Node from, FieldPath path, @Nullable Handle handle, @Nullable Node to) {}

  final List<Handle> handles;
  final List<Node> nodes = new ArrayList<>();
  final List<String> blindSpots;

  private final IdentityHashMap<Counted, Node> byObject = new IdentityHashMap<>();
  private final IdentityHashMap<Handle, @Nullable Node> targets = new IdentityHashMap<>();
  private final IdentityHashMap<Handle, Link> holders = new IdentityHashMap<>();

  Ownership(List<Handle> handles) {
    this.handles = handles;
    for (Handle handle : handles) {
      targets.put(handle, handle.owns ? nodeFor(handle.target.canonical()) : null);
    }
    for (int i = 0; i < nodes.size(); i++) { // It grows as parents are found.
      Node child = nodes.get(i);
      for (Counted parent : child.object.peekParents()) {
        child.links.add(
            new Link(
                child, FieldPath.from(child.object.type()).then("(child)"), null, nodeFor(parent)));
      }
    }
    try (var walk = new Walk(handles.size())) {
      blindSpots = findHeldHandles(walk);
    }
  }

  /** Returns the object that a handle owns, if it is an owner. */
  @Nullable Node targetOf(Handle handle) {
    return targets.get(handle);
  }

  /** Returns how one of the objects holds a handle, if one does. */
  @Nullable Link holderOf(Handle handle) {
    return holders.get(handle);
  }

  private List<String> findHeldHandles(Walk walk) {
    List<Runnable> searches = new ArrayList<>();
    for (Node node : nodes) {
      Object value = node.object.peekValue();
      Object cleanUp = node.object.peekCleanUp();
      if (value != null && walk.reserve(value)) {
        searches.add(() -> search(walk, node, value, FieldPath.from(node.object.type())));
      }
      if (cleanUp != null && walk.reserve(cleanUp)) {
        searches.add(
            () -> search(walk, node, cleanUp, FieldPath.from(node.object.type()).then("(deinit)")));
      }
    }
    searches.forEach(Runnable::run); // Only now, so that no search strays into another's value.
    return walk.blindSpots();
  }

  private void search(Walk walk, Node node, Object start, FieldPath from) {
    walk.search(
        start,
        from,
        (handle, path) -> {
          if (targets.containsKey(handle)) {
            var link = new Link(node, path, handle, targetOf(handle));
            node.links.add(link);
            holders.put(handle, link);
          }
        });
  }

  private Node nodeFor(Counted object) {
    return byObject.computeIfAbsent(
        object,
        unused -> {
          var node = new Node(nodes.size(), object);
          nodes.add(node);
          return node;
        });
  }
}
