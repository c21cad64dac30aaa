package io.arc4j.errorprone.internal.rules;

import static com.google.common.collect.Iterables.getLast;
import static com.google.errorprone.util.ASTHelpers.getStartPosition;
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
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.Call;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/**
 * Owners that go into a collection, a map or a future, or come out of one. The analysis follows a
 * container as a whole, and not its elements. So it stays silent once any of them may have been
 * closed.
 */
final class Containers {
  private final Rules rules;
  private final Body body;
  private final Contract contract;
  private final Summaries summaries;

  Containers(Rules rules) {
    this.rules = rules;
    this.body = rules.body;
    this.contract = rules.contract;
    this.summaries = rules.summaries;
  }

  /** Whether a container is a field or a parameter. A local one may well die first. */
  static boolean outlivesMethod(@Nullable Tree container) {
    return getSymbol(container) instanceof VarSymbol variable
        && (variable.getKind() == ElementKind.FIELD || variable.getKind() == ElementKind.PARAMETER);
  }

  void store(PathState known, Call call, Tracked value, Tree where) {
    Tree container = call.receiverTree();
    Status status = known.status(value);
    if (status.role() == Role.OWNED
        && container != null
        && !body.isGuarded(where)
        && summaries.variables.isDeadEnd(getSymbol(container))) {
      rules.report(known, Mistake.DEAD_END, where, rules.quote(where), rules.quote(container));
    }
    if (outlivesMethod(container)) {
      Symbol variable = requireNonNull(getSymbol(container));
      if (!isLookedInto(call)
          && !Contract.isBorrowed(variable)
          && !summaries.variables.onlyRefers(variable, getType(where))) {
        rules.keep(known, value, where, "kept in " + rules.quote(requireNonNull(container)));
      }
      rules.store(known, value, where);
      return;
    }
    rules.handOn(known, value);
    Symbol local = PathState.variableOf(call.receiver());
    boolean isHandle = status.role() == Role.OWNED && body.isGuarded(where);
    if (local != null
        && known.read(local) == Plain.UNKNOWN
        && (isHandle || !status.lenders().isEmpty())) {
      Status holder =
          Status.of(Role.EITHER)
              .lentBy(isHandle ? Set.of(value) : status.lenders())
              .with(Flag.NEEDS_HANDLE, isHandle)
              .with(Flag.COLLECTION, true);
      known.put(local, known.create(call.tree(), holder));
    }
  }

  /** A container of owners is an argument. */
  void pass(PathState known, Call call, Tracked container, Tree where, int index) {
    if (has(call, Trait.TAKES_FUTURE) && index == 0) {
      rules.consume(known, container, where, call.tree());
    } else if (!has(call, Trait.LOOKS)) {
      rules.handOn(known, container);
    }
  }

  /** A method of a container of owners is called. */
  void receive(PathState known, Call call, Tracked container, Tree where) {
    TreePath use = body.pathTo(where);
    boolean isLeft = use != null && summaries.variables.leavesContents(use);
    if (has(call, Trait.CLEARS)
        && call.arguments().isEmpty()
        && known.status(container).mustBeClosed()) {
      rules.report(known, Mistake.CLEARED, call.tree(), rules.quote(call.tree()));
    }
    if (!isLeft) {
      rules.handOn(known, container);
    }
  }

  /** A loop is about to go through what an expression gave. */
  void iterate(PathState known, Value container, Tree where) {
    TreePath use = body.pathTo(where);
    if (known.status(container).is(Flag.CONTENTS)
        && (use == null || !summaries.variables.leavesContents(use))) {
      rules.handOn(known, container);
    }
  }

  /** Tells whether a call takes the one owner out of an optional that nothing else can reach. */
  boolean delivers(PathState known, Call call, Value receiver) {
    Status status = known.status(receiver);
    return has(call, Trait.DELIVERS)
        && status.is(Flag.CONTENTS)
        && status.role() == Role.OWNED
        && call.receiverTree() instanceof MethodInvocationTree
        && !summaries.variables.leavesContents(requireNonNull(body.pathTo(call.receiverTree())));
  }

  /** Whether the call may leave an owner with its caller, who has no other way to close it. */
  boolean mayRefuse(PathState known, Call call, List<Value> arguments) {
    if (!(call.receiverTree() instanceof ExpressionTree container)
        || arguments.stream().noneMatch(it -> known.status(it).role() == Role.OWNED)) {
      return false;
    }
    Tree parent = requireNonNull(body.pathTo(call.tree())).getParentPath().getLeaf();
    boolean isFresh = body.pathTo(summaries.initializerOf(getSymbol(container))) != null;
    return (has(call, Trait.STORES_IF_TRUE) || has(call, Trait.STORES_IF_NULL))
        && !(parent instanceof MethodInvocationTree) // Such as an assertion.
        && !summaries.variables.isUnbounded(container)
        && !(isFresh && !contract.hasSupertype(getType(container), "java.util.Queue"));
  }

  PathState refused(PathState known, Call call, List<Value> arguments) {

    arguments.forEach(it -> rules.outlive(known, it));
    // TRUE also stands for a map's occupant, of which all that matters is that it is not null.
    known.give(call.node(), Plain.of(has(call, Trait.STORES_IF_NULL)));
    if (has(call, Trait.STORES_IF_TRUE)) {
      known.branch = call.tree();
      known.branchOutcome = false;
    }
    return known;
  }

  /** Whether the caller now has the only reference to an owner that was in the receiver. */
  boolean givesOwner(Call call) {
    Tree container = call.receiverTree();
    if (!contract.isOwner(getType(call.tree())) || container == null) {
      return false;
    }
    Symbol variable = getSymbol(container) instanceof VarSymbol it ? it : null;
    if (has(call, Trait.DELIVERS)) {
      return contract.isFuture(getType(container))
          && (variable == null
              || (Contract.isLocal(variable) && isOnlyUseOfAFuture(variable, container)));
    } else if (!has(call, Trait.REMOVES) || (variable != null && Contract.isBorrowed(variable))) {
      return false;
    }
    boolean mayBeEmpty =
        !outlivesMethod(container)
            || body.isConstructor()
            || body.method == null
            || (variable != null && body.mentions.assigns(variable));
    return !wasLookedInto(call) && !(call.method().name.contentEquals("put") && mayBeEmpty);
  }

  void checkClear(PathState known, Call call) {
    if (has(call, Trait.CLEARS)
        && contract.holdsOwners(getType(call.receiverTree()))
        && getSymbol(call.receiverTree()) instanceof VarSymbol container
        && !Contract.isBorrowed(container)
        && !wasLookedInto(call)
        && !isFilledWithLoans(container)
        && call.arguments().stream().allMatch(test -> closesNothing(test.getTree()))
        && !callsOwnMethod()) {
      rules.report(known, Mistake.CLEARED, call.tree(), rules.quote(call.tree()));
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
        && !contract.table.has(getSymbol(made), Trait.WRAPS);
  }

  /**
   * Tells whether any other use of the container in this body may find or test one of its elements.
   */
  private boolean isLookedInto(Call call) {
    return looksInto(call).findAny().isPresent();
  }

  /**
   * The same, for a use that comes first, and so may have left the caller with that element
   * already.
   */
  private boolean wasLookedInto(Call call) {
    return looksInto(call)
        .anyMatch(use ->
            getStartPosition(use.getLeaf()) < getStartPosition(call.tree()) && !putsANewOwner(use));
  }

  private Stream<TreePath> looksInto(Call call) {
    Tree container = call.receiverTree();
    return body.mentions.of(getSymbol(container)).stream()
        .filter(use -> !use.getLeaf().equals(container))
        .filter(use -> {
          MethodSymbol method = Mentions.calledOn(use);
          return method == null
              || !(method.name.toString().matches("size|isEmpty|add.*|offer.*|push")
                  || method.equals(call.method()));
        });
  }

  private boolean putsANewOwner(TreePath use) {
    return Mentions.calledOn(use) != null
        && use.getParentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Trait.STORES)
        && getSymbol(getLast(call.getArguments())) instanceof MethodSymbol;
  }

  /** Whether the file adds to the container only what it does not own. */
  private boolean isFilledWithLoans(VarSymbol container) {
    List<ExpressionTree> added = summaries.variables.addedTo(container);
    return !added.isEmpty() && added.stream().noneMatch(summaries.variables::isOwnedValue);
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

  private boolean has(Call call, Trait trait) {
    return contract.table.has(call.method(), trait);
  }
}
