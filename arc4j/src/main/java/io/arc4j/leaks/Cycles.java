package io.arc4j.leaks;

import static java.util.Objects.requireNonNull;

import io.arc4j.leaks.LeakReport.Cycle;
import io.arc4j.leaks.Ownership.Link;
import io.arc4j.leaks.Ownership.Node;
import io.arc4j.leaks.record.Text;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds the strong cycles of an ownership graph, with no recursion. */
final class Cycles {
  // In one tangle of objects, each search for a further cycle takes time in proportion to it.
  private static final int MAX_SEARCHES_PER_TANGLE = 8;
  private static final int MAX_LINKS_SHOWN = 12;

  private final Ownership graph;

  // For each node, the id of one node of its strongly connected component.
  private final int[] tangle;

  Cycles(Ownership graph) {
    this.graph = graph;
    this.tangle = new int[graph.nodes.size()];
    findTangles();
  }

  boolean isInCycle(Link link) {
    return link.to() != null && tangle[link.from().id] == tangle[link.to().id];
  }

  /** Returns cycles that between them show each field of each tangle, with equal ones counted. */
  List<Cycle> describe() {
    Map<Integer, List<Link>> tangles = new LinkedHashMap<>();
    graph.nodes.stream()
        .flatMap(node -> node.links.stream())
        .filter(this::isInCycle)
        .forEach(link ->
            tangles.computeIfAbsent(tangle[link.from().id], id -> new ArrayList<>()).add(link));

    Map<String, Cycle> byPath = new LinkedHashMap<>();
    for (List<Link> links : tangles.values()) {
      Set<String> shown = new HashSet<>();
      int searches = 0;
      for (int i = 0; i < links.size() && searches < MAX_SEARCHES_PER_TANGLE; i++) {
        if (!shown.contains(links.get(i).path().toString())) {
          searches++;
          List<Link> cycle = shortestCycleFrom(links.get(i));
          List<String> steps = cycle.stream().map(link -> link.path().toString()).toList();
          shown.addAll(steps);
          byPath.merge(
              path(steps),
              new Cycle(path(steps), 1, advice(cycle)),
              (old, same) -> new Cycle(old.path(), old.count() + 1, old.advice()));
        }
      }
    }
    return byPath.values().stream()
        .sorted(Comparator.comparingInt(Cycle::count).reversed())
        .toList();
  }

  private List<Link> shortestCycleFrom(Link first) {
    Map<Node, Link> cameBy = new HashMap<>(Map.of(requireNonNull(first.to()), first));
    Deque<Node> queue = new ArrayDeque<>(cameBy.keySet());
    while (!cameBy.containsKey(first.from())) {
      for (Link link : queue.remove().links) {
        if (link.to() != null && isInCycle(link) && cameBy.putIfAbsent(link.to(), link) == null) {
          queue.add(link.to());
        }
      }
    }
    List<Link> backwards = new ArrayList<>();
    Node node = first.from();
    do {
      backwards.add(requireNonNull(cameBy.get(node)));
      node = backwards.get(backwards.size() - 1).from();
    } while (!node.equals(first.from()));
    Collections.reverse(backwards);
    return backwards;
  }

  private static String path(List<String> steps) {
    return steps.size() <= MAX_LINKS_SHOWN
        ? String.join(" → ", steps)
        : String.join(" → ", steps.subList(0, MAX_LINKS_SHOWN))
            + " → … ("
            + Text.count(steps.size(), "link")
            + ")";
  }

  /** A link that points back is usually a plain field, and the last to have been set. */
  private static String advice(List<Link> cycle) {
    Link back =
        cycle.stream()
            .filter(link -> link.handle() != null)
            .max(
                Comparator.comparing((Link link) -> link.path().endsInField())
                    .thenComparingLong(link -> requireNonNull(link.handle()).serial))
            .orElseThrow(); // Parents are older than their children, so those links form no cycle.
    boolean hasChild = cycle.stream().anyMatch(link -> link.handle() == null);
    return (hasChild
            ? "A child always owns its parent, so make "
            : "Make the link that points back, probably ")
        + back.path()
        + (hasChild ? "" : ",")
        + " a Weak handle, or an Unowned one if its target is sure to outlive it.";
  }

  /** Tarjan's algorithm. */
  private void findTangles() {
    int[] order = new int[tangle.length]; // From 1, as each node is first reached.
    int[] lowest = new int[tangle.length];
    int[] linksDone = new int[tangle.length];
    int reached = 0;
    Arrays.fill(tangle, -1);
    Deque<Node> path = new ArrayDeque<>();
    Deque<Node> unplaced = new ArrayDeque<>();
    for (Node start : graph.nodes) {
      if (order[start.id] == 0) {
        path.push(start);
      }
      for (Node node = path.peek(); node != null; node = path.peek()) {
        int id = node.id;
        if (order[id] == 0) {
          order[id] = ++reached;
          lowest[id] = reached;
          unplaced.push(node);
        }
        if (linksDone[id] == node.links.size()) {
          path.pop();
          while (lowest[id] == order[id] && tangle[id] < 0) {
            tangle[unplaced.pop().id] = id;
          }
          continue;
        }
        Node next = node.links.get(linksDone[id]).to();
        if (next != null && order[next.id] == 0) {
          path.push(next); // This link is looked at again on the way back.
          continue;
        }
        if (next != null && tangle[next.id] < 0) {
          lowest[id] = Math.min(lowest[id], lowest[next.id]);
        }
        linksDone[id]++;
      }
    }
  }
}
