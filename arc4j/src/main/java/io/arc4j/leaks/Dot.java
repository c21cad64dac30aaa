package io.arc4j.leaks;

import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Counted;
import io.arc4j.leaks.Ownership.Link;
import io.arc4j.leaks.Ownership.Node;
import io.arc4j.leaks.record.Handle;
import io.arc4j.leaks.record.Stack;
import io.arc4j.leaks.record.Text;
import java.util.HashMap;
import java.util.Map;

/** Draws an ownership graph in Graphviz's language. */
final class Dot {
  private static final int MAX_EDGES = 300;

  private final StringBuilder out =
      new StringBuilder("digraph ownership {\n  rankdir=LR;\n  node [shape=box];\n");
  private final Map<Object, String> names = new HashMap<>();
  private long edges;

  private Dot() {}

  static String draw(Ownership graph, Cycles cycles) {
    var dot = new Dot();
    // Cycles first, so that they are what a graph that is too large still shows.
    for (boolean inCycle : new boolean[] {true, false}) {
      graph.nodes.stream()
          .flatMap(node -> node.links.stream())
          .filter(link -> cycles.isInCycle(link) == inCycle && dot.hasRoom())
          .forEach(link -> dot.link(link, inCycle));
    }
    graph.handles.stream()
        .filter(handle -> graph.holderOf(handle) == null && dot.hasRoom())
        .forEach(dot::root);
    if (dot.edges > MAX_EDGES) {
      dot.out
          .append("  label=")
          .append(quote(Text.count(dot.edges - MAX_EDGES, "more link") + " not drawn"))
          .append(";\n");
    }
    return dot.out.append("}\n").toString();
  }

  private boolean hasRoom() {
    return ++edges <= MAX_EDGES;
  }

  private void link(Link link, boolean inCycle) {
    Node to = link.to();
    Counted target = to == null ? requireNonNull(link.handle()).target.canonical() : to.object;
    edge(object(link.from().object), object(target), link.path().toString(), to != null, inCycle);
  }

  private void root(Handle handle) {
    Stack stack = handle.site.stack();
    String where =
        stack.frames().isEmpty() ? stack.via() : Text.plain(stack.frames().get(0).toString());
    String site = node(stack, where, ", shape=note");
    edge(
        site,
        object(handle.target.canonical()),
        handle.kind.getSimpleName(),
        handle.owns,
        /* inCycle= */ false);
  }

  private String object(Counted object) {
    return node(object, Text.brief(object.type()), "");
  }

  private String node(Object key, String label, String style) {
    String name = names.get(key);
    if (name == null) {
      name = "n" + names.size();
      names.put(key, name);
      out.append("  %s [label=%s%s];\n".formatted(name, quote(label), style));
    }
    return name;
  }

  private void edge(String from, String to, String label, boolean owns, boolean inCycle) {
    String style = inCycle ? ", color=red" : owns ? "" : ", style=dashed";
    out.append("  %s -> %s [label=%s%s];\n".formatted(from, to, quote(label), style));
  }

  /** Graphviz reads both backslash escapes and HTML entities in a label. */
  static String quote(String label) {
    return '"' + label.replace("\\", "\\\\").replace("\"", "\\\"").replace("&", "&amp;") + '"';
  }
}
