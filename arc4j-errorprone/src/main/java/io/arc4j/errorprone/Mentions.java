package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Contract.Passing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Where each variable is named in a piece of code, and what is done with it there. */
final class Mentions {
  private final Map<Symbol, List<TreePath>> uses = new LinkedHashMap<>();
  private final Contract contract;

  Mentions(TreePath code, Contract contract) {
    this.contract = contract;
    forEach(
        code,
        path -> {
          Tree tree = path.getLeaf();
          if ((tree instanceof IdentifierTree || tree instanceof MemberSelectTree)
              && getSymbol(tree) instanceof VarSymbol variable) {
            uses.computeIfAbsent(variable, unused -> new ArrayList<>()).add(path);
          }
        });
  }

  static void forEach(TreePath code, Consumer<TreePath> action) {
    action.accept(code);
    new TreePathScanner<@Nullable Void, @Nullable Void>() {
      @Override
      public @Nullable Void scan(@Nullable Tree tree, @Nullable Void unused) {
        if (tree != null) {
          action.accept(new TreePath(getCurrentPath(), tree));
        }
        return super.scan(tree, null);
      }
    }.scan(code, null);
  }

  Set<Symbol> variables() {
    return uses.keySet();
  }

  List<TreePath> of(@Nullable Symbol variable) {
    return uses.getOrDefault(variable, List.of());
  }

  /** Whether the code may close, hand on or alias a variable, and does not merely use it. */
  boolean mayGiveUp(Symbol variable) {
    return of(variable).stream().anyMatch(use -> !isBorrowing(use, contract));
  }

  /** The same, knowing the calls that keep nothing. */
  boolean givesUp(Symbol variable) {
    return of(variable).stream().anyMatch(use -> !isHarmless(use, contract));
  }

  boolean assigns(Symbol variable) {
    return of(variable).stream().anyMatch(Mentions::isTarget);
  }

  /** Whether the code calls a method of the variable that the test accepts. */
  boolean calls(@Nullable Symbol variable, Predicate<MethodSymbol> test) {
    return of(variable).stream()
        .map(Mentions::calledOn)
        .anyMatch(it -> it != null && test.test(it));
  }

  boolean closes(Symbol variable) {
    return calls(variable, contract::endsReceiver)
        || of(variable).stream().anyMatch(use -> use.getParentPath().getLeaf() instanceof TryTree);
  }

  /** Returns the method that is called on an expression, if that is what it is there for. */
  static @Nullable MethodSymbol calledOn(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    return (parent instanceof MemberSelectTree || parent instanceof MemberReferenceTree)
            && getSymbol(parent) instanceof MethodSymbol method
        ? method
        : null;
  }

  static boolean isTarget(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    if (parent instanceof AssignmentTree assignment) {
      return assignment.getVariable().equals(use.getLeaf());
    } else if (parent instanceof CompoundAssignmentTree assignment) {
      return assignment.getVariable().equals(use.getLeaf());
    }
    return parent instanceof UnaryTree && parent.getKind().name().endsWith("CREMENT");
  }

  /** Whether an expression's value is only used, by what the signatures and the table say. */
  static boolean isHarmless(TreePath use, Contract contract) {
    TreePath above = use.getParentPath();
    if (above.getLeaf() instanceof MethodInvocationTree call
        && call.getArguments().contains(use.getLeaf())) {
      if (contract.table.has(getSymbol(call), Effect.RETURNS_ARGUMENT)) {
        return isHarmless(above, contract);
      } else if (contract.table.has(getSymbol(call), Effect.LOOKS)) {
        return true;
      }
    }
    return above.getLeaf() instanceof ExpressionStatementTree || isBorrowing(use, contract);
  }

  /** The same, by the signatures alone. */
  private static boolean isBorrowing(TreePath use, Contract contract) {
    Tree tree = use.getLeaf();
    Tree parent = use.getParentPath().getLeaf();
    MethodSymbol called = calledOn(use);
    if (parent instanceof ParenthesizedTree || parent instanceof TypeCastTree) {
      return isBorrowing(use.getParentPath(), contract);
    } else if (called != null) {
      return !contract.endsReceiver(called);
    } else if (parent instanceof MethodInvocationTree call && call.getArguments().contains(tree)) {
      return contract.passingAtCall(getSymbol(call), call.getArguments().indexOf(tree))
          == Passing.BORROWS;
    }
    return parent instanceof BinaryTree || isTarget(use);
  }
}
