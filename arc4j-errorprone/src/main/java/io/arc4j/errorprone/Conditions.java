package io.arc4j.errorprone;

import static com.google.common.collect.Iterables.getLast;
import static com.google.errorprone.util.ASTHelpers.constValue;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.sun.source.tree.BindingPatternTree;
import com.sun.source.tree.CaseTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.SwitchTree;
import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.checkerframework.errorprone.dataflow.cfg.node.BinaryOperationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.CaseNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ConditionalAndNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ConditionalNotNode;
import org.checkerframework.errorprone.dataflow.cfg.node.ConditionalOrNode;
import org.checkerframework.errorprone.dataflow.cfg.node.EqualToNode;
import org.checkerframework.errorprone.dataflow.cfg.node.InstanceOfNode;
import org.checkerframework.errorprone.dataflow.cfg.node.LocalVariableNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.NotEqualNode;

/**
 * Splits a world by the outcome of a condition. It remembers an outcome that the method tests
 * again, so that {@code if (x) a.close(); ... if (!x) a.close();} has two paths and not four.
 */
final class Conditions {
  private final Effects effects;
  private final Body body;

  // The left operands of && and ||, whose outcomes are needed again where their paths meet.
  private final Set<Node> neededAgain = Collections.newSetFromMap(new IdentityHashMap<>());

  Conditions(ControlFlowGraph graph, Effects effects) {
    this.effects = effects;
    this.body = effects.body;
    for (Node node : graph.getAllNodes()) {
      if (node instanceof ConditionalAndNode || node instanceof ConditionalOrNode) {
        neededAgain.add(((BinaryOperationNode) node).getLeftOperand());
      }
    }
  }

  /** Gives the world to {@code next} once for each way that the branch can go. */
  void branch(World world, Node condition, BiConsumer<World, Boolean> next) {
    if (condition instanceof CaseNode clause && isLastOfAnEnum(clause.getTree())) {
      next.accept(world, true);
      return;
    }
    decide(
        world,
        condition,
        (decided, outcome) -> {
          if (neededAgain.contains(condition)) {
            decided.give(condition, Plain.of(outcome));
          }
          next.accept(decided, outcome);
        });
  }

  /** Runs a node if it is a logical operator or a test of an owner, and returns whether it was. */
  boolean tryRun(World world, Node node, Consumer<World> next) {
    BiConsumer<World, Boolean> finish =
        (decided, outcome) -> {
          decided.give(node, Plain.of(outcome));
          next.accept(decided);
        };
    if (node instanceof ConditionalNotNode not) {
      decide(world, not.getOperand(), (decided, outcome) -> finish.accept(decided, !outcome));
    } else if (node instanceof ConditionalAndNode || node instanceof ConditionalOrNode) {
      var operator = (BinaryOperationNode) node;
      boolean shortCut = node instanceof ConditionalOrNode;
      if (world.values.remove(World.Operand.of(operator.getLeftOperand())) == Plain.of(shortCut)) {
        finish.accept(world, shortCut);
      } else {
        decide(world, operator.getRightOperand(), finish);
      }
    } else if (node instanceof EqualToNode || node instanceof NotEqualNode) {
      compare(world, (BinaryOperationNode) node, finish, next);
    } else if (node instanceof InstanceOfNode test) {
      testType(world, test, finish, next);
    } else {
      return false;
    }
    return true;
  }

  /** Splits on a call of isOpen(). */
  void testOpen(World world, Node call, Cell handle, Consumer<World> next) {
    split(
        world,
        call,
        (decided, isOpen) -> {
          if (!isOpen) {
            decided.replace(handle, Plain.UNKNOWN);
          } else if (decided.status(handle).endedAt() != null) {
            return;
          }
          decided.give(call, Plain.of(isOpen));
          next.accept(decided);
        });
  }

  /** Whether deciding a condition now would tell a later test anything. */
  boolean isTestedAgain(Node condition) {
    Tree tree = condition.getTree();
    return body.pathTo(tree) != null && body.placesOf(body.keyOf(requireNonNull(tree))).size() > 1;
  }

  void decide(World world, Node condition, BiConsumer<World, Boolean> next) {
    Tree tree = condition.getTree();
    Value value = world.take(condition);
    Boolean constant = tree == null ? null : constValue(tree, Boolean.class);
    if (value == Plain.TRUE || value == Plain.FALSE || constant != null) {
      if (condition instanceof LocalVariableNode) {
        noteBranch(world, condition, value == Plain.TRUE);
      }
      next.accept(world, constant == null ? value == Plain.TRUE : constant);
    } else if (condition instanceof LocalVariableNode local) {
      split(
          world,
          condition,
          (decided, outcome) -> {
            decided.put(local.getElement(), Plain.of(outcome));
            next.accept(decided, outcome);
          });
    } else if (tree != null && isTestedAgain(condition)) {
      String key = body.keyOf(tree);
      split(
          world,
          condition,
          (decided, outcome) -> {
            boolean positive = outcome != isNegated(tree);
            if (requireNonNullElse(decided.facts.put(key, positive), positive) == positive) {
              next.accept(decided, outcome);
            }
          });
    } else {
      split(world, condition, next);
    }
  }

  void split(World world, Node condition, BiConsumer<World, Boolean> next) {
    World other = world.copy();
    noteBranch(world, condition, true);
    next.accept(world, true);
    noteBranch(other, condition, false);
    next.accept(other, false);
  }

  private void noteBranch(World world, Node condition, boolean outcome) {
    if (condition.getTree() instanceof ExpressionTree tree && body.pathTo(tree) != null) {
      world.branch = tree;
      world.branchOutcome = outcome;
    }
  }

  private void compare(
      World world,
      BinaryOperationNode test,
      BiConsumer<World, Boolean> finish,
      Consumer<World> next) {
    Value left = world.take(test.getLeftOperand());
    Value right = world.take(test.getRightOperand());
    boolean ifEqual = test instanceof EqualToNode;
    Value subject = left == Plain.NULL ? right : left;
    if (left != Plain.NULL && right != Plain.NULL) {
      // They may be one owner, which we would count twice.
      if (effects.contract.isOwner((Type) test.getLeftOperand().getType())
          && effects.contract.isOwner((Type) test.getRightOperand().getType())) {
        effects.handOn(world, left);
        effects.handOn(world, right);
        world.replace(left, Plain.UNKNOWN);
        world.replace(right, Plain.UNKNOWN);
      }
      next.accept(world);
    } else if (subject == Plain.NULL) {
      finish.accept(world, ifEqual);
    } else if (subject instanceof Cell) {
      split(
          world,
          test,
          (decided, outcome) -> {
            if (outcome == ifEqual) {
              decided.replace(subject, Plain.NULL);
            }
            finish.accept(decided, outcome);
          });
    } else if (subject
        == Plain.TRUE) { // What an offer that returns its occupant gives if it fails.
      finish.accept(world, !ifEqual);
    } else {
      next.accept(world);
    }
  }

  private void testType(
      World world, InstanceOfNode test, BiConsumer<World, Boolean> finish, Consumer<World> next) {
    Value subject = world.take(test.getOperand());
    if (subject == Plain.NULL) {
      finish.accept(world, false);
    } else if (subject instanceof Cell) {
      split(
          world,
          test,
          (decided, outcome) -> {
            Tree pattern = test.getTree().getPattern();
            if (outcome && pattern instanceof BindingPatternTree binding) {
              decided.write(getSymbol(binding.getVariable()), subject);
            } else if (!outcome || pattern != null) {
              decided.replace(subject, Plain.UNKNOWN);
            }
            finish.accept(decided, outcome);
          });
    } else {
      next.accept(world);
    }
  }

  /** A switch that lists an enum's constants is taken to list them all. */
  private boolean isLastOfAnEnum(CaseTree clause) {
    return requireNonNull(body.pathTo(clause)).getParentPath().getLeaf()
            instanceof SwitchTree choice
        && requireNonNull(getType(choice.getExpression())).tsym.isEnum()
        && getLast(choice.getCases()).equals(clause)
        && choice.getCases().stream().noneMatch(it -> it.getExpressions().isEmpty());
  }

  private static boolean isNegated(Tree atom) {
    return switch (atom.getKind()) {
      case NOT_EQUAL_TO, GREATER_THAN_EQUAL, LESS_THAN_EQUAL -> true;
      default -> false;
    };
  }
}
