package io.arc4j.errorprone.internal.rules;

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
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.Call;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Flag;
import io.arc4j.errorprone.internal.flow.Status.Hazard;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.flow.Status.Stored;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.List;
import java.util.function.Consumer;
import org.checkerframework.errorprone.dataflow.cfg.node.ExplicitThisNode;
import org.checkerframework.errorprone.dataflow.cfg.node.MethodInvocationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.ThisNode;

/** What a call does to its receiver and its arguments, and what it may throw. */
final class CallSteps {
  private static final Supplier<Type> REFUSAL =
      Suppliers.typeFromString("io.arc4j.offheap.OffHeapLimitException");

  private final Rules rules;
  private final Conditions conditions;
  private final OwnedFields fields;
  private final Containers containers;
  private final Results results;
  private final Body body;
  private final Contract contract;
  private final Summaries summaries;
  private final VisitorState state;

  CallSteps(Rules rules, Conditions conditions, OwnedFields fields, VisitorState state) {
    this.rules = rules;
    this.conditions = conditions;
    this.fields = fields;
    this.containers = new Containers(rules);
    this.results = new Results(rules, containers, state);
    this.body = rules.body;
    this.contract = rules.contract;
    this.summaries = rules.summaries;
    this.state = state;
  }

  /** Turns a state into one in which an exception is on its way. */
  static PathState throwing(PathState known, Tree at, Type thrown) {
    known.values.keySet().removeIf(key -> !(key instanceof Symbol));
    known.thrown = thrown;
    known.jump = at;
    return known;
  }

  void run(PathState known, Node node, Consumer<PathState> next, Consumer<PathState> failed) {
    Call call = Call.of(node, body, contract);
    if (call == null) {
      // The builder makes up the calls of a for-each loop.
      Node iterated = ((MethodInvocationNode) node).getTarget().getReceiver();
      if (iterated.getTree() != null) {
        containers.iterate(known, known.take(iterated), iterated.getTree());
      }
      next.accept(known);
      return;
    }
    Value receiver = known.take(call.receiver());
    List<Value> arguments = call.arguments().stream().map(known::take).toList();
    if (arguments.stream().anyMatch(it -> it == Plain.TRUE || it == Plain.FALSE)
        && isAssertion(call)) {
      // It may have asserted that a result was null or empty.
      List.copyOf(known.statuses.keySet()).stream()
          .filter(it -> !known.values.containsValue(it) && !arguments.contains(it))
          .forEach(it -> rules.handOn(known, it));
    }
    if (has(call, Trait.RETURNS_ARGUMENT) && call.method().isStatic() && !arguments.isEmpty()) {
      if (!(arguments.get(0) instanceof Tracked)) {
        fail(known, call, failed);
      }
      known.give(node, arguments.get(0));
      next.accept(known);
    } else if (receiver instanceof Tracked handle && Contract.isLibrary(call.method(), "isOpen")) {
      conditions.testOpen(known, node, handle, next);
    } else if (known.status(receiver).is(Flag.CONTENTS)
        && (has(call, Trait.TRUE_IF_EMPTY) || has(call, Trait.FALSE_IF_EMPTY))) {
      conditions.testEmpty(known, node, receiver, has(call, Trait.TRUE_IF_EMPTY), next);
    } else {
      if (containers.mayRefuse(known, call, arguments)) {
        next.accept(containers.refused(known.copy(), call, arguments));
        known.give(node, has(call, Trait.STORES_IF_NULL) ? Plain.NULL : Plain.TRUE);
      } else {
        known.give(node, Plain.UNKNOWN);
      }
      complete(known, call, receiver, arguments, next, failed);
    }
  }

  private void complete(
      PathState known,
      Call call,
      Value receiver,
      List<Value> arguments,
      Consumer<PathState> next,
      Consumer<PathState> failed) {
    boolean deliversOwner = containers.delivers(known, call, receiver);
    Status wrapper =
        deliversOwner ? Status.of(Role.OWNED) : results.wrapperOf(known, call, arguments);
    for (int i = arguments.size() - 1; i >= 0; i--) {
      pass(known, call, arguments.get(i), i);
    }
    receive(known, call, receiver);
    fail(known, call, failed);
    if (!has(call, Trait.NEVER_RETURNS) && !summaries.methods.alwaysThrows(call.method())) {
      if (known.read(PathState.Operand.of(call.node())) == Plain.UNKNOWN) {
        known.give(call.node(), results.of(known, call, receiver, wrapper));
      }
      next.accept(known);
    }
  }

  private boolean has(Call call, Trait trait) {
    return contract.table.has(call.method(), trait);
  }

  // Exceptions

  private boolean isAssertion(Call call) {
    return has(call, Trait.VALIDATES)
        || has(call, Trait.ASSERTS)
        || summaries.methods.validates(call.method());
  }

  private void fail(PathState known, Call call, Consumer<PathState> failed) {
    Consumer<Type> send = thrown -> failed.accept(throwing(known.copy(), call.tree(), thrown));
    for (Type thrown : call.thrown()) {
      if (ASTHelpers.isCheckedExceptionType(thrown, state)) {
        send.accept(thrown);
      }
    }
    Type unchecked = state.getSymtab().runtimeExceptionType;
    if (has(call, Trait.MAY_BE_REFUSED)) {
      send.accept(requireNonNullElse(REFUSAL.get(state), unchecked));
    } else if (summaries.methods.alwaysThrows(call.method())
        || (body.isConstructor()
            && fields.holdAny(known)
            && (has(call, Trait.VALIDATES) || summaries.methods.validates(call.method())))
        || (rules.findings.isStrict && !isTrusted(call))) {
      send.accept(unchecked);
    }
    if (body.hasCatch() && known.thrown == null) {
      for (Type guess : List.of(unchecked, state.getSymtab().errorType)) {
        PathState copy = throwing(known.copy(), call.tree(), guess);
        copy.isGuess = true;
        failed.accept(copy);
      }
    }
  }

  /** Even strictly, no code could guard against these, as they are what a guard is made of. */
  private boolean isTrusted(Call call) {
    return (contract.endsReceiver(call.method()) && !body.isClose())
        || Contract.isLibrary(call.method(), "move")
        || Contract.isLibrary(call.method(), "get")
        || has(call, Trait.CLOSES_ARGUMENTS)
        || (!body.isClose() && isACloseHelper(call.method()))
        || has(call, Trait.NEVER_RETURNS)
        || (call.method().isConstructor() && call.tree() instanceof MethodInvocationTree);
  }

  private boolean isACloseHelper(MethodSymbol method) {
    return method.getParameters().size() == 1
        && method.getReturnType().isPrimitiveOrVoid()
        && contract.passing(method, 0) == Passing.CONSUMES;
  }

  // Arguments

  private void pass(PathState known, Call call, Value value, int index) {
    Node argument = call.arguments().get(index);
    Tree tree = argument.getTree();
    if (argument instanceof ExplicitThisNode && !has(call, Trait.LOOKS)) {
      fields.forget(known);
    }

    if (!(value instanceof Tracked tracked) || tree == null) {
      return;
    }
    Status status = known.status(tracked);
    rules.touch(known, tracked, tree);
    boolean goesElsewhere =
        has(call, isFunction(tracked.origin()) ? Trait.RUNS_ELSEWHERE : Trait.SENDS_ELSEWHERE);
    if (status.is(Flag.CONFINED) && goesElsewhere) {
      rules.report(known, Mistake.CONFINED, call.tree(), rules.quote(call.tree()));
    }
    Passing passing = contract.passingAtCall(call.method(), index);
    if (status.is(Flag.CONTENTS)) {
      containers.pass(known, call, tracked, tree, index);
    } else if (has(call, Trait.CLOSES_ARGUMENTS)) {
      rules.close(known, tracked, tree, call.tree());
    } else if (passing == Passing.BORROWS && !summaries.methods.takesOver(call.method(), index)) {
      lend(known, call, tracked, tree, index);
    } else if (passing == Passing.CONSUMES && isLease(call)) {
      rules.handOn(known, tracked);
    } else if (passing == Passing.KEEPS) {
      rules.keep(known, tracked, tree, "kept by " + rules.quote(call.tree()));
      rules.store(known, tracked, tree);
    } else if (passing == Passing.CONSUMES) {
      consume(known, call, tracked, tree);
    } else if (goesElsewhere) {
      runLater(known, call, tracked, tree);
    } else if (has(call, Trait.STORES)) {
      containers.store(known, call, tracked, tree);
    } else if (!has(call, Trait.LOOKS)
        && !(has(call, Trait.ENDS_LOAN) && isFunction(tracked.origin()))
        && !isOnlyUsed(call, tree, index)) {
      passToStranger(known, call, tracked, tree, index);
    }
  }

  /** Any call on one of Netty's counted objects may release it, or return it under another name. */
  private boolean isOnlyUsed(Call call, Tree argument, int index) {
    return summaries.methods.onlyUses(call.method(), index)
        && !contract.hasSupertype(getType(argument), "io.netty.util.ReferenceCounted");
  }

  private void lend(PathState known, Call call, Tracked tracked, Tree tree, int index) {
    Symbol variable = getSymbol(tree);
    // If the method never gives the owner up, it leaks whatever the test's answer is.
    if (summaries.methods.mayTestForEmpty(call.method(), index)
        && (!Contract.isLocal(variable) || body.mentions.givesUp(requireNonNull(variable)))) {
      rules.show(known, tracked, /* sink= */ null);
    } else if (!has(call, Trait.WORKS_WHEN_CLOSED)) {
      rules.use(known, tracked, tree);
    }
  }

  /** A handle whose deinit leaves the value alone only borrows it, and gives something else up. */
  private boolean isLease(Call call) {
    return Contract.isLibrary(call.method(), "of")
        && call.tree() instanceof MethodInvocationTree tree
        && tree.getArguments().size() == 2
        && tree.getArguments().get(1) instanceof LambdaExpressionTree deinit
        && !body.mentions.closes(getSymbol(deinit.getParameters().get(0)));
  }

  private static boolean isFunction(Tree origin) {
    return origin instanceof LambdaExpressionTree
        || origin instanceof MemberReferenceTree
        || (origin instanceof NewClassTree made && made.getClassBody() != null);
  }

  private void consume(PathState known, Call call, Tracked tracked, Tree tree) {
    if (Contract.isMovable(getType(tree)) || known.status(tracked).role() == Role.BORROWED) {
      rules.consume(known, tracked, tree, call.tree());
      return;
    }
    rules.handOn(known, tracked);
    if (contract.isOwner(getType(tree)) && !Contract.isLibrary(call.method(), "own")) {
      known.update(tracked, it -> it.as(Role.BORROWED)); // It is taken.
    }
  }

  /** A caller that keeps the future may be keeping its own owner open until that is done. */
  private void runLater(PathState known, Call call, Tracked function, Tree tree) {
    boolean isForgotten =
        requireNonNull(body.pathTo(call.tree())).getParentPath().getLeaf()
            instanceof ExpressionStatementTree;
    for (Tracked lender : known.status(function).lenders()) {
      boolean isOurs = known.status(lender).role() != Role.BORROWED;
      if (isOurs || (isForgotten && !Contract.isLibrary(call.method(), "fork"))) {
        var stored = new Stored(tree, Hazard.TASK);
        known.update(lender, it -> it.stored(stored));
      }
    }
    rules.handOn(known, function);
  }

  private void passToStranger(PathState known, Call call, Tracked tracked, Tree tree, int index) {
    boolean isKept = summaries.methods.keeps(call.method(), index);
    if (isKept
        && Contract.isRecordConstructor(call.method())
        && contract.isCloseable(call.method().owner.type)) {
      if (known.status(tracked).role() == Role.BORROWED) {
        rules.keep(known, tracked, tree, "put in a record that will close it");
      }
    } else if (!isKept
        && !has(call, Trait.WRAPS)
        && contract.isOwner(getType(tree))
        && contract.passingAtCall(call.method(), index) == Passing.UNKNOWN
        && call.tree() instanceof MethodInvocationTree sink) {
      passToSink(known, sink, tracked, tree);
      return;
    }
    rules.handOn(known, tracked);
  }

  /** A generic parameter may take an owner over, or only borrow it. */
  private void passToSink(PathState known, MethodInvocationTree sink, Tracked tracked, Tree tree) {
    Role role = known.status(tracked).role();
    boolean isNamed = !(tree instanceof MethodInvocationTree || tree instanceof NewClassTree);
    Stored earlier = known.status(tracked).stored();
    if (role == Role.PASSED && earlier != null) {
      known.update(tracked, it -> it.as(Role.OWNED).stored(null)); // It cannot have gone to both.
    } else if (role == Role.OWNED || role == Role.PASSED) {
      known.update(tracked, it -> it.as(Role.OWNED));
      if (!isNamed || !summaries.methods.isKnownToBorrow(sink)) {
        rules.show(known, tracked, tree);
      }
    } else if (role != Role.FIELD) {
      rules.handOn(known, tracked);
    }
  }

  // The receiver

  private void receive(PathState known, Call call, Value value) {
    MethodSymbol method = call.method();
    Tree tree = call.receiverTree();
    if (call.receiver() instanceof ThisNode
        && (method.isConstructor()
            ? isOwnConstructor(method)
            : summaries.methods.mayChangeFields(method))) {
      fields.forget(known);
    }
    containers.checkClear(known, call);
    if (!(value instanceof Tracked tracked) || tree == null) {
      return;
    }
    if (known.status(tracked).is(Flag.CONTENTS)) {
      containers.receive(known, call, tracked, tree);
      return;
    } else if (Contract.isClose(method) || has(call, Trait.RELEASES)) {
      rules.close(known, tracked, tree, call.tree());
      return;
    }
    rules.touch(known, tracked, tree);
    if (contract.endsReceiver(method)) {
      rules.consume(known, tracked, tree, call.tree());
    } else if (contract.isOwner(getType(tree)) && !Contract.isHandle(getType(tree))) {
      receiveAsUsersOwner(known, call, tracked, tree);
    } else if (!has(call, Trait.WORKS_WHEN_CLOSED)) {
      rules.use(known, tracked, tree);
      if (has(call, Trait.ADDS_OWNER)) {
        rules.share(known, tracked);
      } else if (!Contract.isHandle(method.owner.type) && mayReturnReceiver(call, tracked)) {
        rules.handOn(known, tracked);
      }
    }
  }

  private boolean isOwnConstructor(MethodSymbol constructor) {
    return body.method != null && constructor.owner.equals(getSymbol(body.method).owner);
  }

  private void receiveAsUsersOwner(PathState known, Call call, Tracked tracked, Tree tree) {
    if (!has(call, Trait.WORKS_WHEN_CLOSED) && summaries.methods.needsOwnerOpen(call.method())) {
      rules.use(known, tracked, tree);
    }
    boolean givesAPartAway =
        contract.isOwner(getType(call.tree()))
            && !results.givesOwner(call)
            && !Mentions.isHarmless(requireNonNull(body.pathTo(call.tree())), contract);
    boolean mayBeAliased =
        summaries.methods.mayReturnThis(call.method())
            && !(requireNonNull(body.pathTo(call.tree())).getParentPath().getLeaf()
                instanceof ExpressionStatementTree);
    if (givesAPartAway || mayBeAliased || summaries.methods.changesFields(call.method())) {
      rules.handOn(known, tracked);
    }
  }

  /** A drop-in's call may return the drop-in, as append does, and so may a Netty buffer's. */
  private boolean mayReturnReceiver(Call call, Tracked receiver) {
    Type result = getType(call.tree());
    return receiver.origin() instanceof MethodInvocationTree origin
        && (Contract.isLibrary(getSymbol(origin), "as")
            ? contract.isCloseable(result)
            : !contract.isCloseable(getType(origin))
                && contract.table.has(getSymbol(origin), Trait.GIVES_OWNER))
        && isSubtype(getType(origin), result, state);
  }
}
