package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.ArrayAccessTree;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.ContinueTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.tree.YieldTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.Flow;
import io.arc4j.errorprone.internal.flow.Graph;
import io.arc4j.errorprone.internal.flow.Graph.Mark;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.checkerframework.errorprone.dataflow.cfg.block.ExceptionBlock;
import org.checkerframework.errorprone.dataflow.cfg.node.ArrayCreationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.AssignmentNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ClassDeclarationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.FieldAccessNode;
import org.checkerframework.errorprone.dataflow.cfg.node.FunctionalInterfaceNode;
import org.checkerframework.errorprone.dataflow.cfg.node.LocalVariableNode;
import org.checkerframework.errorprone.dataflow.cfg.node.MarkerNode;
import org.checkerframework.errorprone.dataflow.cfg.node.MethodInvocationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.NullLiteralNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ObjectCreationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ReturnNode;
import org.checkerframework.errorprone.dataflow.cfg.node.StringConversionNode;
import org.checkerframework.errorprone.dataflow.cfg.node.SwitchExpressionNode;
import org.checkerframework.errorprone.dataflow.cfg.node.TernaryExpressionNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ThrowNode;
import org.checkerframework.errorprone.dataflow.cfg.node.TypeCastNode;
import org.checkerframework.errorprone.dataflow.cfg.node.VariableDeclarationNode;
import org.jspecify.annotations.Nullable;

/** What each node of a body's graph does to a state. */
final class Steps implements Flow.Semantics {
  final OwnedFields fields;
  private final Conditions conditions;

  private final CallSteps calls;
  private final Captures captures;
  private final Rules rules;
  private final Body body;
  private final Contract contract;
  private final VisitorState state;
  private final Map<Tree, Set<Symbol>> doubts = new HashMap<>();

  Steps(ControlFlowGraph graph, Rules rules, VisitorState state) {
    this.rules = rules;
    this.body = rules.body;
    this.contract = rules.contract;
    this.state = state;
    this.conditions = new Conditions(graph, rules);
    this.fields = new OwnedFields(rules);
    this.captures = new Captures(rules, fields);
    this.calls = new CallSteps(rules, conditions, fields, state);
  }

  @Override
  public void run(
      PathState known, Node node, Consumer<PathState> next, Consumer<PathState> failed) {
    if (node instanceof MethodInvocationNode || node instanceof ObjectCreationNode) {
      calls.run(known, node, next, failed);
    } else if (node instanceof AssignmentNode assignment) {
      assign(known, assignment, next);
    } else if (node instanceof ThrowNode thrower) {
      rules.handOn(known, known.take(thrower.getExpression()));
      failed.accept(
          CallSteps.throwing(
              known, requireNonNull(node.getTree()), (Type) thrower.getExpression().getType()));
    } else if (!conditions.tryRun(known, node, next)) {
      runPlain(known, node);
      if (node instanceof MarkerNode && node.getBlock() instanceof ExceptionBlock) {
        // A finally block has ended, and its exception goes on.
        known.thrown = requireNonNullElse(known.thrown, state.getSymtab().throwableType);
        failed.accept(known);
      } else {
        next.accept(known);
      }
    }
  }

  @Override
  public void branch(PathState known, Node condition, BiConsumer<PathState, Boolean> next) {
    conditions.branch(known, condition, next);
  }

  @Override
  public void exit(PathState known) {
    Tree result = known.jump instanceof ReturnTree it ? it.getExpression() : known.jump;
    if (known.thrown == null && result != null) {
      leave(known, known.read(PathState.RESULT), result);
    }
    fields.exit(known);
    if (body.method != null && Contract.isRecordConstructor(getSymbol(body.method))) {
      getSymbol(body.method).getParameters().forEach(it -> rules.handOn(known, known.read(it)));
    }
    known.values.clear();
    collect(known, body.path.getLeaf());
  }

  private void leave(PathState known, Value value, Tree where) {
    boolean asOwned =
        body.method != null
            && !contract.lends(getSymbol(body.method))
            && !rules.summaries.methods.lendsUnmarked(getSymbol(body.method));
    rules.leave(known, value, where, asOwned);
    if (asOwned) {
      fields.checkResult(known, value, where);
    } else if (captures.endsLoan(known, value)) {
      rules.report(known, Mistake.LOAN_LEAVES_FUNCTION, where, rules.quote(where));
    }
  }

  private void runPlain(PathState known, Node node) {
    if (node instanceof Mark mark) {
      pass(known, mark);
    } else if (node instanceof NullLiteralNode) {
      known.give(node, Plain.NULL);
    } else if (node instanceof TypeCastNode cast) {
      known.give(node, known.take(cast.getOperand()));
    } else if (node instanceof TernaryExpressionNode choice) {
      known.give(node, takeForGood(known, choice.getTernaryExpressionVar()));
    } else if (node instanceof SwitchExpressionNode choice) {
      known.give(node, takeForGood(known, choice.getSwitchExpressionVar()));
      dropVariables(known, choice.getTree());
      known.jump = known.jump instanceof YieldTree ? null : known.jump;
    } else if (node instanceof ReturnNode statement) {
      setResult(known, statement.getResult(), statement.getTree());
    } else if (node instanceof VariableDeclarationNode declaration) {
      known.put(getSymbol(declaration.getTree()), Plain.UNKNOWN);
    } else if (node instanceof FunctionalInterfaceNode || node instanceof ClassDeclarationNode) {
      known.give(node, captures.capture(known, requireNonNull(node.getTree())));
    } else if (node instanceof ArrayCreationNode array) {
      if (body.pathTo(array.getTree()) != null) { // Otherwise it holds a call's varargs.
        array.getInitializers().forEach(it -> rules.handOn(known, known.take(it)));
      }
    } else if (node instanceof FieldAccessNode field) {
      Value holder = touch(known, field.getReceiver());
      if (contract.isOwnerOrContainer((Type) field.getType())) {
        rules.handOn(known, holder);
      }
    } else if (node instanceof StringConversionNode text) {
      touch(known, text.getOperand());
    }
  }

  private Value touch(PathState known, Node node) {
    Value value = known.take(node);
    if (value instanceof Tracked) {
      rules.touch(known, value, requireNonNull(node.getTree()));
    }
    return value;
  }

  private static Value takeForGood(PathState known, LocalVariableNode variable) {
    return requireNonNullElse(known.values.remove(variable.getElement()), Plain.UNKNOWN);
  }

  private void setResult(PathState known, @Nullable Node result, Tree by) {
    Value value = result == null ? Plain.UNKNOWN : touch(known, result);
    rules.handOn(known, value);
    known.put(PathState.RESULT, value instanceof Tracked ? value : Plain.UNKNOWN);
    known.jump = by;
    known.thrown = null;
  }

  // Assignments

  private void assign(PathState known, AssignmentNode node, Consumer<PathState> next) {
    Node source = node.getExpression();
    if (!(node.getTarget() instanceof LocalVariableNode local)) {
      assignElsewhere(known, node);
      next.accept(known);
      return;
    }
    var variable = (Symbol) local.getElement();
    if (Body.isBoolean(variable.type)
        && (conditions.isTestedAgain(source) || source.getTree() instanceof LiteralTree)) {
      conditions.decide(
          known,
          source,
          (decided, outcome) -> {
            decided.write(variable, Plain.of(outcome));
            decided.give(node, Plain.of(outcome));
            next.accept(decided);
          });
      return;
    }
    Value value = known.take(source);
    if (Graph.isSelector(variable)) {
      rules.handOn(known, value); // A pattern may alias the selector.
      next.accept(known);
      return;
    } else if (value == Plain.UNKNOWN
        && contract.isOwner(variable.type)
        && !Graph.isMadeUp(variable)
        && !isImmortal(source)) {
      Tree origin = body.pathTo(source.getTree()) == null ? node.getTree() : source.getTree();
      value = known.create(requireNonNull(origin), Status.of(Role.EITHER));
    }
    boolean overwrites = known.read(variable) instanceof Tracked;
    known.write(variable, value);
    if (node.getTree() instanceof AssignmentTree tree) {
      if (!Graph.isChoice(variable)) {
        rules.loansOutlive(known, value); // The variable may be an outer block's.
      }
      if (body.pathTo(tree) != null) {
        known.give(node, value);
        if (overwrites) {
          collectOverwritten(known, tree);
        }
      }
    }
    next.accept(known);
  }

  private void assignElsewhere(PathState known, AssignmentNode node) {
    Value value = touch(known, node.getExpression());
    Tree source = node.getExpression().getTree();
    Symbol variable =
        node.getTarget() instanceof FieldAccessNode field ? (Symbol) field.getElement() : null;
    if (source != null && value instanceof Tracked) {
      if (node.getTarget().getTree() instanceof ArrayAccessTree element
          && !Containers.outlivesMethod(element.getExpression())) {
        rules.handOn(known, value);
      } else if (variable != null
          && (Contract.isBorrowed(variable)
              || (known.status(value).role() == Role.BORROWED
                  && rules.summaries.variables.onlyRefers(variable, getType(source))))) {
        rules.handOn(known, value);
      } else {
        storeInField(known, value, source, PathState.variableOf(node.getTarget()));
      }
    }
    known.give(node, value);
    if (variable != null) {
      Symbol own = PathState.variableOf(node.getTarget());
      boolean overwrites = fields.owns(own) && known.read(own) instanceof Tracked;
      known.write(
          variable, own == null ? known.read(variable) : fields.owns(own) ? value : Plain.UNKNOWN);
      if (overwrites && node.getTree() instanceof AssignmentTree tree) {
        collectOverwritten(known, tree);
      }
    }
  }

  private void storeInField(PathState known, Value value, Tree source, @Nullable Symbol own) {
    boolean wasOwned = known.status(value).mustBeClosed();
    rules.keep(known, value, source, "kept in a field");
    rules.store(known, value, source);
    if (wasOwned && fields.owns(own)) {
      known.update(value, it -> it.as(Role.FIELD));
    }
  }

  private void collectOverwritten(PathState known, AssignmentTree tree) {
    rules.collect(
        known,
        tree,
        () ->
            "before %s is overwritten at line %s"
                .formatted(
                    rules.quote(tree.getVariable()), rules.findings.endLine(tree.getVariable())));
  }

  private static boolean isImmortal(Node source) {
    return source.getTree() instanceof MethodInvocationTree call
        && Contract.isLibrary(getSymbol(call), "immortal");
  }

  // Statements

  private void pass(PathState known, Mark mark) {
    switch (mark.kind) {
      case START -> {
        if (mark.at instanceof IfTree choice) {
          doubtfulIn(choice).forEach(variable -> rules.handOn(known, known.read(variable)));
        } else {
          forgetConditionsIn(known, mark.at);
        }
      }
      case JUMP -> {
        known.jump = mark.at;
        if (mark.at instanceof ReturnTree) {
          setResult(known, /* result= */ null, mark.at);
        } else if (mark.at instanceof ContinueTree) {
          known.facts.clear();
        }
      }
      case CATCH -> enterCatch(known, (CatchTree) mark.at);
      case RESULT -> {
        if (captures.returnsValue()) {
          setResult(known, mark.value, mark.at);
        } else {
          endStatement(known, mark.at);
        }
      }
      case END -> endStatement(known, mark.at);
    }
  }

  private void endStatement(PathState known, Tree statement) {
    TreePath path = requireNonNull(body.pathTo(statement));
    if (statement instanceof IfTree choice) {
      doubtfulIn(choice).forEach(variable -> known.replace(known.read(variable), Plain.UNKNOWN));
    }
    if (Graph.isLoop(path.getParentPath().getLeaf()) && !(statement instanceof VariableTree)) {
      forgetConditionsIn(known, path.getParentPath().getLeaf());
    }
    known.facts.keySet().removeIf(key -> body.placesOf(key).higher(body.end(statement)) == null);
    int start = getStartPosition(statement);
    if (known
        .values
        .keySet()
        .removeIf(key ->
            key instanceof PathState.Operand it && (it.position() < 0 || it.position() >= start))) {
      rules.collect(
          known,
          statement,
          () ->
              "before it is dropped at line "
                  + rules.findings.endLine(statement)
                  + (known.branch != null && body.contains(statement, known.branch)
                      ? ", when " + rules.quote(known.branch) + " is " + known.branchOutcome
                      : ""));
    } else if (statement instanceof ExpressionStatementTree || statement instanceof VariableTree) {
      rules.collect(
          known,
          statement,
          () -> "before it is dropped at line " + rules.findings.endLine(statement));
    }
    dropVariables(known, statement);
    if (known.jump != null
        && known.thrown == null
        && !(known.jump instanceof ReturnTree)
        && !body.isInFinally(statement)) {
      known.jump = null;
    }
  }

  /** Dropping a variable that nothing names again keeps states small, and lets equal ones merge. */
  private void dropVariables(PathState known, Tree statement) {
    Set<Tracked> lenders = new HashSet<>();
    known.statuses.values().forEach(status -> lenders.addAll(status.lenders()));
    boolean dropped =
        known
            .values
            .entrySet()
            .removeIf(entry ->
                entry.getKey() instanceof Symbol variable
                    && Contract.isLocal(variable)
                    && !Graph.isMadeUp(variable)
                    && (body.isOutOfScope(variable, statement)
                        || (body.isDead(variable, statement)
                            && !(entry.getValue() instanceof Tracked tracked
                                && (known.status(tracked).mustBeClosed()
                                    || lenders.contains(tracked))))));
    if (dropped) {
      collect(known, statement);
    }
  }

  private void enterCatch(PathState known, CatchTree handler) {
    var statement = (TryTree) requireNonNull(body.pathTo(handler)).getParentPath().getLeaf();
    if (known.isGuess) {
      // The exception may have come from anywhere in the try, so whatever that changes is in doubt.
      for (Tree part :
          Stream.concat(statement.getResources().stream(), Stream.of(statement.getBlock()))
              .toList()) {
        Mentions inside = body.mentionsIn(part);
        for (Object key : List.copyOf(known.values.keySet())) {
          if (key instanceof Symbol it && (inside.mayGiveUp(it) || inside.assigns(it))) {
            known.replace(known.read(it), Plain.UNKNOWN);
          }
        }
      }
      fields.forget(known);
    }
    dropVariables(known, handler.getParameter());
    collect(known, statement);
    known.isGuess = false;
    known.thrown = null;
    known.jump = null;
  }

  private void collect(PathState known, Tree code) {
    rules.collect(known, code, () -> rules.findings.describe(known, code));
  }

  /** A call may answer differently in each round of a loop. */
  private void forgetConditionsIn(PathState known, Tree loop) {
    known
        .facts
        .keySet()
        .removeIf(key ->
            !body.placesOf(key).subSet(getStartPosition(loop), body.end(loop) + 1).isEmpty());
  }

  /**
   * A test of a variable that records progress may be just right, in a way that we cannot follow.
   * Returns the variables whose fate hangs on one. A loop's counter says nothing of those inside
   * it.
   */
  private Set<Symbol> doubtfulIn(IfTree tree) {
    return doubts.computeIfAbsent(
        tree,
        unused -> {
          Set<Symbol> doubtful = new HashSet<>();
          for (Symbol tested : body.mentionsIn(tree.getCondition()).variables()) {
            if (recordsProgress(tested)) {
              Mentions inside = body.mentionsIn(tree);
              inside.variables().stream()
                  .filter(it -> inside.assigns(it) || inside.mayGiveUp(it))
                  .filter(it -> !body.countsALoop(tested) || !body.isDeclaredFrom(it, tested))
                  .forEach(doubtful::add);
            }
          }
          return doubtful;
        });
  }

  private boolean recordsProgress(Symbol variable) {
    return Contract.isLocal(variable)
        && !isConsideredFinal(variable)
        && !Body.isBoolean(variable.type)
        && !contract.isOwner(variable.type);
  }
}
