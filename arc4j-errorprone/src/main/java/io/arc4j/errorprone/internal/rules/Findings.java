package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the analysis finds in one file. */
public final class Findings {
  /**
   * One mistake.
   *
   * @param where the place to report it
   * @param cause what a fix would change, which may be the place of the finding itself
   */
  public record Finding(Mistake mistake, Tree where, Tree cause, String message) {}

  public final CompilationUnitTree unit;
  final boolean isStrict;

  private @Nullable Summaries summaries;

  private final VisitorState state;
  private final Map<String, Map<Tree, Finding>> byCheck = new LinkedHashMap<>();
  private final Set<Tree> outliving = new HashSet<>();

  Findings(CompilationUnitTree unit, VisitorState state, boolean isStrict) {
    this.unit = unit;
    this.state = state;
    this.isStrict = isStrict;
  }

  /** Keeps the first message for each place. */
  void add(Mistake mistake, Tree where, Tree cause, Object... details) {
    of(mistake.checkName())
        .computeIfAbsent(
            where, unused -> new Finding(mistake, where, cause, mistake.message(details)));
  }

  public List<Finding> all() {
    return byCheck.values().stream().flatMap(it -> it.values().stream()).toList();
  }

  /** Returns the file's index. A file has one if it has any finding. */
  public Summaries summaries() {
    return requireNonNull(summaries);
  }

  void setSummaries(Summaries summaries) {
    this.summaries = summaries;
  }

  /** Tells whether the owner from some origin leaks on some path. */
  boolean leaks(Tree origin) {
    return of(Mistake.LEAK.checkName()).containsKey(origin);
  }

  public Map<Tree, Finding> of(String check) {
    return byCheck.computeIfAbsent(check, unused -> new LinkedHashMap<>());
  }

  /** Notes that what the owner from some origin lent may be needed after its block has ended. */
  void noteOutliving(Tree origin) {
    outliving.add(origin);
  }

  public boolean mayOutlive(Tree origin) {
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

  /** Names the path by which a state has come to the end of some code. */
  String describe(PathState known, Tree code) {
    Tree jump = known.jump;
    Tree branch = known.branch;
    if (jump == null) {
      return "by line "
          + endLine(code)
          + (branch == null ? "" : ", when " + quote(branch) + " is " + known.branchOutcome);
    } else if (known.thrown == null || jump instanceof ThrowTree) {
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
            known.thrown.tsym.getSimpleName(),
            startLine(jump));
  }
}
