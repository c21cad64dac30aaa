package io.arc4j.leaks;

import io.arc4j.leaks.LeakReport.Leak;
import io.arc4j.leaks.Ownership.Link;
import io.arc4j.leaks.Ownership.Node;
import io.arc4j.leaks.record.Handle;
import io.arc4j.leaks.record.Stack;
import io.arc4j.leaks.record.Text;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sorts a graph's handles into leaks of their own, and those that only such a leak holds. */
final class Blame {
  private static final int MAX_THREADS = 8;

  private record Key(Class<?> kind, Type type, Stack stack) {
    static Key of(Handle handle) {
      return new Key(handle.kind, handle.target.type(), handle.site.stack());
    }
  }

  private static final class Group {
    final Set<String> threads = new LinkedHashSet<>();
    final Map<Key, Group> held = new LinkedHashMap<>();
    int count;
  }

  private Blame() {}

  static List<Leak> assign(Ownership graph, Cycles cycles) {
    Map<Key, Group> leaks = new LinkedHashMap<>();
    boolean[] reached = new boolean[graph.nodes.size()];
    Deque<Node> pending = new ArrayDeque<>();
    for (Handle handle : graph.handles) {
      Link holder = graph.holderOf(handle);
      if (holder != null && !cycles.isInCycle(holder)) {
        continue;
      }
      Group leak = add(leaks, handle);
      reach(graph.targetOf(handle), reached, pending);
      while (!pending.isEmpty()) {
        for (Link link : pending.pop().links) {
          if (link.handle() != null && !cycles.isInCycle(link)) {
            add(leak.held, link.handle());
          }
          reach(link.to(), reached, pending);
        }
      }
    }
    return largestFirst(leaks);
  }

  private static void reach(@Nullable Node node, boolean[] reached, Deque<Node> pending) {
    if (node != null && !reached[node.id]) {
      reached[node.id] = true;
      pending.push(node);
    }
  }

  private static Group add(Map<Key, Group> groups, Handle handle) {
    Group group = groups.computeIfAbsent(Key.of(handle), key -> new Group());
    group.count++;
    if (group.threads.size() < MAX_THREADS) {
      group.threads.add(handle.site.thread);
    }
    return group;
  }

  private static List<Leak> largestFirst(Map<Key, Group> groups) {
    List<Leak> leaks = new ArrayList<>();
    groups.forEach((key, group) ->
        leaks.add(
            new Leak(
                Text.handle(key.kind, key.type),
                group.count,
                key.stack.via(),
                List.copyOf(group.threads),
                key.stack.frames(),
                largestFirst(group.held))));
    leaks.sort(Comparator.comparingInt(Leak::count).reversed());
    return List.copyOf(leaks);
  }
}
