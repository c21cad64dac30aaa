package io.arc4j.errorprone.internal.rules;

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
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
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
 * Splits a state by the outcome of a condition. It remembers an outcome that the method tests
 * again, so that {@code if (x) a.close(); ... if (!x) a.close();} has two paths and not four.
 */
final class Conditions {
  private final Rules rules;
  private final Body body;

  // The left operands of && and ||, whose outcomes are needed again where their paths meet.
  private final Set<Node> neededAgain = Collections.newSetFromMap(new IdentityHashMap<>());

  Conditions(ControlFlowGraph graph, Rules rules) {
    this.rules = rules;
    this.body = rules.body;
    for (Node node : graph.getAllNodes()) {
      if (node instanceof ConditionalAndNode || node instanceof ConditionalOrNode) {
        neededAgain.add(((BinaryOperationNode) node).getLeftOperand());
      }
    }
  }

  /** Gives the state to {@code next} once for each way that the branch can go. */
  void branch(PathState known, Node condition, BiConsumer<PathState, Boolean> next) {
    if (condition instanceof CaseNode clause && isLastOfAnEnum(clause.getTree())) {
      next.accept(known, true);
      return;
    }
    decide(
        known,
        condition,
        (decided, outcome) -> {
          if (neededAgain.contains(condition)) {
            decided.give(condition, Plain.of(outcome));
          }
          next.accept(decided, outcome);
        });
  }

  /** Runs a node if it is a logical operator or a test of an owner, and returns whether it was. */
  boolean tryRun(PathState known, Node node, Consumer<PathState> next) {
    BiConsumer<PathState, Boolean> finish =
        (decided, outcome) -> {
          decided.give(node, Plain.of(outcome));
          next.accept(decided);
        };
    if (node instanceof ConditionalNotNode not) {
      decide(known, not.getOperand(), (decided, outcome) -> finish.accept(decided, !outcome));
    } else if (node instanceof ConditionalAndNode || node instanceof ConditionalOrNode) {
      var operator = (BinaryOperationNode) node;
      boolean shortCut = node instanceof ConditionalOrNode;
      if (known.values.remove(PathState.Operand.of(operator.getLeftOperand()))
          == Plain.of(shortCut)) {
        finish.accept(known, shortCut);
      } else {
        decide(known, operator.getRightOperand(), finish);
      }
    } else if (node instanceof EqualToNode || node instanceof NotEqualNode) {
      compare(known, (BinaryOperationNode) node, finish, next);
    } else if (node instanceof InstanceOfNode test) {
      testType(known, test, finish, next);
    } else {
      return false;
    }
    return true;
  }

  /** Splits on a call of isOpen(). */
  void testOpen(PathState known, Node call, Tracked handle, Consumer<PathState> next) {
    split(
        known,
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

  /** Splits on whether a container of owners is empty. An empty one needs no closing. */
  void testEmpty(
      PathState known, Node call, Value container, boolean trueIfEmpty, Consumer<PathState> next) {
    split(
        known,
        call,
        (decided, outcome) -> {
          if (outcome == trueIfEmpty) {
            decided.replace(container, Plain.UNKNOWN);
          }
          decided.give(call, Plain.of(outcome));
          next.accept(decided);
        });
  }

  /** Whether deciding a condition now would tell a later test anything. */
  boolean isTestedAgain(Node condition) {
    Tree tree = condition.getTree();
    return body.pathTo(tree) != null && body.placesOf(body.keyOf(requireNonNull(tree))).size() > 1;
  }

  void decide(PathState known, Node condition, BiConsumer<PathState, Boolean> next) {
    Tree tree = condition.getTree();
    Value value = known.take(condition);
    Boolean constant = tree == null ? null : constValue(tree, Boolean.class);
    if (value == Plain.TRUE || value == Plain.FALSE || constant != null) {
      if (condition instanceof LocalVariableNode) {
        noteBranch(known, condition, value == Plain.TRUE);
      }
      next.accept(known, constant == null ? value == Plain.TRUE : constant);
    } else if (condition instanceof LocalVariableNode local) {
      split(
          known,
          condition,
          (decided, outcome) -> {
            decided.put(local.getElement(), Plain.of(outcome));
            next.accept(decided, outcome);
          });
    } else if (tree != null && isTestedAgain(condition)) {
      String key = body.keyOf(tree);
      split(
          known,
          condition,
          (decided, outcome) -> {
            boolean positive = outcome != isNegated(tree);
            if (requireNonNullElse(decided.facts.put(key, positive), positive) == positive) {
              next.accept(decided, outcome);
            }
          });
    } else {
      split(known, condition, next);
    }
  }

  void split(PathState known, Node condition, BiConsumer<PathState, Boolean> next) {
    PathState other = known.copy();
    noteBranch(known, condition, true);
    next.accept(known, true);
    noteBranch(other, condition, false);
    next.accept(other, false);
  }

  private void noteBranch(PathState known, Node condition, boolean outcome) {
    if (condition.getTree() instanceof ExpressionTree tree && body.pathTo(tree) != null) {
      known.branch = tree;
      known.branchOutcome = outcome;
    }
  }

  private void compare(
      PathState known,
      BinaryOperationNode test,
      BiConsumer<PathState, Boolean> finish,
      Consumer<PathState> next) {
    Value left = known.take(test.getLeftOperand());
    Value right = known.take(test.getRightOperand());
    boolean ifEqual = test instanceof EqualToNode;
    Value subject = left == Plain.NULL ? right : left;
    if (left != Plain.NULL && right != Plain.NULL) {
      // They may be one owner, which we would count twice.
      if (rules.contract.isOwner((Type) test.getLeftOperand().getType())
          && rules.contract.isOwner((Type) test.getRightOperand().getType())) {
        rules.handOn(known, left);
        rules.handOn(known, right);
        known.replace(left, Plain.UNKNOWN);
        known.replace(right, Plain.UNKNOWN);
      }
      next.accept(known);
    } else if (subject == Plain.NULL) {
      finish.accept(known, ifEqual);
    } else if (subject instanceof Tracked) {
      split(
          known,
          test,
          (decided, outcome) -> {
            if (outcome == ifEqual) {
              decided.replace(subject, Plain.NULL);
            }
            finish.accept(decided, outcome);
          });
    } else if (subject
        == Plain.TRUE) { // What an offer that returns its occupant gives if it fails.
      finish.accept(known, !ifEqual);
    } else {
      next.accept(known);
    }
  }

  private void testType(
      PathState known,
      InstanceOfNode test,
      BiConsumer<PathState, Boolean> finish,
      Consumer<PathState> next) {
    Value subject = known.take(test.getOperand());
    if (subject == Plain.NULL) {
      finish.accept(known, false);
    } else if (subject instanceof Tracked) {
      split(
          known,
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
      next.accept(known);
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
