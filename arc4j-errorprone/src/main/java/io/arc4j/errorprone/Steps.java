package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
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
import io.arc4j.errorprone.Graph.Mark;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Trust;
import io.arc4j.errorprone.World.Value;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

/** What each node of a body's graph does to a world. */
final class Steps {
  final Conditions conditions;
  final OwnedFields fields;

  private final Calls calls;
  private final Captures captures;
  private final Effects effects;
  private final Body body;
  private final Contract contract;
  private final VisitorState state;
  private final Map<Tree, Set<Symbol>> doubts = new HashMap<>();

  Steps(ControlFlowGraph graph, Effects effects, VisitorState state) {
    this.effects = effects;
    this.body = effects.body;
    this.contract = effects.contract;
    this.state = state;
    this.conditions = new Conditions(graph, effects);
    this.fields = new OwnedFields(effects);
    this.captures = new Captures(effects, fields);
    this.calls = new Calls(effects, conditions, fields, state);
  }

  /** Gives each world that comes out of the node to {@code next}, or to {@code failed}. */
  void run(World world, Node node, Consumer<World> next, Consumer<World> failed) {
    if (node instanceof MethodInvocationNode || node instanceof ObjectCreationNode) {
      calls.run(world, node, next, failed);
    } else if (node instanceof AssignmentNode assignment) {
      assign(world, assignment, next);
    } else if (node instanceof ThrowNode thrower) {
      effects.handOn(world, world.take(thrower.getExpression()));
      failed.accept(
          Calls.throwing(
              world, requireNonNull(node.getTree()), (Type) thrower.getExpression().getType()));
    } else if (!conditions.tryRun(world, node, next)) {
      runPlain(world, node);
      if (node instanceof MarkerNode && node.getBlock() instanceof ExceptionBlock) {
        // A finally block has ended, and its exception goes on.
        world.thrown = requireNonNullElse(world.thrown, state.getSymtab().throwableType);
        failed.accept(world);
      } else {
        next.accept(world);
      }
    }
  }

  /** Ends the body, by a return or an exception. */
  void exit(World world) {
    Tree result = world.jump instanceof ReturnTree it ? it.getExpression() : world.jump;
    if (world.thrown == null && result != null) {
      leave(world, world.read(World.RESULT), result);
    }
    fields.exit(world);
    if (body.method != null && Summaries.isRecordConstructor(getSymbol(body.method))) {
      getSymbol(body.method).getParameters().forEach(it -> effects.handOn(world, world.read(it)));
    }
    world.values.clear();
    collect(world, body.path.getLeaf());
  }

  private void leave(World world, Value value, Tree where) {
    boolean asOwned = body.method != null && !contract.lends(getSymbol(body.method));
    effects.leave(world, value, where, asOwned);
    if (asOwned) {
      fields.checkResult(world, value, where);
    } else if (captures.endsLoan(world, value)) {
      effects.report(
          world, Mistake.LOAN_LEAVES_FUNCTION, /* isBasic= */ false, where, effects.quote(where));
    }
  }

  private void runPlain(World world, Node node) {
    if (node instanceof Mark mark) {
      pass(world, mark);
    } else if (node instanceof NullLiteralNode) {
      world.give(node, Plain.NULL);
    } else if (node instanceof TypeCastNode cast) {
      world.give(node, world.take(cast.getOperand()));
    } else if (node instanceof TernaryExpressionNode choice) {
      world.give(node, takeForGood(world, choice.getTernaryExpressionVar()));
    } else if (node instanceof SwitchExpressionNode choice) {
      world.give(node, takeForGood(world, choice.getSwitchExpressionVar()));
      dropVariables(world, choice.getTree());
      world.jump = world.jump instanceof YieldTree ? null : world.jump;
    } else if (node instanceof ReturnNode statement) {
      setResult(world, statement.getResult(), statement.getTree());
    } else if (node instanceof VariableDeclarationNode declaration) {
      world.put(getSymbol(declaration.getTree()), Plain.UNKNOWN);
    } else if (node instanceof FunctionalInterfaceNode || node instanceof ClassDeclarationNode) {
      world.give(node, captures.capture(world, requireNonNull(node.getTree())));
    } else if (node instanceof ArrayCreationNode array) {
      if (body.pathTo(array.getTree()) != null) { // Otherwise it holds a call's varargs.
        array.getInitializers().forEach(it -> effects.handOn(world, world.take(it)));
      }
    } else if (node instanceof FieldAccessNode field) {
      Value holder = touch(world, field.getReceiver());
      if (contract.isOwner((Type) field.getType())) {
        effects.handOn(world, holder);
      }
    } else if (node instanceof StringConversionNode text) {
      touch(world, text.getOperand());
    }
  }

  private Value touch(World world, Node node) {
    Value value = world.take(node);
    if (value instanceof Cell) {
      effects.touch(world, value, requireNonNull(node.getTree()));
    }
    return value;
  }

  private static Value takeForGood(World world, LocalVariableNode variable) {
    return requireNonNullElse(world.values.remove(variable.getElement()), Plain.UNKNOWN);
  }

  private void setResult(World world, @Nullable Node result, Tree by) {
    Value value = result == null ? Plain.UNKNOWN : touch(world, result);
    effects.handOn(world, value);
    world.put(World.RESULT, value instanceof Cell ? value : Plain.UNKNOWN);
    world.jump = by;
    world.thrown = null;
  }

  // Assignments

  private void assign(World world, AssignmentNode node, Consumer<World> next) {
    Node source = node.getExpression();
    if (!(node.getTarget() instanceof LocalVariableNode local)) {
      assignElsewhere(world, node);
      next.accept(world);
      return;
    }
    var variable = (Symbol) local.getElement();
    if (Body.isBoolean(variable.type)
        && (conditions.isTestedAgain(source) || source.getTree() instanceof LiteralTree)) {
      conditions.decide(
          world,
          source,
          (decided, outcome) -> {
            decided.write(variable, Plain.of(outcome));
            decided.give(node, Plain.of(outcome));
            next.accept(decided);
          });
      return;
    }
    Value value = world.take(source);
    String name = variable.name.toString();
    if (name.startsWith("switch#")) {
      effects.handOn(world, value); // A pattern may alias the selector.
      next.accept(world);
      return;
    } else if (value == Plain.UNKNOWN
        && contract.isOwner(variable.type)
        && !name.contains("#")
        && !isImmortal(source)) {
      Tree origin = body.pathTo(source.getTree()) == null ? node.getTree() : source.getTree();
      value =
          world.create(
              requireNonNull(origin), Status.of(Role.EITHER, Contract.isHandle(variable.type)));
    }
    boolean overwrites = world.read(variable) instanceof Cell;
    world.write(variable, value);
    if (node.getTree() instanceof AssignmentTree tree) {
      if (!name.startsWith("condExpr#")) {
        effects.outlive(world, value); // The variable may be an outer block's.
      }
      if (body.pathTo(tree) != null) {
        world.give(node, value);
        if (overwrites) {
          collectOverwritten(world, tree);
        }
      }
    }
    next.accept(world);
  }

  private void assignElsewhere(World world, AssignmentNode node) {
    Value value = touch(world, node.getExpression());
    Tree source = node.getExpression().getTree();
    Symbol variable =
        node.getTarget() instanceof FieldAccessNode field ? (Symbol) field.getElement() : null;
    if (source != null && value instanceof Cell) {
      if (node.getTarget().getTree() instanceof ArrayAccessTree element
          && !Containers.outlivesMethod(element.getExpression())) {
        effects.handOn(world, value);
      } else if (variable != null && Contract.isBorrowed(variable)) {
        effects.handOn(world, value);
      } else {
        storeInField(world, value, source, World.variableOf(node.getTarget()));
      }
    }
    world.give(node, value);
    if (variable != null) {
      Symbol own = World.variableOf(node.getTarget());
      boolean overwrites = fields.owns(own) && world.read(own) instanceof Cell;
      world.write(
          variable, own == null ? world.read(variable) : fields.owns(own) ? value : Plain.UNKNOWN);
      if (overwrites && node.getTree() instanceof AssignmentTree tree) {
        collectOverwritten(world, tree);
      }
    }
  }

  private void storeInField(World world, Value value, Tree source, @Nullable Symbol own) {
    boolean wasOwned = world.status(value).mustBeClosed();
    effects.keep(world, value, source, "kept in a field");
    effects.store(world, value, source, /* isBasic= */ true);
    if (wasOwned && fields.owns(own)) {
      world.update(value, it -> it.as(Role.FIELD));
    }
  }

  private void collectOverwritten(World world, AssignmentTree tree) {
    effects.collect(
        world,
        tree,
        () ->
            "before %s is overwritten at line %s"
                .formatted(
                    effects.quote(tree.getVariable()),
                    effects.findings.endLine(tree.getVariable())));
  }

  private static boolean isImmortal(Node source) {
    return source.getTree() instanceof MethodInvocationTree call
        && Contract.isLibrary(getSymbol(call), "immortal");
  }

  // Statements

  private void pass(World world, Mark mark) {
    switch (mark.kind) {
      case START -> {
        if (mark.at instanceof IfTree choice) {
          doubtfulIn(choice).forEach(variable -> effects.handOn(world, world.read(variable)));
        } else {
          forgetConditionsIn(world, mark.at);
        }
      }
      case JUMP -> {
        world.jump = mark.at;
        if (mark.at instanceof ReturnTree) {
          setResult(world, /* result= */ null, mark.at);
        } else if (mark.at instanceof ContinueTree) {
          world.facts.clear();
        }
      }
      case CATCH -> enterCatch(world, (CatchTree) mark.at);
      case RESULT -> {
        if (captures.returnsValue()) {
          setResult(world, mark.value, mark.at);
        } else {
          endStatement(world, mark.at);
        }
      }
      case END -> endStatement(world, mark.at);
    }
  }

  private void endStatement(World world, Tree statement) {
    TreePath path = requireNonNull(body.pathTo(statement));
    if (statement instanceof IfTree choice) {
      doubtfulIn(choice).forEach(variable -> world.replace(world.read(variable), Plain.UNKNOWN));
    }
    if (Graph.isLoop(path.getParentPath().getLeaf()) && !(statement instanceof VariableTree)) {
      forgetConditionsIn(world, path.getParentPath().getLeaf());
    }
    world.facts.keySet().removeIf(key -> body.placesOf(key).higher(body.end(statement)) == null);
    int start = getStartPosition(statement);
    if (world
        .values
        .keySet()
        .removeIf(key ->
            key instanceof World.Operand it && (it.position() < 0 || it.position() >= start))) {
      effects.collect(
          world,
          statement,
          () ->
              "before it is dropped at line "
                  + effects.findings.endLine(statement)
                  + (world.branch != null && body.contains(statement, world.branch)
                      ? ", when " + effects.quote(world.branch) + " is " + world.branchOutcome
                      : ""));
    } else if (statement instanceof ExpressionStatementTree || statement instanceof VariableTree) {
      effects.collect(
          world,
          statement,
          () -> "before it is dropped at line " + effects.findings.endLine(statement));
    }
    dropVariables(world, statement);
    if (world.jump != null
        && world.thrown == null
        && !(world.jump instanceof ReturnTree)
        && !body.isInFinally(statement)) {
      world.jump = null;
    }
  }

  /** Dropping a variable that nothing names again keeps worlds small, and lets equal ones merge. */
  private void dropVariables(World world, Tree statement) {
    Set<Cell> lenders = new HashSet<>();
    world.cells.values().forEach(status -> lenders.addAll(status.lenders()));
    boolean dropped =
        world
            .values
            .entrySet()
            .removeIf(entry ->
                entry.getKey() instanceof Symbol variable
                    && Contract.isLocal(variable)
                    && !variable.name.toString().contains("#")
                    && (body.isOutOfScope(variable, statement)
                        || (body.isDead(variable, statement)
                            && !(entry.getValue() instanceof Cell cell
                                && (world.status(cell).mustBeClosed()
                                    || lenders.contains(cell))))));
    if (dropped) {
      collect(world, statement);
    }
  }

  private void enterCatch(World world, CatchTree handler) {
    var statement = (TryTree) requireNonNull(body.pathTo(handler)).getParentPath().getLeaf();
    if (world.trust == Trust.NONE) {
      // The exception may have come from anywhere in the try, so whatever that changes is in doubt.
      for (Tree part :
          Stream.concat(statement.getResources().stream(), Stream.of(statement.getBlock()))
              .toList()) {
        Mentions inside = body.mentionsIn(part);
        for (Object key : List.copyOf(world.values.keySet())) {
          if (key instanceof Symbol it && (inside.mayGiveUp(it) || inside.assigns(it))) {
            world.replace(world.read(it), Plain.UNKNOWN);
          }
        }
      }
      fields.forget(world);
    }
    dropVariables(world, handler.getParameter());
    collect(world, statement);
    world.trust = world.trust == Trust.NONE ? Trust.BASIC : world.trust;
    world.thrown = null;
    world.jump = null;
  }

  private void collect(World world, Tree code) {
    effects.collect(world, code, () -> effects.findings.describe(world, code));
  }

  /** A call may answer differently in each round of a loop. */
  private void forgetConditionsIn(World world, Tree loop) {
    world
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
