package io.arc4j.errorprone;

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
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;

/** What a lambda, a method reference or a local class takes from the body around it. */
final class Captures {
  private final Effects effects;
  private final OwnedFields fields;
  private final Body body;
  private final Contract contract;

  Captures(Effects effects, OwnedFields fields) {
    this.effects = effects;
    this.fields = fields;
    this.body = effects.body;
    this.contract = effects.contract;
  }

  /**
   * Returns a value that stands for the function. It is borrowed from all that the function uses.
   */
  Value capture(World world, Tree function) {
    if (function instanceof MemberReferenceTree reference) {
      // A receiver that is not a variable was evaluated just now, and the function alone has it.
      for (Object key : List.copyOf(world.values.keySet())) {
        if (key instanceof World.Operand it && it.position() == getStartPosition(reference)) {
          effects.handOn(world, world.read(key));
        }
      }
    }
    Mentions inside = body.mentionsIn(function);
    Set<Cell> needed = new HashSet<>();
    boolean needsHandle = false;
    boolean isConfined = false;
    for (Symbol variable : inside.variables()) {
      if (!(world.read(variable) instanceof Cell cell)) {
        continue;
      }
      Status status = world.status(cell);
      boolean isOwner = contract.isOwner(variable.type) || status.role() == Role.OWNED;
      isConfined |= status.is(Flag.CONFINED);
      effects.outlive(world, cell);
      if (!isOwner) {
        needed.addAll(status.lenders());
        needsHandle |= status.is(Flag.NEEDS_HANDLE);
      } else if (Contract.isLocal(variable)
          && !Contract.isScope(variable.type)
          && needsOpen(inside, variable)) {
        needed.add(cell);
        needsHandle = true;
      }
      if (isOwner && variable.getKind() == ElementKind.RESOURCE_VARIABLE) {
        inside.of(variable).stream()
            .filter(use -> isStoredInAnOlderContainer(use, variable))
            .forEach(use -> effects.keep(world, cell, use.getLeaf(), "stored"));
      }
      if (inside.mayGiveUp(variable)) {
        effects.handOn(world, cell);
      }
    }
    if (fields.holdAny(world)
        && effects.summaries.changesFields(requireNonNull(body.pathTo(function)))) {
      fields.forget(world);
    }
    return needed.isEmpty() && !isConfined
        ? Plain.UNKNOWN
        : world.create(
            function,
            Status.of(Role.EITHER, /* isBasic= */ false)
                .lentBy(needed)
                .with(Flag.NEEDS_HANDLE, needsHandle)
                .with(Flag.CONFINED, isConfined));
  }

  /** Whether this body is a lambda's that gives a result. */
  boolean returnsValue() {
    return effects.contract.returnsValue(
        requireNonNull(getType(body.path.getParentPath().getLeaf())));
  }

  /**
   * Whether this body is a lambda's, and a resource that it returns was lent to it only till then.
   */
  boolean endsLoan(World world, Value result) {
    TreePath lambda = body.path.getParentPath();
    if (!(lambda.getLeaf() instanceof LambdaExpressionTree function)
        || !(lambda.getParentPath().getLeaf() instanceof MethodInvocationTree call)
        || !contract.table.has(getSymbol(call), Effect.ENDS_LOAN)
        || !(result instanceof Cell cell)) {
      return false;
    }
    return Stream.concat(Stream.of(cell), world.status(cell).lenders().stream())
        .anyMatch(it ->
            function.getParameters().contains(it.origin())
                && contract.isCloseable(getType(it.origin()))
                && !Contract.isLibrary(getSymbol(call), "update"));
  }

  private boolean isStoredInAnOlderContainer(TreePath use, Symbol resource) {
    return use.getParentPath().getLeaf() instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Effect.STORES)
        && call.getMethodSelect() instanceof MemberSelectTree select
        && getSymbol(select.getExpression()) instanceof VarSymbol container
        && !body.isDeclaredFrom(container, resource);
  }

  /**
   * A function that closes an owner has taken it over. One that asks whether it is open may be
   * late.
   */
  private boolean needsOpen(Mentions inside, Symbol variable) {
    return !inside.givesUp(variable)
        && !inside.calls(variable, method -> contract.table.has(method, Effect.WORKS_WHEN_CLOSED));
  }
}
