package io.arc4j.errorprone.internal.meaning;

import static com.google.errorprone.util.ASTHelpers.getSymbol;

import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/** Where each variable is named in a piece of code, and what is done with it there. */
public final class Mentions {
  private final Map<Symbol, List<TreePath>> uses = new LinkedHashMap<>();
  private final Contract contract;

  public Mentions(TreePath code, Contract contract) {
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

  public static void forEach(TreePath code, Consumer<TreePath> action) {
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

  public Set<Symbol> variables() {
    return uses.keySet();
  }

  public List<TreePath> of(@Nullable Symbol variable) {
    return uses.getOrDefault(variable, List.of());
  }

  /** Whether the code may close, hand on or alias a variable, and does not merely use it. */
  public boolean mayGiveUp(Symbol variable) {
    return of(variable).stream().anyMatch(use -> !isBorrowing(use, contract));
  }

  /** The same, knowing the calls that keep nothing. */
  public boolean givesUp(Symbol variable) {
    return of(variable).stream().anyMatch(use -> !isHarmless(use, contract));
  }

  public boolean assigns(Symbol variable) {
    return of(variable).stream().anyMatch(Mentions::isTarget);
  }

  /** Whether the code calls a method of the variable that the test accepts. */
  public boolean calls(@Nullable Symbol variable, Predicate<MethodSymbol> test) {
    return of(variable).stream()
        .map(Mentions::calledOn)
        .anyMatch(it -> it != null && test.test(it));
  }

  /**
   * Tells whether the code closes a variable or has it consumed, itself or through a local copy.
   */
  public boolean closes(Symbol variable) {
    return of(variable).stream()
        .flatMap(use -> Stream.concat(Stream.of(use), of(localAssignedFrom(use)).stream()))
        .anyMatch(use -> ends(use, contract));
  }

  private static @Nullable Symbol localAssignedFrom(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    Symbol target =
        parent instanceof AssignmentTree it && !isTarget(use)
            ? getSymbol(it.getVariable())
            : parent instanceof VariableTree ? getSymbol(parent) : null;
    return Contract.isLocal(target) ? target : null;
  }

  /** Tells whether a use closes, moves or consumes its value. */
  public static boolean ends(TreePath use, Contract contract) {
    MethodSymbol called = calledOn(use);
    return use.getParentPath().getLeaf() instanceof TryTree
        || (use.getParentPath().getLeaf() instanceof VariableTree alias
            && getSymbol(alias).getKind() == ElementKind.RESOURCE_VARIABLE)
        || (called != null && contract.endsReceiver(called))
        || passingOf(use, contract) == Passing.CONSUMES;
  }

  /** Returns what a call does with a use, or null if the use is no argument. */
  public static @Nullable Passing passingOf(TreePath use, Contract contract) {
    int index = argumentIndex(use);
    return index >= 0 && getSymbol(use.getParentPath().getLeaf()) instanceof MethodSymbol method
        ? contract.passingAtCall(method, index)
        : null;
  }

  /** Returns which argument of a call a use is, or -1 if it is none. */
  public static int argumentIndex(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    if (parent instanceof MethodInvocationTree call) {
      return call.getArguments().indexOf(use.getLeaf());
    }
    return parent instanceof NewClassTree made ? made.getArguments().indexOf(use.getLeaf()) : -1;
  }

  /** Returns the method that is called on an expression, if that is what it is there for. */
  public static @Nullable MethodSymbol calledOn(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    return (parent instanceof MemberSelectTree || parent instanceof MemberReferenceTree)
            && getSymbol(parent) instanceof MethodSymbol method
        ? method
        : null;
  }

  public static boolean isTarget(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    if (parent instanceof AssignmentTree assignment) {
      return assignment.getVariable().equals(use.getLeaf());
    } else if (parent instanceof CompoundAssignmentTree assignment) {
      return assignment.getVariable().equals(use.getLeaf());
    }
    return parent instanceof UnaryTree && parent.getKind().name().endsWith("CREMENT");
  }

  /** Whether an expression's value is only used, by what the signatures and the table say. */
  public static boolean isHarmless(TreePath use, Contract contract) {
    TreePath above = use.getParentPath();
    if (above.getLeaf() instanceof MethodInvocationTree call
        && call.getArguments().contains(use.getLeaf())) {
      if (contract.table.has(getSymbol(call), Trait.RETURNS_ARGUMENT)) {
        return isHarmless(above, contract);
      } else if (contract.table.has(getSymbol(call), Trait.LOOKS)) {
        return true;
      }
    }
    return above.getLeaf() instanceof ExpressionStatementTree
        || isBorrowing(use, contract)
        || isLentToCaller(use, contract);
  }

  private static boolean isLentToCaller(TreePath use, Contract contract) {
    return use.getParentPath().getLeaf() instanceof ReturnTree
        && getSymbol(use.getLeaf()) instanceof VarSymbol field
        && field.getKind().isField()
        && methodAround(use).filter(contract::lends).isPresent();
  }

  /** The same, by the signatures alone. */
  private static boolean isBorrowing(TreePath use, Contract contract) {
    Tree parent = use.getParentPath().getLeaf();
    MethodSymbol called = calledOn(use);
    if (parent instanceof ParenthesizedTree || parent instanceof TypeCastTree) {
      return isBorrowing(use.getParentPath(), contract);
    } else if (called != null) {
      return !contract.endsReceiver(called);
    }
    return passingOf(use, contract) == Passing.BORROWS
        || parent instanceof BinaryTree
        || isTarget(use);
  }

  public static Optional<MethodSymbol> methodAround(TreePath path) {
    return Optional.ofNullable(ASTHelpers.findEnclosingNode(path, MethodTree.class))
        .map(ASTHelpers::getSymbol);
  }

  public static <T> List<T> find(Class<T> kind, TreePath code) {
    List<T> found = new ArrayList<>();
    Mentions.forEach(
        code,
        path -> {
          if (kind.isInstance(path.getLeaf())) {
            found.add(kind.cast(path.getLeaf()));
          }
        });
    return found;
  }
}
