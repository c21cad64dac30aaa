package io.arc4j.errorprone.internal.meaning;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.util.ASTHelpers;
import com.google.errorprone.util.Reachability;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.Modifier;
import javax.lang.model.type.TypeKind;
import org.jspecify.annotations.Nullable;

/** What the bodies of one file's methods show, beyond their signatures. */
public final class MethodSummaries {
  private static final int MAX_ALIASES = 4;

  private final Map<Symbol, Boolean> changingFields = new HashMap<>();
  private final Map<Symbol, Boolean> lending = new HashMap<>();
  private final Summaries file;
  private final Contract contract;

  MethodSummaries(Summaries file, Contract contract) {
    this.file = file;
    this.contract = contract;
  }

  public boolean alwaysThrows(MethodSymbol method) {
    TreePath path = file.declarationOf(method);
    return path != null
        && !ASTHelpers.methodCanBeOverridden(method)
        && returnsIn(path).isEmpty()
        && !Reachability.canCompleteNormally(((MethodTree) path.getLeaf()).getBody());
  }

  /** Whether it is a helper that has a throw statement. */
  public boolean validates(MethodSymbol method) {
    TreePath path = file.declarationOf(method);
    return path != null
        && (method.isStatic() || method.isPrivate())
        && !Mentions.find(ThrowTree.class, path).isEmpty();
  }

  /** Whether it returns only {@code this} or a field, and so gives its caller nothing new. */
  public boolean returnsWhatItHas(MethodSymbol method) {
    TreePath path = file.declarationOf(method);
    if (path == null) {
      return mayReturnThis(method);
    }
    return !changesFields(method)
        && !returnsIn(path).isEmpty()
        && returnsIn(path).stream()
            .allMatch(
                it -> getSymbol(it.getExpression()) instanceof VarSymbol v && !Contract.isLocal(v));
  }

  /** Out of sight, a method that returns its own class may be a copy or a builder's step. */
  public boolean mayReturnThis(MethodSymbol method) {
    return !method.isStatic()
        && !method.isConstructor()
        && !Contract.isHandle(method.owner.type)
        && method.owner.equals(method.getReturnType().tsym)
        && (file.declarationOf(method) == null
            || returnsIn(requireNonNull(file.declarationOf(method))).stream()
                .anyMatch(it ->
                    it.getExpression() instanceof IdentifierTree name
                        && name.getName().contentEquals("this")));
  }

  /** Tells whether it is a private or final method that returns only what it has borrowed. */
  public boolean lendsUnmarked(MethodSymbol method) {
    TreePath path = file.declarationOf(method);
    if (path != null && contract.isInferred(method) && lending.putIfAbsent(method, false) == null) {
      List<ReturnTree> returns = returnsIn(path);
      lending.put(
          method,
          !returns.isEmpty()
              && returns.stream().allMatch(it -> isLent(it.getExpression(), method, 0)));
    }
    return lending.getOrDefault(method, false);
  }

  /** Tells whether it is a private or final getter of a field that the file closes. */
  public boolean lendsAField(MethodSymbol method) {
    return lendsUnmarked(method)
        && returnsIn(requireNonNull(file.declarationOf(method))).stream()
            .allMatch(it ->
                getSymbol(it.getExpression()) instanceof VarSymbol field
                    && field.getKind().isField()
                    && file.inFile.closes(field));
  }

  /** Whether the method's body is sure to do no more than use an argument. */
  public boolean onlyUses(MethodSymbol method, int argument) {
    Mentions body = file.mentionsIn(method);
    return body != null
        && argument < method.getParameters().size()
        && !method.isVarArgs()
        && !Contract.isRecordConstructor(method)
        && (method.isConstructor() || !ASTHelpers.methodCanBeOverridden(method))
        && !body.givesUp(method.getParameters().get(argument))
        && body.of(method.getParameters().get(argument)).stream()
            .noneMatch(MethodSummaries::isCaptured);
  }

  /** Whether a constructor is sure to put an argument in a field, just as it is. */
  public boolean keeps(MethodSymbol constructor, int argument) {
    Mentions body = file.mentionsIn(constructor);
    if (body == null
        || !constructor.isConstructor()
        || argument >= constructor.getParameters().size()) {
      return false;
    }
    VarSymbol parameter = constructor.getParameters().get(argument);
    boolean isStoredUnseen =
        Contract.isRecordConstructor(constructor)
            && body.variables().stream().noneMatch(it -> it.getKind().isField() && body.assigns(it))
            && !body.mayGiveUp(parameter);
    return !body.assigns(parameter)
        && (isStoredUnseen
            || body.of(parameter).stream()
                .anyMatch(use ->
                    use.getParentPath().getLeaf() instanceof AssignmentTree assignment
                        && !Contract.isLocal(getSymbol(assignment.getVariable()))));
  }

  /** Tells whether a constructor keeps an argument, and does more than refer to it. */
  public boolean takesOver(MethodSymbol constructor, int argument) {
    return keeps(constructor, argument)
        && file.inFile.of(constructor.getParameters().get(argument)).stream()
            .noneMatch(use ->
                use.getParentPath().getLeaf() instanceof AssignmentTree assignment
                    && getSymbol(assignment.getVariable()) instanceof VarSymbol field
                    && file.variables.onlyRefers(field, field.type));
  }

  /** Tells whether a method may be a test of whether its argument is null or closed. */
  public boolean mayTestForEmpty(MethodSymbol method, int argument) {
    Mentions body = file.mentionsIn(method);
    if (method.getReturnType().getKind() != TypeKind.BOOLEAN || Contract.isLibraryMethod(method)) {
      return false;
    } else if (body == null || method.isVarArgs()) {
      return method.isStatic() && method.getParameters().size() == 1;
    }
    return body.of(method.getParameters().get(argument)).stream()
        .anyMatch(use ->
            use.getParentPath().getLeaf() instanceof BinaryTree
                || use.getParentPath().getLeaf() instanceof MethodInvocationTree
                || Optional.ofNullable(Mentions.calledOn(use))
                    .filter(it -> Contract.isLibrary(it, "isOpen"))
                    .isPresent());
  }

  /**
   * Tells whether this file shows that a method with a generic parameter only borrows it. It does
   * if it passes that method a handle which it goes on to close.
   */
  public boolean isKnownToBorrow(MethodInvocationTree call) {
    return file.inFile.variables().stream()
        .filter(variable -> Contract.isLocal(variable) && Contract.isMovable(variable.type))
        .anyMatch(variable ->
            file.inFile.of(variable).stream()
                .anyMatch(use ->
                    use.getParentPath().getLeaf() instanceof MethodInvocationTree other
                        && !other.equals(call)
                        && isSameSink(call, other)
                        && isClosedAfter(use, variable)));
  }

  /** Whether a method of a user's owner needs what the owner holds. */
  public boolean needsOwnerOpen(MethodSymbol method) {
    Mentions body = file.mentionsIn(method);
    if (body == null) {
      return contract.isCloseable(method.getReturnType());
    }
    return body.variables().stream()
        .filter(it -> it.getKind().isField() && contract.isOwner(it.type))
        .flatMap(field -> body.of(field).stream().map(Mentions::calledOn))
        .anyMatch(it -> it == null || !contract.table.has(it, Trait.WORKS_WHEN_CLOSED));
  }

  /** Whether a call on {@code this} may close, replace or hand on the owner in a field. */
  public boolean mayChangeFields(MethodSymbol method) {
    return file.declarationOf(method) != null
        ? changesFields(method)
        : method.getModifiers().contains(Modifier.ABSTRACT);
  }

  public boolean changesFields(MethodSymbol method) {
    TreePath path = file.declarationOf(method);
    if (path != null && changingFields.putIfAbsent(method, false) == null) {
      changingFields.put(method, changesFields(path));
    }
    return changingFields.getOrDefault(method, false);
  }

  public boolean changesFields(TreePath code) {
    var mentions = new Mentions(code, contract);
    List<MethodSymbol> called = new ArrayList<>();
    Mentions.forEach(
        code,
        path -> {
          if (path.getLeaf() instanceof ExpressionTree name
              && getSymbol(name) instanceof MethodSymbol method
              && !method.isConstructor()) {
            called.add(method);
          }
        });
    return mentions.variables().stream()
            .filter(it -> it.getKind().isField() && contract.isOwnerOrContainer(it.type))
            .flatMap(field -> mentions.of(field).stream())
            .anyMatch(use ->
                Mentions.isTarget(use)
                    || !((contract.isContainer(getType(use.getLeaf()))
                            ? file.variables.leavesContents(use)
                            : Mentions.isHarmless(use, contract))
                        || use.getParentPath().getLeaf() instanceof ReturnTree))
        || called.stream().anyMatch(this::changesFields);
  }

  private boolean isLent(@Nullable ExpressionTree written, MethodSymbol in, int depth) {
    ExpressionTree value = written == null ? null : stripParentheses(written);
    Symbol symbol = getSymbol(value);
    if (value instanceof ConditionalExpressionTree choice) {
      return isLent(choice.getTrueExpression(), in, depth)
          && isLent(choice.getFalseExpression(), in, depth);
    } else if (symbol instanceof MethodSymbol called) {
      return !called.isConstructor()
          && !file.variables.isOwnedValue(requireNonNull(value))
          && Stream.of(Trait.REMOVES, Trait.DELIVERS, Trait.GIVES_OWNER, Trait.WRAPS)
              .noneMatch(it -> contract.table.has(called, it));
    } else if (symbol instanceof VarSymbol variable && variable.getKind().isField()) {
      return !requireNonNull(file.mentionsIn(in)).assigns(variable);
    } else if (symbol != null && symbol.getKind() == ElementKind.LOCAL_VARIABLE) {
      return depth < MAX_ALIASES
          && file.valuesOf(symbol).stream().allMatch(it -> isLent(it, in, depth + 1));
    }
    return value != null && value.getKind() == Tree.Kind.NULL_LITERAL;
  }

  /**
   * One of the JDK's interfaces stands for many things, so there the receiver must be the same too.
   */
  private static boolean isSameSink(MethodInvocationTree call, MethodInvocationTree other) {
    MethodSymbol method = getSymbol(call);
    Symbol receiver = getSymbol(ASTHelpers.getReceiver(call));
    return method.equals(getSymbol(other))
        && (!Contract.nameOf(method.owner.type).startsWith("java.")
            || (receiver != null && receiver.equals(getSymbol(ASTHelpers.getReceiver(other)))));
  }

  private boolean isClosedAfter(TreePath use, Symbol variable) {
    for (TreePath at = use;
        at.getParentPath() != null && !(at.getLeaf() instanceof MethodTree);
        at = at.getParentPath()) {
      if (at.getParentPath().getLeaf() instanceof TryTree guard
          && guard.getBlock().equals(at.getLeaf())) {
        BlockTree last = guard.getFinallyBlock();
        if (guard.getResources().stream().anyMatch(it -> variable.equals(getSymbol(it)))
            || (last != null
                && new Mentions(new TreePath(at.getParentPath(), last), contract)
                    .closes(variable))) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean isCaptured(TreePath use) {
    for (Tree tree : use) {
      if (tree instanceof LambdaExpressionTree || tree instanceof MemberReferenceTree) {
        return true;
      } else if (tree instanceof MethodTree method) {
        return !getSymbol(method).equals(requireNonNull(getSymbol(use.getLeaf())).owner);
      }
    }
    return false;
  }

  private static List<ReturnTree> returnsIn(TreePath method) {
    return Mentions.find(ReturnTree.class, method);
  }
}
