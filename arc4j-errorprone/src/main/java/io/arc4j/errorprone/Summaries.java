package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.util.ASTHelpers;
import com.google.errorprone.util.Reachability;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.EnhancedForLoopTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Contract.Passing;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.Modifier;
import org.jspecify.annotations.Nullable;

/** What the declarations in one file show of its methods and its fields. */
final class Summaries {
  private static final Pattern UNBOUNDED =
      Pattern.compile("java.util.(.*(ConcurrentLinked|Priority|Transfer).*|ArrayDeque|LinkedList)");

  // Out of sight, any other method that returns its own class is taken to return `this`.
  private static final Pattern NEW_OWNER =
      Pattern.compile("(retain|copy|duplicate|share|slice|clone|move|open|new|create).*");

  // A framework may close a field that has any other, as JUnit does one that is marked AutoClose.
  private static final Pattern INERT_ANNOTATION =
      Pattern.compile(
          "SuppressWarnings|GuardedBy|Deprecated|VisibleForTesting|.*(Nullable|NonNull|Nonnull|NotNull)|LazyInit");

  final Mentions inFile;

  private final Map<Symbol, TreePath> declarations = new HashMap<>();
  private final Map<Symbol, Mentions> inMethods = new HashMap<>();
  private final Map<Symbol, Boolean> changingFields = new HashMap<>();
  private final Contract contract;

  Summaries(CompilationUnitTree unit, Contract contract) {
    this.contract = contract;
    this.inFile = new Mentions(new TreePath(unit), contract);
    Mentions.forEach(
        new TreePath(unit),
        path -> {
          if (path.getLeaf() instanceof VariableTree
              || (path.getLeaf() instanceof MethodTree method && method.getBody() != null)) {
            declarations.put(getSymbol(path.getLeaf()), path);
          }
        });
  }

  // Methods

  boolean alwaysThrows(MethodSymbol method) {
    TreePath path = declarations.get(method);
    return path != null
        && !ASTHelpers.methodCanBeOverridden(method)
        && returnsIn(path).isEmpty()
        && !Reachability.canCompleteNormally(((MethodTree) path.getLeaf()).getBody());
  }

  /** Whether it is a helper that has a throw statement. */
  boolean validates(MethodSymbol method) {
    TreePath path = declarations.get(method);
    return path != null
        && (method.isStatic() || method.isPrivate())
        && !find(ThrowTree.class, path).isEmpty();
  }

  /** Whether it returns only {@code this} or a field, and so gives its caller nothing new. */
  boolean returnsWhatItHas(MethodSymbol method) {
    TreePath path = declarations.get(method);
    if (path == null) {
      return !method.isStatic()
          && !method.isConstructor()
          && method.getReturnType().tsym.equals(method.owner)
          && !NEW_OWNER.matcher(method.name).matches();
    }
    return !changesFields(method)
        && !returnsIn(path).isEmpty()
        && returnsIn(path).stream()
            .allMatch(
                it -> getSymbol(it.getExpression()) instanceof VarSymbol v && !Contract.isLocal(v));
  }

  /** Whether the method's body is sure to do no more than use an argument. */
  boolean onlyUses(MethodSymbol method, int argument) {
    Mentions body = mentionsIn(method);
    return body != null
        && argument < method.getParameters().size()
        && !method.isVarArgs()
        && !isRecordConstructor(method)
        && (method.isConstructor() || !ASTHelpers.methodCanBeOverridden(method))
        && !body.givesUp(method.getParameters().get(argument))
        && body.of(method.getParameters().get(argument)).stream().noneMatch(Summaries::isCaptured);
  }

  /** Whether a constructor is sure to put an argument in a field, just as it is. */
  boolean keeps(MethodSymbol constructor, int argument) {
    Mentions body = mentionsIn(constructor);
    if (body == null
        || !constructor.isConstructor()
        || argument >= constructor.getParameters().size()) {
      return false;
    }
    VarSymbol parameter = constructor.getParameters().get(argument);
    boolean isStoredUnseen =
        isRecordConstructor(constructor)
            && body.variables().stream().noneMatch(it -> it.getKind().isField() && body.assigns(it))
            && !body.mayGiveUp(parameter);
    return !body.assigns(parameter)
        && (isStoredUnseen
            || body.of(parameter).stream()
                .anyMatch(use ->
                    use.getParentPath().getLeaf() instanceof AssignmentTree assignment
                        && !Contract.isLocal(getSymbol(assignment.getVariable()))));
  }

  /** Whether a method of a user's owner needs what the owner holds. */
  boolean needsOwnerOpen(MethodSymbol method) {
    Mentions body = mentionsIn(method);
    if (body == null) {
      return contract.isCloseable(method.getReturnType());
    }
    return body.variables().stream()
        .filter(it -> it.getKind().isField() && contract.isOwner(it.type))
        .flatMap(field -> body.of(field).stream().map(Mentions::calledOn))
        .anyMatch(it -> it == null || !contract.table.has(it, Effect.WORKS_WHEN_CLOSED));
  }

  /** Whether a call on {@code this} may close, replace or hand on the owner in a field. */
  boolean mayChangeFields(MethodSymbol method) {
    return declarations.containsKey(method)
        ? changesFields(method)
        : method.getModifiers().contains(Modifier.ABSTRACT);
  }

  boolean changesFields(MethodSymbol method) {
    TreePath path = declarations.get(method);
    if (path != null && changingFields.putIfAbsent(method, false) == null) {
      changingFields.put(method, changesFields(path));
    }
    return changingFields.getOrDefault(method, false);
  }

  boolean changesFields(TreePath code) {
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
            .filter(it -> it.getKind().isField() && contract.isOwner(it.type))
            .flatMap(field -> mentions.of(field).stream())
            .anyMatch(use ->
                Mentions.isTarget(use)
                    || !(Mentions.isHarmless(use, contract)
                        || use.getParentPath().getLeaf() instanceof ReturnTree))
        || called.stream().anyMatch(this::changesFields);
  }

  static boolean isRecordConstructor(MethodSymbol method) {
    return method.isConstructor() && method.owner.getKind() == ElementKind.RECORD;
  }

  // Fields

  /** Whether an object must close what is in this field of its own. */
  boolean isOwned(VarSymbol field) {
    if (field.isStatic() || !contract.isOwner(field.type) || isManagedElsewhere(field)) {
      return false;
    }
    return field.owner.getKind() == ElementKind.RECORD
        ? contract.isCloseable(field.owner.type)
        : inFile.closes(field) || valuesOf(field).stream().anyMatch(this::isOwnedValue);
  }

  static boolean isManagedElsewhere(VarSymbol field) {
    return field.getAnnotationMirrors().stream()
        .anyMatch(it -> !INERT_ANNOTATION.matcher(it.type.tsym.getSimpleName()).matches());
  }

  /** Returns all that the file assigns to a variable. */
  List<ExpressionTree> valuesOf(@Nullable Symbol variable) {
    List<ExpressionTree> values = new ArrayList<>();
    ExpressionTree initializer = initializerOf(variable);
    if (initializer != null) {
      values.add(initializer);
    }
    for (TreePath use : inFile.of(variable)) {
      if (Mentions.isTarget(use) && use.getParentPath().getLeaf() instanceof AssignmentTree it) {
        values.add(stripParentheses(it.getExpression()));
      }
    }
    return values;
  }

  @Nullable ExpressionTree initializerOf(@Nullable Symbol variable) {
    TreePath path = declarations.get(variable);
    return path != null && path.getLeaf() instanceof VariableTree it && it.getInitializer() != null
        ? stripParentheses(it.getInitializer())
        : null;
  }

  /** Whether every object has an owner in the field from the start. */
  boolean isFilledAtBirth(VarSymbol field) {
    ExpressionTree initializer = initializerOf(field);
    return field.owner.getKind() == ElementKind.RECORD
        || (initializer != null && initializer.getKind() != Tree.Kind.NULL_LITERAL)
        || inFile.of(field).stream()
            .filter(Mentions::isTarget)
            .map(use -> ASTHelpers.findEnclosingNode(use, MethodTree.class))
            .anyMatch(method -> method != null && getSymbol(method).isConstructor());
  }

  boolean isOwnedValue(ExpressionTree value) {
    Symbol symbol = getSymbol(value);
    if (value instanceof ConditionalExpressionTree choice) {
      return isOwnedValue(choice.getTrueExpression()) || isOwnedValue(choice.getFalseExpression());
    } else if (symbol instanceof MethodSymbol method) {
      return !(value instanceof MemberReferenceTree)
          && contract.givesOwner(method)
          && !returnsWhatItHas(method);
    } else if (symbol != null && symbol.owner instanceof MethodSymbol method) {
      int index = method.getParameters().indexOf(symbol);
      ExpressionTree initializer = initializerOf(symbol);
      return index >= 0
          ? contract.passing(method, index) == Passing.CONSUMES
          : initializer != null && isOwnedValue(initializer);
    }
    return false;
  }

  // Containers

  /** Whether every offer to it succeeds. */
  boolean isUnbounded(ExpressionTree queue) {
    List<ExpressionTree> values = valuesOf(getSymbol(queue));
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
  boolean isDeadEnd(@Nullable Symbol container) {
    List<ExpressionTree> values = valuesOf(container);
    return container instanceof VarSymbol variable
        && (Contract.isLocal(variable) || (!variable.isStatic() && !isManagedElsewhere(variable)))
        && !variable.getModifiers().contains(Modifier.PUBLIC)
        && !values.isEmpty()
        && values.stream().allMatch(NewClassTree.class::isInstance)
        && inFile.of(variable).stream().allMatch(this::getsNothingOut);
  }

  /** Whether a use of a container leaves its elements where they are. */
  boolean getsNothingOut(TreePath use) {
    MethodSymbol method = Mentions.calledOn(use);
    if (method == null) {
      return Mentions.isTarget(use)
          || (use.getParentPath().getLeaf() instanceof EnhancedForLoopTree loop
              && contract.isOwner(getType(loop.getVariable()))
              && !inFile.givesUp(getSymbol(loop.getVariable())));
    }
    TreePath call = use.getParentPath().getParentPath();
    return method.getParameters().stream()
            .noneMatch(it -> it.type.toString().contains(".function."))
        && call.getLeaf() instanceof MethodInvocationTree
        && (method.getReturnType().isPrimitiveOrVoid()
            ? !method.name.contentEquals("drainTo")
            : contract.isOwner(getType(call.getLeaf())) && Mentions.isHarmless(call, contract));
  }

  private @Nullable Mentions mentionsIn(MethodSymbol method) {
    TreePath path = declarations.get(method);
    return path == null
        ? null
        : inMethods.computeIfAbsent(method, it -> new Mentions(path, contract));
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
    return find(ReturnTree.class, method);
  }

  private static <T> List<T> find(Class<T> kind, TreePath code) {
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
