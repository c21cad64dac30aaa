package io.arc4j.errorprone;

import com.google.errorprone.VisitorState;
import com.google.errorprone.bugpatterns.BugChecker;
import com.google.errorprone.fixes.SuggestedFix;
import com.google.errorprone.matchers.Description;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import java.io.Serial;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reports one check's share of the {@link Findings}, wherever that check is not suppressed. */
abstract class FlowCheck extends BugChecker implements BugChecker.CompilationUnitTreeMatcher {
  @Serial private static final long serialVersionUID = 1;

  @Override
  public final Description matchCompilationUnit(CompilationUnitTree unit, VisitorState state) {
    Map<Tree, String> messages = Findings.in(unit, state).of(getClass());
    if (!messages.isEmpty()) {
      new SuppressibleTreePathScanner<@Nullable Void, @Nullable Void>(state) {
        @Override
        public @Nullable Void scan(Tree tree, @Nullable Void unused) {
          String message = messages.get(tree);
          if (message != null
              && !(tree instanceof VariableTree variable && isSuppressed(variable, state))) {
            Description.Builder description = buildDescription(tree).setMessage(message);
            fix(new TreePath(getCurrentPath(), tree), state).ifPresent(description::addFix);
            state.reportMatch(description.build());
          }
          return super.scan(tree, null);
        }
      }.scan(state.getPath(), null);
    }
    return Description.NO_MATCH;
  }

  Optional<SuggestedFix> fix(TreePath finding, VisitorState state) {
    return Optional.empty();
  }
}
