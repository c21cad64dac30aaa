package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;

import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/**
 * Owners that go into a collection, a map or a future, or come out of one. The analysis does not
 * follow elements. So it stays silent about a container that the method also looks into.
 */
final class Containers {
  private final Effects effects;
  private final Body body;
  private final Contract contract;
  private final Summaries summaries;

  Containers(Effects effects) {
    this.effects = effects;
    this.body = effects.body;
    this.contract = effects.contract;
    this.summaries = effects.summaries;
  }

  /** Whether a container is a field or a parameter. A local one may well die first. */
  static boolean outlivesMethod(@Nullable Tree container) {
    return getSymbol(container) instanceof VarSymbol variable
        && (variable.getKind() == ElementKind.FIELD || variable.getKind() == ElementKind.PARAMETER);
  }

  void store(World world, Call call, Cell value, Tree where, boolean isBasic) {
    Tree container = call.receiverTree();
    Status status = world.status(value);
    if (status.role() == Role.OWNED
        && container != null
        && !body.isGuarded(where)
        && summaries.isDeadEnd(getSymbol(container))) {
      effects.report(
          world,
          Mistake.DEAD_END,
          /* isBasic= */ false,
          where,
          effects.quote(where),
          effects.quote(container));
    }
    if (outlivesMethod(container)) {
      if (!isLookedInto(call) && !Contract.isBorrowed(requireNonNull(getSymbol(container)))) {
        effects.keep(world, value, where, "kept in " + effects.quote(requireNonNull(container)));
      }
      effects.store(world, value, where, isBasic);
      return;
    }
    effects.handOn(world, value);
    Symbol local = World.variableOf(call.receiver());
    boolean isHandle = status.role() == Role.OWNED && body.isGuarded(where);
    if (local != null
        && world.read(local) == Plain.UNKNOWN
        && (isHandle || !status.lenders().isEmpty())) {
      Status holder =
          Status.of(Role.EITHER, /* isBasic= */ false)
              .lentBy(isHandle ? Set.of(value) : status.lenders())
              .with(Flag.NEEDS_HANDLE, isHandle)
              .with(Flag.COLLECTION, true);
      world.put(local, world.create(call.tree(), holder));
    }
  }

  /** Whether the call may leave an owner with its caller, who has no other way to close it. */
  boolean mayRefuse(World world, Call call, List<Value> arguments) {
    if (!(call.receiverTree() instanceof ExpressionTree container)
        || arguments.stream().noneMatch(it -> world.status(it).role() == Role.OWNED)) {
      return false;
    }
    Tree parent = requireNonNull(body.pathTo(call.tree())).getParentPath().getLeaf();
    boolean isFresh =
        summaries.initializerOf(getSymbol(container)) != null && !outlivesMethod(container);
    return (has(call, Effect.STORES_IF_TRUE) || has(call, Effect.STORES_IF_NULL))
        && !(parent instanceof MethodInvocationTree) // Such as an assertion.
        && !summaries.isUnbounded(container)
        && !(isFresh && !contract.hasSupertype(getType(container), "java.util.Queue"));
  }

  World refused(World world, Call call, List<Value> arguments) {
    arguments.forEach(it -> effects.keepOwning(world, it));
    arguments.forEach(it -> effects.outlive(world, it));
    // TRUE also stands for a map's occupant, of which all that matters is that it is not null.
    world.give(call.node(), Plain.of(has(call, Effect.STORES_IF_NULL)));
    if (has(call, Effect.STORES_IF_TRUE)) {
      world.branch = call.tree();
      world.branchOutcome = false;
    }
    return world;
  }

  /** Whether the caller now has the only reference to an owner that was in the receiver. */
  boolean givesOwner(Call call) {
    Tree container = call.receiverTree();
    if (!contract.isOwner(getType(call.tree())) || container == null) {
      return false;
    }
    Symbol variable = getSymbol(container) instanceof VarSymbol it ? it : null;
    if (has(call, Effect.DELIVERS)) {
      return variable == null
          || (Contract.isLocal(variable) && isOnlyUseOfAFuture(variable, container));
    } else if (!has(call, Effect.REMOVES) || (variable != null && Contract.isBorrowed(variable))) {
      return false;
    }
    boolean mayBeEmpty = !outlivesMethod(container) || body.isConstructor();
    return !isLookedInto(call) && !(call.method().name.contentEquals("put") && mayBeEmpty);
  }

  void checkClear(World world, Call call) {
    if (has(call, Effect.CLEARS)
        && contract.holdsOwners(getType(call.receiverTree()))
        && getSymbol(call.receiverTree()) instanceof VarSymbol container
        && !Contract.isBorrowed(container)
        && !isLookedInto(call)
        && !isFilledWithLoans(container)
        && call.arguments().stream().allMatch(test -> closesNothing(test.getTree()))
        && !callsOwnMethod()) {
      effects.report(
          world, Mistake.CLEARED, /* isBasic= */ false, call.tree(), effects.quote(call.tree()));
    }
  }

  private boolean closesNothing(@Nullable Tree test) {
    return test instanceof LambdaExpressionTree lambda
        && lambda.getParameters().stream().noneMatch(it -> body.mentions.givesUp(getSymbol(it)))
        && !body.mentions.calls(
            getSymbol(lambda.getParameters().get(0)),
            method -> method.name.contentEquals("isOpen"));
  }

  private boolean isOnlyUseOfAFuture(Symbol future, Tree use) {
    return future.getKind() == ElementKind.LOCAL_VARIABLE
        && body.mentions.of(future).stream().allMatch(it -> it.getLeaf().equals(use))
        && summaries.initializerOf(future) instanceof MethodInvocationTree made
        && !contract.table.has(getSymbol(made), Effect.WRAPS);
  }

  /** Whether any other use of the container in this body may find or test one of its elements. */
  private boolean isLookedInto(Call call) {
    Tree container = call.receiverTree();
    return body.mentions.of(getSymbol(container)).stream()
        .filter(use -> !use.getLeaf().equals(container))
        .map(Mentions::calledOn)
        .anyMatch(method ->
            method == null
                || !(method.name.toString().matches("size|isEmpty|add.*|offer.*|push")
                    || method.equals(call.method())));
  }

  /** Whether the file adds to the container only what it does not own. */
  private boolean isFilledWithLoans(VarSymbol container) {
    List<ExpressionTree> added = new ArrayList<>();
    for (TreePath use : summaries.inFile.of(container)) {
      MethodSymbol method = Mentions.calledOn(use);
      if (method != null
          && contract.table.has(method, Effect.STORES)
          && use.getParentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call) {
        added.addAll(call.getArguments());
      }
    }
    return !added.isEmpty() && added.stream().noneMatch(summaries::isOwnedValue);
  }

  private boolean callsOwnMethod() {
    List<Tree> calls = new ArrayList<>();
    Mentions.forEach(
        body.path,
        path -> {
          if (path.getLeaf() instanceof MethodInvocationTree call
              && call.getMethodSelect() instanceof IdentifierTree name
              && !getSymbol(call).isStatic()
              && !name.getName().contentEquals("super")) {
            calls.add(call);
          }
        });
    return !calls.isEmpty();
  }

  private boolean has(Call call, Effect effect) {
    return contract.table.has(call.method(), effect);
  }
}
