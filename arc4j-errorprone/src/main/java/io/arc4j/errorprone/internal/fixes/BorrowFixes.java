package io.arc4j.errorprone.internal.fixes;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import io.arc4j.errorprone.internal.rules.Mistake;
import java.util.List;
import java.util.Optional;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/** Adds a missing {@code retain()}, {@code move()}, {@code @Consumed} or {@code @Borrowed}. */
final class BorrowFixes {
  private final Summaries file;
  private final Contract contract;
  private final Source source;

  BorrowFixes(Summaries file, Source source) {
    this.file = file;
    this.contract = file.contract;
    this.source = source;
  }

  /** Mends a borrowed owner that is stored or returned. */
  Optional<Patch> keep(TreePath value) {
    Tree parent = value.getParentPath().getLeaf();
    Symbol variable = getSymbol(value.getLeaf());
    if (!(variable instanceof VarSymbol)) {
      Type type = getType(value.getLeaf());
      return parent instanceof ReturnTree && contract.isOwner(type) && !Contract.canRetain(type)
          ? markBorrowed(value)
          : Optional.empty();
    } else if (parent instanceof AssignmentTree it
        && getSymbol(it.getVariable()) instanceof VarSymbol field
        && !file.inFile.givesUp(field)) {
      return Optional.empty(); // Nothing would close the new owner.
    } else if (Contract.canRetain(variable.type)) {
      return retain(value);
    }
    return variable.getKind().isField() ? markBorrowed(value) : markConsumed(variable);
  }

  /** Mends a borrowed owner that is closed, moved or consumed. */
  Optional<Patch> giveUp(TreePath value) {
    Symbol variable = getSymbol(value.getLeaf());
    ExpressionTree original = file.initializerOf(variable);
    TreePath declaration = file.declarationOf(variable);
    if (declaration != null && original instanceof IdentifierTree) {
      return retain(new TreePath(declaration, original));
    } else if (Mentions.passingOf(value, contract) == Passing.CONSUMES
        && Contract.canRetain(getType(value.getLeaf()))) {
      return retain(value);
    }
    return markConsumed(variable);
  }

  Optional<Patch> retain(TreePath value) {
    return Contract.canRetain(getType(value.getLeaf()))
        ? append(value, "retain()")
        : Optional.empty();
  }

  /** Mends the return of a try's resource. */
  Optional<Patch> letOut(TreePath value) {
    Type type = getType(value.getLeaf());
    return Contract.isMovable(type) ? append(value, Mistake.wayOut(type)) : Optional.empty();
  }

  /**
   * Mends a use after a consuming call, if something will close the handle that then stays open.
   */
  Optional<Patch> retainAt(Tree consumer, TreePath lateUse) {
    Symbol variable = getSymbol(lateUse.getLeaf());
    List<TreePath> uses = file.inFile.of(variable);
    boolean isClosed =
        variable != null
            && (variable.getKind() == ElementKind.RESOURCE_VARIABLE
                || file.inFile.calls(variable, Contract::isClose)
                || uses.stream().anyMatch(use -> use.getParentPath().getLeaf() instanceof TryTree));
    return uses.stream()
        .filter(use ->
            isClosed
                && use.getParentPath().getLeaf().equals(consumer)
                && getSymbol(consumer) instanceof MethodSymbol method
                && !contract.table.has(method, Trait.CLOSES_ARGUMENTS))
        .findFirst()
        .flatMap(this::retain);
  }

  /** Marks the method that returns a borrowed value. */
  Optional<Patch> markBorrowed(TreePath value) {
    MethodTree method = ASTHelpers.findEnclosingNode(value, MethodTree.class);
    return method == null || contract.overrides(getSymbol(method))
        ? Optional.empty()
        : Optional.of(annotate(method.getReturnType(), "Borrowed", value));
  }

  private Optional<Patch> markConsumed(@Nullable Symbol parameter) {
    TreePath declaration = file.declarationOf(parameter);
    if (declaration != null
        && declaration.getParentPath().getLeaf() instanceof MethodTree method
        && !contract.overrides(getSymbol(method))
        && !isLentBySomeCaller(
            getSymbol(method), method.getParameters().indexOf(declaration.getLeaf()))) {
      return Optional.of(annotate(declaration.getLeaf(), "Consumed", declaration));
    }
    return Optional.empty();
  }

  /** If a caller closes what it passes, the mistake is the callee's close and not its signature. */
  private boolean isLentBySomeCaller(MethodSymbol method, int index) {
    return file.inFile.variables().stream()
        .filter(it -> it.getKind() == ElementKind.RESOURCE_VARIABLE || file.inFile.closes(it))
        .flatMap(it -> file.inFile.of(it).stream())
        .anyMatch(use ->
            method.equals(getSymbol(use.getParentPath().getLeaf()))
                && Mentions.argumentIndex(use) == index);
  }

  private Optional<Patch> append(TreePath value, String call) {
    Tree tree = value.getLeaf();
    boolean isVariable =
        getSymbol(tree) instanceof VarSymbol
            && (tree instanceof IdentifierTree || tree instanceof MemberSelectTree);
    return isVariable && !Nulls.mayBeNull(value, file)
        ? Optional.of(new Patch().insert(source.end(tree), "." + call))
        : Optional.empty();
  }

  private Patch annotate(Tree before, String annotation, TreePath place) {
    var patch = new Patch();
    return patch.insert(
        getStartPosition(before), "@" + source.nameOf(annotation, place, patch) + " ");
  }
}
