package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isSubtype;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.google.errorprone.suppliers.Supplier;
import com.google.errorprone.suppliers.Suppliers;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Contract.Passing;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.Status.Stored;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Trust;
import io.arc4j.errorprone.World.Value;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.checkerframework.errorprone.dataflow.cfg.node.ExplicitThisNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.ThisNode;

/** What a call does to its receiver and its arguments, and what it may throw. */
final class Calls {
  private static final Supplier<Type> REFUSAL =
      Suppliers.typeFromString("io.arc4j.offheap.OffHeapLimitException");
  private static final Set<String> BASIC_STORES =
      Set.of("add", "addFirst", "addLast", "offer", "push", "put", "putIfAbsent", "set");

  private final Effects effects;
  private final Conditions conditions;
  private final OwnedFields fields;
  private final Containers containers;
  private final Results results;
  private final Body body;
  private final Contract contract;
  private final Summaries summaries;
  private final VisitorState state;

  Calls(Effects effects, Conditions conditions, OwnedFields fields, VisitorState state) {
    this.effects = effects;
    this.conditions = conditions;
    this.fields = fields;
    this.containers = new Containers(effects);
    this.results = new Results(effects, containers, state);
    this.body = effects.body;
    this.contract = effects.contract;
    this.summaries = effects.summaries;
    this.state = state;
  }

  /** Turns a world into one in which an exception is on its way. */
  static World throwing(World world, Tree at, Type thrown) {
    world.values.keySet().removeIf(key -> !(key instanceof Symbol));
    world.thrown = thrown;
    world.jump = at;
    return world;
  }

  void run(World world, Node node, Consumer<World> next, Consumer<World> failed) {
    Call call = Call.of(node, body, contract);
    if (call == null) {
      next.accept(world);
      return;
    }
    Value receiver = world.take(call.receiver());
    List<Value> arguments = call.arguments().stream().map(world::take).toList();
    if (has(call, Effect.RETURNS_ARGUMENT) && call.method().isStatic() && !arguments.isEmpty()) {
      if (!(arguments.get(0) instanceof Cell)) {
        fail(world, call, failed);
      }
      world.give(node, arguments.get(0));
      next.accept(world);
    } else if (receiver instanceof Cell handle && Contract.isLibrary(call.method(), "isOpen")) {
      conditions.testOpen(world, node, handle, next);
    } else {
      if (containers.mayRefuse(world, call, arguments)) {
        next.accept(containers.refused(world.copy(), call, arguments));
        world.give(node, has(call, Effect.STORES_IF_NULL) ? Plain.NULL : Plain.TRUE);
      } else {
        world.give(node, Plain.UNKNOWN);
      }
      complete(world, call, receiver, arguments, next, failed);
    }
  }

  private void complete(
      World world,
      Call call,
      Value receiver,
      List<Value> arguments,
      Consumer<World> next,
      Consumer<World> failed) {
    Status wrapper = results.wrapperOf(world, call, arguments);
    for (int i = arguments.size() - 1; i >= 0; i--) {
      pass(world, call, arguments.get(i), i);
    }
    receive(world, call, receiver);
    fail(world, call, failed);
    if (!has(call, Effect.NEVER_RETURNS) && !summaries.alwaysThrows(call.method())) {
      if (world.read(World.Operand.of(call.node())) == Plain.UNKNOWN) {
        world.give(call.node(), results.of(world, call, receiver, wrapper));
      }
      next.accept(world);
    }
  }

  private boolean has(Call call, Effect effect) {
    return contract.table.has(call.method(), effect);
  }

  // Exceptions

  private void fail(World world, Call call, Consumer<World> failed) {
    BiConsumer<Type, Trust> send =
        (thrown, trust) -> {
          World copy = throwing(world.copy(), call.tree(), thrown);
          copy.trust = Collections.max(List.of(copy.trust, trust));
          failed.accept(copy);
        };
    for (Type thrown : call.thrown()) {
      if (ASTHelpers.isCheckedExceptionType(thrown, state)) {
        send.accept(thrown, Trust.BASIC);
      }
    }
    Type unchecked = state.getSymtab().runtimeExceptionType;
    if (has(call, Effect.MAY_BE_REFUSED)) {
      send.accept(requireNonNullElse(REFUSAL.get(state), unchecked), Trust.FURTHER);
    } else if (summaries.alwaysThrows(call.method())
        || (body.isConstructor()
            && fields.holdAny(world)
            && (has(call, Effect.VALIDATES) || summaries.validates(call.method())))
        || (effects.findings.isStrict && !isTrusted(call))) {
      send.accept(unchecked, Trust.FURTHER);
    }
    if (body.hasCatch() && world.thrown == null) {
      send.accept(unchecked, Trust.NONE);
      send.accept(state.getSymtab().errorType, Trust.NONE);
    }
  }

  /** Even strictly, no code could guard against these, as they are what a guard is made of. */
  private boolean isTrusted(Call call) {
    return (contract.endsReceiver(call.method()) && !body.isClose())
        || Contract.isLibrary(call.method(), "move")
        || has(call, Effect.NEVER_RETURNS)
        || (call.method().isConstructor() && call.tree() instanceof MethodInvocationTree);
  }

  // Arguments

  private void pass(World world, Call call, Value value, int index) {
    Node argument = call.arguments().get(index);
    Tree tree = argument.getTree();
    if (argument instanceof ExplicitThisNode && !has(call, Effect.LOOKS)) {
      fields.forget(world);
    }

    if (!(value instanceof Cell cell) || tree == null) {
      return;
    }
    Status status = world.status(cell);
    effects.touch(world, cell, tree);
    boolean goesElsewhere =
        has(call, isFunction(cell.origin()) ? Effect.RUNS_ELSEWHERE : Effect.SENDS_ELSEWHERE);
    if (status.is(Flag.CONFINED) && goesElsewhere) {
      effects.report(
          world, Mistake.CONFINED, /* isBasic= */ false, call.tree(), effects.quote(call.tree()));
    }
    Passing passing = contract.passingAtCall(call.method(), index);
    if (passing == Passing.BORROWS) {
      if (!has(call, Effect.WORKS_WHEN_CLOSED)) {
        effects.use(world, cell, tree);
      }
    } else if (passing == Passing.CONSUMES) {
      consume(world, call, cell, tree);
    } else if (goesElsewhere) {
      runLater(world, call, cell, tree);
    } else if (has(call, Effect.STORES)) {
      boolean isBasic =
          BASIC_STORES.contains(call.method().name.toString())
              && Contract.nameOf(call.method().owner.type).startsWith("java.util.");
      containers.store(world, call, cell, tree, isBasic);
    } else if (has(call, Effect.LOOKS) || summaries.onlyUses(call.method(), index)) {
      effects.keepOwning(world, cell);
    } else {
      passToStranger(world, call, cell, tree, index);
    }
  }

  private static boolean isFunction(Tree origin) {
    return origin instanceof LambdaExpressionTree
        || origin instanceof MemberReferenceTree
        || (origin instanceof NewClassTree made && made.getClassBody() != null);
  }

  private void consume(World world, Call call, Cell cell, Tree tree) {
    if (Contract.isMovable(getType(tree)) || world.status(cell).role() == Role.BORROWED) {
      effects.consume(world, cell, tree, call.tree());
      return;
    }
    effects.handOn(world, cell);
    if (contract.isOwner(getType(tree)) && !Contract.isLibrary(call.method(), "own")) {
      world.update(cell, it -> it.as(Role.BORROWED).with(Flag.BASIC_ROLE, false)); // It is taken.
    }
  }

  /** A caller that keeps the future may be keeping its own owner open until that is done. */
  private void runLater(World world, Call call, Cell function, Tree tree) {
    boolean isForgotten =
        requireNonNull(body.pathTo(call.tree())).getParentPath().getLeaf()
            instanceof ExpressionStatementTree;
    for (Cell lender : world.status(function).lenders()) {
      boolean isOurs = world.status(lender).role() != Role.BORROWED;
      if (isOurs || (isForgotten && !Contract.isLibrary(call.method(), "fork"))) {
        var stored = new Stored(tree, Mistake.LOAN_RUNS_LATER, /* isBasic= */ false);
        world.update(lender, it -> it.stored(stored));
      }
    }
    effects.handOn(world, function);
  }

  private void passToStranger(World world, Call call, Cell cell, Tree tree, int index) {
    boolean isKept = summaries.keeps(call.method(), index);
    if (isKept
        && Summaries.isRecordConstructor(call.method())
        && contract.isCloseable(call.method().owner.type)) {
      if (world.status(cell).role() == Role.BORROWED) {
        effects.keep(world, cell, tree, "put in a record that will close it");
      }
    } else if (effects.findings.isStrict
        && world.status(cell).role() == Role.OWNED
        && !has(call, Effect.WRAPS)
        && !body.isGuarded(tree)) {
      effects.report(
          world,
          Mistake.UNKNOWN_SINK,
          /* isBasic= */ false,
          tree,
          effects.quote(tree),
          "`" + ASTHelpers.getSymbol(call.tree()) + "`");
    }
    effects.handOn(world, cell);
  }

  // The receiver

  private void receive(World world, Call call, Value value) {
    MethodSymbol method = call.method();
    Tree tree = call.receiverTree();
    if (call.receiver() instanceof ThisNode
        && (method.isConstructor()
            ? isOwnConstructor(method)
            : summaries.mayChangeFields(method))) {
      fields.forget(world);
    }
    containers.checkClear(world, call);
    if (!(value instanceof Cell cell) || tree == null) {
      return;
    }
    if (Contract.isClose(method)) {
      effects.close(world, cell, tree, call.tree());
      return;
    }
    effects.touch(world, cell, tree);
    if (contract.endsReceiver(method)) {
      effects.consume(world, cell, tree, call.tree());
    } else if (contract.isOwner(getType(tree)) && !Contract.isHandle(getType(tree))) {
      receiveAsUsersOwner(world, call, cell, tree);
    } else if (!has(call, Effect.WORKS_WHEN_CLOSED)) {
      effects.use(world, cell, tree);
      if (has(call, Effect.ADDS_OWNER)) {
        effects.share(world, cell);
      } else if (!Contract.isHandle(method.owner.type) && mayReturnReceiver(call, cell)) {
        effects.handOn(world, cell);
      }
    }
  }

  private boolean isOwnConstructor(MethodSymbol constructor) {
    return body.method != null && constructor.owner.equals(getSymbol(body.method).owner);
  }

  private void receiveAsUsersOwner(World world, Call call, Cell cell, Tree tree) {
    if (!has(call, Effect.WORKS_WHEN_CLOSED) && summaries.needsOwnerOpen(call.method())) {
      effects.use(world, cell, tree);
    }
    boolean givesAPartAway =
        contract.isOwner(getType(call.tree()))
            && !results.givesOwner(call)
            && !Mentions.isHarmless(requireNonNull(body.pathTo(call.tree())), contract);
    if (givesAPartAway || summaries.changesFields(call.method())) {
      effects.handOn(world, cell);
    }
  }

  /** A drop-in's call may return the drop-in, as append does. */
  private boolean mayReturnReceiver(Call call, Cell receiver) {
    return receiver.origin() instanceof MethodInvocationTree origin
        && Contract.isLibrary(getSymbol(origin), "as")
        && isSubtype(getType(origin), getType(call.tree()), state)
        && contract.isCloseable(getType(call.tree()));
  }
}
