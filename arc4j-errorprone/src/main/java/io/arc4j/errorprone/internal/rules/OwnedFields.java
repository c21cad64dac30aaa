package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Flag;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.Modifier;
import org.jspecify.annotations.Nullable;

/** Follows the owners in the fields of {@code this} through one method. */
final class OwnedFields {

  private final Map<VarSymbol, VariableTree> owned = new LinkedHashMap<>();
  private final Rules rules;
  private final Body body;
  private final Summaries summaries;

  OwnedFields(Rules rules) {
    this.rules = rules;
    this.body = rules.body;
    this.summaries = rules.summaries;
    if (body.method != null && !getSymbol(body.method).isStatic()) {
      for (Tree member :
          requireNonNull(ASTHelpers.findEnclosingNode(body.path, ClassTree.class)).getMembers()) {
        if (member instanceof VariableTree field && summaries.variables.isOwned(getSymbol(field))) {
          owned.put(getSymbol(field), field);
        }
      }
    }
  }

  boolean owns(@Nullable Symbol field) {
    return field instanceof VarSymbol variable && owned.containsKey(variable);
  }

  void enter(PathState known) {
    owned.forEach((field, tree) -> {
      if (body.isConstructor()) {
        ExpressionTree initializer = tree.getInitializer();
        if (initializer != null && summaries.variables.isOwnedValue(initializer)) {
          known.put(field, known.create(initializer, statusOf(field, Role.FIELD)));
        }
      } else if (body.isClose() || !body.mentions.of(field).isEmpty()) {
        Role role = isFilled(field) ? Role.FIELD : Role.EITHER;
        known.put(field, known.create(tree, statusOf(field, role)));
      }
    });
  }

  /** For code that may do anything to the fields. */
  void forget(PathState known) {
    for (VarSymbol field : owned.keySet()) {
      rules.handOn(known, known.read(field));
      known.put(field, Plain.UNKNOWN);
    }
  }

  boolean holdAny(PathState known) {
    return owned.keySet().stream()
        .anyMatch(field -> known.status(known.read(field)).mustBeClosed());
  }

  /** Checks a value that a method is returning for its caller to own. */
  void checkResult(PathState known, Value result, Tree where) {
    MethodSymbol method = getSymbol(requireNonNull(body.method));
    if (rules.contract.givesOwner(method)
        && (staysInAField(known, result) || staysInAContainer(where))) {
      rules.report(
          known,
          Mistake.BORROWED_KEPT,
          where,
          rules.quote(where),
          "returned for the caller to close",
          Contract.canRetain(method.getReturnType())
              ? "Return a handle from its retain(), or mark the method @Borrowed"
              : "Mark the method @Borrowed");
    }
  }

  void exit(PathState known) {
    String how = rules.findings.describe(known, body.path.getLeaf());
    owned.forEach((field, tree) -> {
      if (known.read(field) instanceof Tracked tracked && known.status(tracked).mustBeClosed()) {
        if (body.isConstructor() && known.thrown != null) {
          rules.report(
              known,
              Mistake.FIELD_LOST_AT_BIRTH,
              tracked.origin(),
              rules.quote(tracked.origin()),
              how);
        } else if (body.isClose() && !isExcused(known, field)) {
          rules.reportCausedBy(
              tree,
              known,
              Mistake.FIELD_LEFT_OPEN,
              requireNonNull(body.method),
              rules.quote(tree),
              how);
        }
      }
    });
    forget(known);
  }

  private boolean staysInAField(PathState known, Value result) {
    return result instanceof Tracked
        && owned.keySet().stream()
            .anyMatch(field -> result.equals(known.read(field)) && summaries.inFile.closes(field))
        && body.mentions.variables().stream()
            .noneMatch(it -> it.getKind().isField() && body.mentions.assigns(it));
  }

  /** Tells whether a result is an element of a field, which the method does nothing else with. */
  private boolean staysInAContainer(Tree result) {
    return result instanceof MethodInvocationTree call
        && rules.contract.table.has(getSymbol(call), Trait.SHOWS_ELEMENT)
        && getSymbol(ASTHelpers.getReceiver(call)) instanceof VarSymbol field
        && field.getKind().isField()
        && body.mentions.of(field).size() == 1;
  }

  private Status statusOf(VarSymbol field, Role role) {
    return Status.of(role).with(Flag.CONTENTS, rules.contract.isContainer(field.type));
  }

  /**
   * Tells whether a field must be taken to hold an owner when the method starts. It need not if
   * this is what first fills it: a method that neither looks at it nor empties it, and that makes
   * its own value.
   */
  private boolean isFilled(VarSymbol field) {
    if (body.isClose()) {
      return true;
    } else if (isPreparedByItsCallers(field) || testsStateThatCloseSets()) {
      return false;
    }
    List<TreePath> uses = body.mentions.of(field);
    return summaries.variables.isFilledAtBirth(field)
        || !Mentions.isTarget(uses.get(0))
        || uses.stream()
            .anyMatch(use ->
                Mentions.isTarget(use)
                    && use.getParentPath().getLeaf() instanceof AssignmentTree it
                    && isNullOrGiven(it.getExpression()));
  }

  private boolean isNullOrGiven(ExpressionTree value) {
    return value.getKind() == Tree.Kind.NULL_LITERAL
        || body.mentionsIn(value).variables().stream().anyMatch(this::comesFromAParameter);
  }

  private boolean comesFromAParameter(Symbol variable) {
    ExpressionTree initializer = summaries.initializerOf(variable);
    return variable.getKind() == ElementKind.PARAMETER
        ? rules.contract.isOwnerOrContainer(variable.type)
        : Contract.isLocal(variable)
            && initializer != null
            && !body.mentionsIn(initializer).variables().contains(variable)
            && isNullOrGiven(initializer);
  }

  /**
   * A private method may rely on each caller to be a constructor, or to have dealt with the old
   * owner.
   */
  private boolean isPreparedByItsCallers(VarSymbol field) {
    MethodSymbol method = getSymbol(requireNonNull(body.method));
    List<MethodSymbol> callers = summaries.callersOf(method);
    return method.isPrivate()
        && !callers.isEmpty()
        && callers.stream()
            .allMatch(caller ->
                caller.isConstructor()
                    || requireNonNull(summaries.mentionsIn(caller)).givesUp(field));
  }

  /** Such a method may be one that opens the object again. */
  private boolean testsStateThatCloseSets() {
    return Mentions.find(IfTree.class, body.path).stream()
        .flatMap(test -> body.mentionsIn(test.getCondition()).variables().stream())
        .anyMatch(flag ->
            flag.getKind().isField()
                && Body.isBoolean(flag.type)
                && body.mentions.assigns(flag)
                && summaries.settersOf(flag).stream().anyMatch(Contract::isClose));
  }

  private boolean isExcused(PathState known, VarSymbol field) {
    if (rules.contract.isContainer(field.type)) {
      return known.thrown != null
          || summaries.inFile.of(field).stream().allMatch(summaries.variables::leavesContents)
          || (known.branch != null && isGuard(known.branch, field));
    } else if (field.owner.getKind() != ElementKind.RECORD && !summaries.inFile.givesUp(field)) {
      return true; // The field itself is reported.
    } else if (known.thrown != null) {
      return !rules.findings.isStrict
          && (known.jump instanceof TryTree
              || (known.jump instanceof MethodInvocationTree call
                  && Contract.isClose(getSymbol(call))));
    } else if (summaries.inFile.givesUp(field) && !summaries.inFile.closes(field)) {
      return true; // It is handed on elsewhere.
    }
    return known.branch != null && isGuard(known.branch, field);
  }

  /**
   * Tells whether a condition may say that an earlier call has closed a field, or that none may.
   */
  private boolean isGuard(Tree condition, VarSymbol field) {
    return (condition instanceof MethodInvocationTree call && mayReadOwnState(call))
        || body.mentionsIn(condition).variables().stream()
            .anyMatch(it -> Contract.isLocal(it) || saysWhoCloses(it, field));
  }

  private boolean mayReadOwnState(MethodInvocationTree call) {
    Mentions inside = summaries.mentionsIn(getSymbol(call));
    return (call.getMethodSelect() instanceof IdentifierTree
            || owns(getSymbol(ASTHelpers.getReceiver(call))))
        && (inside == null
            || inside.variables().stream().anyMatch(it -> owns(it) || body.mentions.assigns(it)));
  }

  /**
   * Tells whether a flag is one that this close sets, that the object is told when it is made, or
   * that is set where the field is given up.
   */
  private boolean saysWhoCloses(Symbol flag, VarSymbol field) {
    return body.mentions.assigns(flag)
        || body.mentions.calls(flag, method -> rules.contract.table.has(method, Trait.UPDATES))
        || (flag.getKind().isField()
            && flag.owner.getKind() == ElementKind.RECORD
            && Body.isBoolean(flag.type))
        || summaries.settersOf(flag).stream()
            .anyMatch(setter -> {
              Mentions inside = requireNonNull(summaries.mentionsIn(setter));
              return setter.isConstructor()
                  ? flag.getModifiers().contains(Modifier.FINAL)
                  : inside.givesUp(field) || inside.assigns(field);
            });
  }
}
