package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.TreeScanner;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Questions about a piece of code that need no flow analysis. */
final class Mentions {
  private Mentions() {}

  /** Returns the variables that the code may close, hand on or alias, and does not merely use. */
  static Set<Symbol> givenUpIn(TreePath code, VisitorState state) {
    return variables(code, use -> !isHarmless(use, state));
  }

  static Set<Symbol> assignedIn(TreePath code) {
    return variables(code, use -> isTarget(use.getLeaf(), use.getParentPath().getLeaf()));
  }

  static List<ExpressionTree> assignedTo(Symbol variable, TreePath code) {
    List<ExpressionTree> values = new ArrayList<>();
    forEach(
        code.getLeaf(),
        tree -> {
          if (tree instanceof AssignmentTree assignment
              && variable.equals(getSymbol(assignment.getVariable()))) {
            values.add(assignment.getExpression());
          }
        });
    return values;
  }

  static void forEach(Tree code, Consumer<Tree> action) {
    new TreeScanner<@Nullable Void, @Nullable Void>() {
      @Override
      public @Nullable Void scan(@Nullable Tree tree, @Nullable Void unused) {
        if (tree != null) {
          action.accept(tree);
        }
        return super.scan(tree, null);
      }
    }.scan(code, null);
  }

  static Set<Symbol> variables(TreePath code, Predicate<TreePath> isWanted) {
    Set<Symbol> found = new HashSet<>();
    new TreePathScanner<@Nullable Void, @Nullable Void>() {
      @Override
      public @Nullable Void visitIdentifier(IdentifierTree tree, @Nullable Void unused) {
        note(tree);
        return null;
      }

      @Override
      public @Nullable Void visitMemberSelect(MemberSelectTree tree, @Nullable Void unused) {
        note(tree);
        return super.visitMemberSelect(tree, null);
      }

      private void note(Tree tree) {
        if (getSymbol(tree) instanceof VarSymbol variable && isWanted.test(getCurrentPath())) {
          found.add(variable);
        }
      }
    }.scan(code, null);
    return found;
  }

  private static boolean isTarget(Tree use, Tree parent) {
    if (parent instanceof AssignmentTree assignment) {
      return assignment.getVariable().equals(use);
    } else if (parent instanceof CompoundAssignmentTree assignment) {
      return assignment.getVariable().equals(use);
    }
    return parent instanceof UnaryTree && parent.getKind().name().endsWith("CREMENT");
  }

  private static boolean isHarmless(TreePath use, VisitorState state) {
    Tree tree = use.getLeaf();
    Tree parent = use.getParentPath().getLeaf();
    if (parent instanceof ParenthesizedTree || parent instanceof TypeCastTree) {
      return isHarmless(use.getParentPath(), state);
    } else if (parent instanceof MemberSelectTree || parent instanceof MemberReferenceTree) {
      return getSymbol(parent) instanceof MethodSymbol method && !Contract.endsReceiver(method);
    } else if (parent instanceof MethodInvocationTree call && call.getArguments().contains(tree)) {
      return Contract.passingAtCall(getSymbol(call), call.getArguments().indexOf(tree), state)
          == Contract.Passing.BORROWS;
    }
    return parent instanceof BinaryTree || isTarget(tree, parent);
  }
}
