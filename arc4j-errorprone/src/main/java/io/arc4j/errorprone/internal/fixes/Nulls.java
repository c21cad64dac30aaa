package io.arc4j.errorprone.internal.fixes;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;

import com.google.errorprone.dataflow.nullnesspropagation.Nullness;
import com.google.errorprone.dataflow.nullnesspropagation.NullnessAnnotations;
import com.google.errorprone.util.Reachability;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells where a fix must not call a method on a variable, because it may be null. */
final class Nulls {
  private Nulls() {}

  /** Tells whether the file expects null in a variable, and no test rules that out at this use. */
  static boolean mayBeNull(TreePath use, Summaries file) {
    Symbol variable = getSymbol(use.getLeaf());
    return variable != null
        && (isMarkedNullable(variable)
            || file.valuesOf(variable).stream().anyMatch(Nulls::mayGiveNull)
            || file.inFile.of(variable).stream()
                .anyMatch(it ->
                    it.getParentPath().getLeaf() instanceof BinaryTree test
                        && comparesWithNull(test, variable)))
        && !isRuledOut(use, variable);
  }

  private static boolean mayGiveNull(ExpressionTree value) {
    return value instanceof ConditionalExpressionTree choice
        ? mayGiveNull(choice.getTrueExpression()) || mayGiveNull(choice.getFalseExpression())
        : value.getKind() == Tree.Kind.NULL_LITERAL || isMarkedNullable(getSymbol(value));
  }

  private static boolean isMarkedNullable(@Nullable Symbol symbol) {
    return symbol != null
        && NullnessAnnotations.fromAnnotationsOn(symbol).equals(Optional.of(Nullness.NULLABLE));
  }

  /**
   * Looks for an enclosing {@code if (v != null)}, or an earlier {@code if (v == null)} that
   * leaves.
   */
  private static boolean isRuledOut(TreePath use, Symbol variable) {
    for (TreePath at = use; at.getParentPath() != null; at = at.getParentPath()) {
      Tree part = at.getLeaf();
      Tree whole = at.getParentPath().getLeaf();
      if (whole instanceof IfTree choice
          && ((part.equals(choice.getThenStatement())
                  && tests(choice, Tree.Kind.NOT_EQUAL_TO, variable))
              || (part.equals(choice.getElseStatement())
                  && tests(choice, Tree.Kind.EQUAL_TO, variable)))) {
        return true;
      } else if (whole instanceof BlockTree block
          && block.getStatements().stream()
              .takeWhile(it -> !it.equals(part))
              .anyMatch(it ->
                  it instanceof IfTree choice
                      && tests(choice, Tree.Kind.EQUAL_TO, variable)
                      && !Reachability.canCompleteNormally(choice.getThenStatement()))) {
        return true;
      }
    }
    return false;
  }

  private static boolean tests(IfTree choice, Tree.Kind operator, Symbol variable) {
    return stripParentheses(choice.getCondition()) instanceof BinaryTree test
        && test.getKind() == operator
        && comparesWithNull(test, variable);
  }

  private static boolean comparesWithNull(BinaryTree test, Symbol variable) {
    List<ExpressionTree> sides = List.of(test.getLeftOperand(), test.getRightOperand());
    return sides.stream().anyMatch(it -> it.getKind() == Tree.Kind.NULL_LITERAL)
        && sides.stream().anyMatch(it -> variable.equals(getSymbol(it)));
  }
}
