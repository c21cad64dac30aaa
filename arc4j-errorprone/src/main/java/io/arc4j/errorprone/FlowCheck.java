package io.arc4j.errorprone;

import com.google.errorprone.VisitorState;
import com.google.errorprone.bugpatterns.BugChecker;
import com.google.errorprone.matchers.Description;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import io.arc4j.errorprone.internal.fixes.Fixes;
import io.arc4j.errorprone.internal.rules.FileAnalysis;
import io.arc4j.errorprone.internal.rules.Findings;
import java.io.Serial;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reports one check's share of the {@link Findings}, wherever that check is not suppressed. */
abstract class FlowCheck extends BugChecker implements BugChecker.CompilationUnitTreeMatcher {
  @Serial private static final long serialVersionUID = 1;

  @Override
  public final Description matchCompilationUnit(CompilationUnitTree unit, VisitorState state) {
    Findings all = FileAnalysis.findingsIn(unit, state);
    Map<Tree, Findings.Finding> mine = all.of(canonicalName());
    if (!mine.isEmpty()) {
      new SuppressibleTreePathScanner<@Nullable Void, @Nullable Void>(state) {
        @Override
        public @Nullable Void scan(Tree tree, @Nullable Void unused) {
          Findings.Finding finding = mine.get(tree);
          boolean isDeclaration = tree instanceof VariableTree || tree instanceof MethodTree;
          if (finding != null && !(isDeclaration && isSuppressed(tree, state))) {
            Description.Builder description = buildDescription(tree).setMessage(finding.message());
            Fixes.of(all, state).forFinding(finding).ifPresent(description::addFix);
            state.reportMatch(description.build());
          }
          return super.scan(tree, null);
        }
      }.scan(state.getPath(), null);
    }
    return Description.NO_MATCH;
  }
}
