package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** What the analysis finds in one file. */
final class Findings {
  record Finding(Mistake mistake, boolean isBasic, String message) {}

  final CompilationUnitTree unit;
  final boolean isStrict;

  private final VisitorState state;
  private final Map<String, Map<Tree, Finding>> byCheck = new HashMap<>();
  private final Set<Tree> outliving = new HashSet<>();

  Findings(CompilationUnitTree unit, VisitorState state) {
    this.unit = unit;
    this.state = state;
    this.isStrict = state.errorProneOptions().getFlags().getBoolean("Arc4j:Strict").orElse(false);
  }

  /** Keeps the first message for each place. An error there takes the place of its warning. */
  void add(Mistake mistake, boolean isBasic, Tree where, Object... details) {
    if (isBasic) {
      of(mistake.checkName(false)).remove(where);
    } else if (of(mistake.checkName(true)).containsKey(where)) {
      return;
    }
    of(mistake.checkName(isBasic))
        .computeIfAbsent(where, unused -> new Finding(mistake, isBasic, mistake.message(details)));
  }

  Map<Tree, Finding> of(String check) {
    return byCheck.computeIfAbsent(check, unused -> new HashMap<>());
  }

  /**
   * Notes that the owner from some origin, or its value, may be needed after its block has ended.
   */
  void noteOutliving(Tree origin) {
    outliving.add(origin);
  }

  boolean mayOutlive(Tree origin) {
    return outliving.contains(origin);
  }

  String quote(Tree tree) {
    String source =
        tree instanceof VariableTree variable
            ? variable.getName().toString()
            : state.getSourceForNode(tree);
    String text = requireNonNullElse(source, "").replaceAll("\\s+", " ");
    return "`" + (text.length() > 70 ? text.substring(0, 67) + "..." : text) + "`";
  }

  long startLine(Tree tree) {
    return unit.getLineMap().getLineNumber(Math.max(getStartPosition(tree), 0));
  }

  long endLine(Tree tree) {
    int end = state.getEndPosition(tree instanceof TryTree it ? it.getBlock() : tree);
    return unit.getLineMap().getLineNumber(Math.max(end - 1, 0));
  }

  /** Names the path by which a world has come to the end of some code. */
  String describe(World world, Tree code) {
    Tree jump = world.jump;
    Tree branch = world.branch;
    if (jump == null) {
      return "by line "
          + endLine(code)
          + (branch == null ? "" : ", when " + quote(branch) + " is " + world.branchOutcome);
    } else if (world.thrown == null || jump instanceof ThrowTree) {
      return "on the path that leaves by the %s at line %s"
          .formatted(
              jump instanceof StatementTree
                  ? jump.getKind().name().toLowerCase(Locale.ROOT)
                  : "result",
              startLine(jump));
    }
    return "if %s throws %s at line %s"
        .formatted(
            jump instanceof TryTree ? "the close of a try resource" : quote(jump),
            world.thrown.tsym.getSimpleName(),
            startLine(jump));
  }
}
