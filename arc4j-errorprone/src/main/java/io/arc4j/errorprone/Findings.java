package io.arc4j.errorprone;

import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** What the flow analysis finds in one file. The first check to ask runs it, for all four. */
final class Findings {
  private final CompilationUnitTree unit;
  private final Map<Class<?>, Map<Tree, String>> byCheck = new HashMap<>();
  private final Set<Tree> handedOn = new HashSet<>();

  Findings(CompilationUnitTree unit) {
    this.unit = unit;
  }

  static Findings in(CompilationUnitTree unit, VisitorState state) {
    Findings last = state.context.get(Findings.class);
    if (last != null && last.unit.equals(unit)) {
      return last;
    }
    var findings = new Findings(unit);
    Bodies.analyseAll(unit, findings, state);
    state.context.put(Findings.class, (Findings) null); // A context refuses to replace a value.
    state.context.put(Findings.class, findings);
    return findings;
  }

  /** Keeps the first message for each place, which is that of the plainest path. */
  void add(Class<? extends FlowCheck> check, Tree where, String message) {
    byCheck.computeIfAbsent(check, unused -> new HashMap<>()).putIfAbsent(where, message);
  }

  Map<Tree, String> of(Class<?> check) {
    return byCheck.getOrDefault(check, Map.of());
  }

  /** Notes that the handle from some origin, or its value, leaves the method on some path. */
  void noteHandedOn(Tree origin) {
    handedOn.add(origin);
  }

  boolean isHandedOn(Tree origin) {
    return handedOn.contains(origin);
  }

  String quote(Tree tree, VisitorState state) {
    String source =
        tree instanceof VariableTree variable
            ? variable.getName().toString()
            : state.getSourceForNode(tree);
    String text = requireNonNullElse(source, "").replaceAll("\\s+", " ");
    return "`" + (text.length() > 70 ? text.substring(0, 67) + "..." : text) + "`";
  }

  long line(int position) {
    return unit.getLineMap().getLineNumber(Math.max(position, 0));
  }
}
