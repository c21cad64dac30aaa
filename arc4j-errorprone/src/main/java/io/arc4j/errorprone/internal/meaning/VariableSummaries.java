package io.arc4j.errorprone.internal.meaning;

import static com.google.common.collect.Iterables.getLast;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.EnhancedForLoopTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.Modifier;
import org.jspecify.annotations.Nullable;

/** What one file shows of its fields and containers: which own what is put in them. */
public final class VariableSummaries {
  private static final Pattern UNBOUNDED =
      Pattern.compile("java.util.(.*(ConcurrentLinked|Priority|Transfer).*|ArrayDeque|LinkedList)");

  private final Summaries file;
  private final Contract contract;

  VariableSummaries(Summaries file, Contract contract) {
    this.file = file;
    this.contract = contract;
  }

  /** Whether an object must close what is in this field of its own. */
  public boolean isOwned(VarSymbol field) {
    if (field.isStatic() || isManagedElsewhere(field)) {
      return false;
    } else if (!contract.isOwner(field.type)) {
      return contract.isContainer(field.type)
          && !contract.isFuture(field.type)
          && ownsContents(field);
    }
    return field.owner.getKind() == ElementKind.RECORD
        ? contract.isCloseable(field.owner.type)
        : file.inFile.closes(field) || file.valuesOf(field).stream().anyMatch(this::isOwnedValue);
  }

  /**
   * Tells whether a field just refers to a service of some type, as one that is given a pool or a
   * cache does. Such a thing cannot be retained, and the file never closes it.
   */
  public boolean onlyRefers(Symbol field, @Nullable Type service) {
    return contract.isOwner(service)
        && !Contract.isMovable(service)
        && !Contract.nameOf(service).equals("io.arc4j.offheap.View")
        && (contract.isContainer(field.type)
            ? file.inFile.of(field).stream().allMatch(this::leavesContents)
            : !file.inFile.closes(field));
  }

  public static boolean isManagedElsewhere(VarSymbol field) {
    return Contract.isBorrowed(field)
        || Contract.isMarked(field, "org.junit.jupiter.api.AutoClose");
  }

  /** Whether every object has an owner in the field from the start. */
  public boolean isFilledAtBirth(VarSymbol field) {
    ExpressionTree initializer = file.initializerOf(field);
    return field.owner.getKind() == ElementKind.RECORD
        || (initializer != null && initializer.getKind() != Tree.Kind.NULL_LITERAL)
        || file.inFile.of(field).stream()
            .filter(Mentions::isTarget)
            .map(use -> ASTHelpers.findEnclosingNode(use, MethodTree.class))
            .anyMatch(method -> method != null && getSymbol(method).isConstructor());
  }

  public boolean isOwnedValue(ExpressionTree value) {
    Symbol symbol = getSymbol(value);
    if (value instanceof ConditionalExpressionTree choice) {
      return isOwnedValue(choice.getTrueExpression()) || isOwnedValue(choice.getFalseExpression());
    } else if (symbol instanceof MethodSymbol method) {
      return !(value instanceof MemberReferenceTree)
          && contract.givesOwner(method)
          && !file.methods.returnsWhatItHas(method)
          && !file.methods.lendsUnmarked(method);
    } else if (symbol != null && symbol.owner instanceof MethodSymbol method) {
      int index = method.getParameters().indexOf(symbol);
      ExpressionTree initializer = file.initializerOf(symbol);
      return index >= 0
          ? Set.of(Passing.CONSUMES, Passing.KEEPS).contains(contract.passing(method, index))
          : initializer != null && isOwnedValue(initializer);
    }
    return false;
  }

  /** Tells whether the file puts owners in a container, or gives it owners that another made. */
  boolean ownsContents(VarSymbol container) {
    return file.valuesOf(container).stream().anyMatch(this::isOwnedValue)
        || addedTo(container).stream().anyMatch(this::isOwnedValue);
  }

  /** Returns the arguments of each call in the file that stores something in a container. */
  public List<ExpressionTree> addedTo(VarSymbol container) {
    List<ExpressionTree> added = new ArrayList<>();
    for (TreePath use : file.inFile.of(container)) {
      MethodSymbol method = Mentions.calledOn(use);
      if (method != null
          && contract.table.has(method, Trait.STORES)
          && use.getParentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call) {
        added.addAll(call.getArguments());
      }
    }
    return added;
  }

  /** Tells whether a use of a container is sure to close nothing in it, and to hand nothing on. */
  public boolean leavesContents(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    MethodSymbol method = Mentions.calledOn(use);
    if (parent instanceof EnhancedForLoopTree loop && loop.getExpression().equals(use.getLeaf())) {
      return onlyLooksAt(loop.getVariable());
    }
    if (method == null
        || !(use.getParentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call)) {
      return parent instanceof BinaryTree || Mentions.isTarget(use);
    }
    TreePath result = use.getParentPath().getParentPath();
    Predicate<Trait> has = trait -> contract.table.has(method, trait);
    if (has.test(Trait.VIEWS_CONTENTS)) {
      return leavesContents(result);
    } else if (has.test(Trait.PASSES_ELEMENTS)) {
      return onlyLooks(call.getArguments().get(0));
    } else if (has.test(Trait.SHOWS_ELEMENT) || has.test(Trait.DELIVERS)) {
      return isOnlyLookedAt(result);
    }
    return has.test(Trait.LEAVES_CONTENTS)
        || has.test(Trait.TRUE_IF_EMPTY)
        || has.test(Trait.FALSE_IF_EMPTY)
        || (has.test(Trait.STORES) && !has.test(Trait.REMOVES));
  }

  /** Whether every offer to it succeeds. */
  public boolean isUnbounded(ExpressionTree queue) {
    List<ExpressionTree> values = file.valuesOf(getSymbol(queue));
    return UNBOUNDED.matcher(Contract.nameOf(getType(queue))).matches()
        || (!values.isEmpty()
            && values.stream()
                .allMatch(value ->
                    value instanceof NewClassTree made
                        && (UNBOUNDED.matcher(Contract.nameOf(getType(made))).matches()
                            || (made.getArguments().isEmpty()
                                && Contract.nameOf(getType(made)).contains("Linked")))));
  }

  /** Whether the file makes a container, and never gets an element out of it to close. */
  public boolean isDeadEnd(@Nullable Symbol container) {
    List<ExpressionTree> values = file.valuesOf(container);
    return container instanceof VarSymbol variable
        && (Contract.isLocal(variable) || (!variable.isStatic() && !isManagedElsewhere(variable)))
        && !variable.getModifiers().contains(Modifier.PUBLIC)
        && !values.isEmpty()
        && values.stream().allMatch(NewClassTree.class::isInstance)
        && file.inFile.of(variable).stream().allMatch(this::getsNothingOut);
  }

  /** Whether a use of a container leaves its elements where they are. */
  boolean getsNothingOut(TreePath use) {
    MethodSymbol method = Mentions.calledOn(use);
    if (method == null) {
      return Mentions.isTarget(use)
          || (use.getParentPath().getLeaf() instanceof EnhancedForLoopTree loop
              && contract.isOwner(getType(loop.getVariable()))
              && !file.inFile.givesUp(getSymbol(loop.getVariable())));
    }
    TreePath call = use.getParentPath().getParentPath();
    return method.getParameters().stream()
            .noneMatch(it -> it.type.toString().contains(".function."))
        && call.getLeaf() instanceof MethodInvocationTree
        && (method.getReturnType().isPrimitiveOrVoid()
            ? !method.name.contentEquals("drainTo")
            : contract.isOwner(getType(call.getLeaf())) && Mentions.isHarmless(call, contract));
  }

  private boolean isOnlyLookedAt(TreePath element) {
    return element.getParentPath().getLeaf() instanceof VariableTree alias
        ? onlyLooksAt(alias)
        : Mentions.isHarmless(element, contract);
  }

  private boolean onlyLooksAt(VariableTree element) {
    VarSymbol variable = getSymbol(element);
    return contract.isOwner(variable.type)
        && variable.getKind() != ElementKind.RESOURCE_VARIABLE
        && !file.inFile.givesUp(variable);
  }

  private boolean onlyLooks(ExpressionTree function) {
    if (function instanceof LambdaExpressionTree lambda) {
      return !lambda.getParameters().isEmpty() && onlyLooksAt(getLast(lambda.getParameters()));
    }
    return function instanceof MemberReferenceTree reference
        && (getSymbol(reference).getParameters().isEmpty()
            ? Contract.isHandle(getSymbol(reference).owner.type)
                && !contract.endsReceiver(getSymbol(reference))
            : contract.passingAtCall(
                    getSymbol(reference), getSymbol(reference).getParameters().size() - 1)
                == Passing.BORROWS);
  }
}
