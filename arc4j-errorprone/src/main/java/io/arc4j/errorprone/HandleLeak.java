package io.arc4j.errorprone;

import static com.google.common.collect.Iterables.getLast;
import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;

import com.google.errorprone.BugPattern;
import com.google.errorprone.VisitorState;
import com.google.errorprone.fixes.SuggestedFix;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import java.io.Serial;
import java.util.List;
import java.util.Optional;

/** An owned handle is not closed or handed on, on some path. */
@BugPattern(
    summary = "An owned handle is not closed or handed on, on some path.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class HandleLeak extends FlowCheck {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public HandleLeak() {}

  /**
   * Puts the rest of the block in a try-with-resources, if nothing there needs the handle to last.
   */
  @Override
  Optional<SuggestedFix> fix(TreePath origin, VisitorState state) {
    Tree parent = origin.getParentPath().getLeaf();
    if (Findings.in(origin.getCompilationUnit(), state).isHandedOn(origin.getLeaf())) {
      return Optional.empty();
    }
    if (origin.getLeaf() instanceof VariableTree parameter
        && parent instanceof MethodTree method
        && canBeResource(parameter)
        && !getSymbol(method).isConstructor()
        && !method.getBody().getStatements().isEmpty()) {
      List<? extends StatementTree> body = method.getBody().getStatements();
      return Optional.of(
          SuggestedFix.builder()
              .prefixWith(body.get(0), "try (" + parameter.getName() + ") {\n")
              .postfixWith(getLast(body), "\n}")
              .build());
    }
    if (parent instanceof VariableTree variable
        && origin.getParentPath().getParentPath().getLeaf() instanceof BlockTree block
        && canBeResource(variable)
        && block.getStatements().stream()
                .filter(other -> getStartPosition(other) == getStartPosition(variable))
                .count()
            == 1) {
      int end = state.getEndPosition(variable);
      boolean isLast = getLast(block.getStatements()).equals(variable);
      SuggestedFix.Builder fix =
          SuggestedFix.builder()
              .prefixWith(variable, "try (")
              .replace(end - 1, end, isLast ? ") {}" : ") {");
      return Optional.of(
          (isLast ? fix : fix.postfixWith(getLast(block.getStatements()), "\n}")).build());
    }
    return Optional.empty();
  }

  /** A drop-in will not do: its close may throw what the method does not declare. */
  private static boolean canBeResource(VariableTree variable) {
    return Contract.isHandle(getType(variable)) && isConsideredFinal(getSymbol(variable));
  }
}
