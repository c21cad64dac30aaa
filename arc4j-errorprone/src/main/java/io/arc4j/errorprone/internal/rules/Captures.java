package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;

import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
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
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;

/** What a lambda, a method reference or a local class takes from the body around it. */
final class Captures {
  private final Rules rules;
  private final OwnedFields fields;
  private final Body body;
  private final Contract contract;

  Captures(Rules rules, OwnedFields fields) {
    this.rules = rules;
    this.fields = fields;
    this.body = rules.body;
    this.contract = rules.contract;
  }

  /**
   * Returns a value that stands for the function. It is borrowed from all that the function uses.
   */
  Value capture(PathState known, Tree function) {
    if (function instanceof MemberReferenceTree reference) {
      // A receiver that is not a variable was evaluated just now, and the function alone has it.
      for (Object key : List.copyOf(known.values.keySet())) {
        if (key instanceof PathState.Operand it && it.position() == getStartPosition(reference)) {
          rules.handOn(known, known.read(key));
        }
      }
    }
    Mentions inside = body.mentionsIn(function);
    Set<Tracked> needed = new HashSet<>();
    boolean needsHandle = false;
    boolean isConfined = false;
    for (Symbol variable : inside.variables()) {
      if (!(known.read(variable) instanceof Tracked tracked)) {
        continue;
      }
      Status status = known.status(tracked);
      if (status.is(Flag.CONTENTS)) {
        rules.handOn(known, tracked);
        continue;
      }
      boolean isOwner = contract.isOwner(variable.type) || status.role() == Role.OWNED;
      isConfined |= status.is(Flag.CONFINED);
      if (!isDoneWithAtOnce(function) || inside.calls(variable, contract::lends)) {
        rules.outlive(known, tracked);
      }
      if (!isOwner) {
        needed.addAll(status.lenders());
        needsHandle |= status.is(Flag.NEEDS_HANDLE);
      } else if (Contract.isLocal(variable)
          && !Contract.isScope(variable.type)
          && !Contract.nameOf(variable.type).equals("io.arc4j.OwningQueue")
          && needsOpen(inside, variable)) {
        needed.add(tracked);
        needsHandle = true;
      }
      if (isOwner && variable.getKind() == ElementKind.RESOURCE_VARIABLE) {
        inside.of(variable).stream()
            .filter(use -> isStoredInAnOlderContainer(use, variable))
            .forEach(use -> rules.keep(known, tracked, use.getLeaf(), "stored"));
      }
      if (status.role() == Role.OWNED && isClosedOnlyByADroppableTask(function, variable)) {
        rules.report(known, Mistake.LOST_WITH_TASK, function, "`" + variable.name + "`");
      }
      if (inside.mayGiveUp(variable)) {
        rules.handOn(known, tracked);
      }
    }
    if (fields.holdAny(known)
        && rules.summaries.methods.changesFields(requireNonNull(body.pathTo(function)))) {
      fields.forget(known);
    }
    return needed.isEmpty() && !isConfined
        ? Plain.UNKNOWN
        : known.create(
            function,
            Status.of(Role.EITHER)
                .lentBy(needed)
                .with(Flag.NEEDS_HANDLE, needsHandle)
                .with(Flag.CONFINED, isConfined));
  }

  /** Whether this body is a lambda's that gives a result. */
  boolean returnsValue() {
    return rules.contract.returnsValue(
        requireNonNull(getType(body.path.getParentPath().getLeaf())));
  }

  /**
   * Whether this body is a lambda's, and a resource that it returns was lent to it only till then.
   */
  boolean endsLoan(PathState known, Value result) {
    TreePath lambda = body.path.getParentPath();
    if (!(lambda.getLeaf() instanceof LambdaExpressionTree function)
        || !(lambda.getParentPath().getLeaf() instanceof MethodInvocationTree call)
        || !contract.table.has(getSymbol(call), Trait.ENDS_LOAN)
        || !(result instanceof Tracked tracked)) {
      return false;
    }
    return Stream.concat(Stream.of(tracked), known.status(tracked).lenders().stream())
        .anyMatch(it ->
            function.getParameters().contains(it.origin())
                && (contract.isCloseable(getType(it.origin()))
                    || isMarkedBorrowed(tracked.origin())
                    || Contract.isSegment(getType(it.origin())))
                && !Contract.isLibrary(getSymbol(call), "update"));
  }

  /** Tells whether the library runs a function before the call returns, and gives no result. */
  private boolean isDoneWithAtOnce(Tree function) {
    return requireNonNull(body.pathTo(function)).getParentPath().getLeaf()
            instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Trait.ENDS_LOAN)
        && getSymbol(call).getReturnType().isPrimitiveOrVoid();
  }

  private boolean isMarkedBorrowed(Tree origin) {
    return origin instanceof MethodInvocationTree call && contract.lends(getSymbol(call));
  }

  private boolean isClosedOnlyByADroppableTask(Tree function, Symbol variable) {
    return requireNonNull(body.pathTo(function)).getParentPath().getLeaf()
            instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Trait.MAY_DROP_TASK)
        && variable.getKind() != ElementKind.RESOURCE_VARIABLE
        && body.mentionsIn(function).closes(variable)
        && body.mentions.of(variable).stream()
            .allMatch(use ->
                body.contains(function, use.getLeaf()) || Mentions.isHarmless(use, contract));
  }

  private boolean isStoredInAnOlderContainer(TreePath use, Symbol resource) {
    return use.getParentPath().getLeaf() instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Trait.STORES)
        && call.getMethodSelect() instanceof MemberSelectTree select
        && getSymbol(select.getExpression()) instanceof VarSymbol container
        && !body.isDeclaredFrom(container, resource);
  }

  /**
   * A function that closes an owner has taken it over. One that asks whether it is open may be
   * late. So may one that uses a scope or a queue, whose close is what stops it.
   */
  private boolean needsOpen(Mentions inside, Symbol variable) {
    return !inside.givesUp(variable)
        && !inside.calls(variable, method -> contract.table.has(method, Trait.WORKS_WHEN_CLOSED));
  }
}
