package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.constValue;
import static com.google.errorprone.util.ASTHelpers.getReceiver;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BindingPatternTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.InstanceOfTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnaryTree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.lang.model.type.TypeKind;
import org.jspecify.annotations.Nullable;

/**
 * Splits the worlds by the outcome of a condition. It remembers an outcome that the method tests
 * again, so that `if (x) a.close(); ... if (!x) a.close();` has two paths and not four.
 */
final class Conditions {
  private final Paths paths;
  private final Expressions expressions;
  private final Effects effects;
  private final VisitorState state;

  // How often each comparison or call that gives a boolean stands in the method.
  private final Map<Object, Integer> occurrences = new HashMap<>();

  Conditions(Tree body, Paths paths, Expressions expressions, Effects effects, VisitorState state) {
    this.paths = paths;
    this.expressions = expressions;
    this.effects = effects;
    this.state = state;
    keysIn(body).forEach(key -> occurrences.merge(key, 1, Integer::sum));
  }

  /** Returns what a world's facts would call each boolean expression in the code. */
  List<Object> keysIn(Tree code) {
    List<Object> keys = new ArrayList<>();
    Mentions.forEach(
        code,
        tree -> {
          if (tree instanceof ExpressionTree expression && isBoolean(getType(expression))) {
            keys.add(keyOf(expression));
          }
        });
    return keys;
  }

  static boolean isBoolean(@Nullable Type type) {
    return type != null && type.getKind() == TypeKind.BOOLEAN;
  }

  /** Leaves the worlds in which the condition is true, and returns those in which it is false. */
  List<World> test(ExpressionTree condition) {
    ExpressionTree tree = stripParentheses(condition);
    Boolean constant = constValue(tree, Boolean.class);
    if (constant != null) {
      return constant ? List.of() : paths.take();
    }
    return switch (tree.getKind()) {
      case LOGICAL_COMPLEMENT -> invert(test(((UnaryTree) tree).getExpression()));
      case CONDITIONAL_AND -> both((BinaryTree) tree, /* negated= */ false);
      case CONDITIONAL_OR -> invert(both((BinaryTree) tree, /* negated= */ true));
      default -> isNegated(tree) ? invert(testAtom(tree)) : testAtom(tree);
    };
  }

  private List<World> both(BinaryTree tree, boolean negated) {
    List<World> failed = new ArrayList<>();
    for (ExpressionTree operand : List.of(tree.getLeftOperand(), tree.getRightOperand())) {
      failed.addAll(negated ? invert(test(operand)) : test(operand));
    }
    return failed;
  }

  private List<World> invert(List<World> falseWorlds) {
    List<World> trueWorlds = paths.take();
    paths.join(falseWorlds);
    return trueWorlds;
  }

  /** Tests a condition in its positive form: `a == b` for `a != b`, and so on. */
  private List<World> testAtom(ExpressionTree atom) {
    ExpressionTree subject = subjectOf(atom);
    expressions.evaluate(subject == null ? atom : subject);
    Object key = keyOf(atom);
    boolean remember = key instanceof Symbol || occurrences.getOrDefault(key, 0) > 1;
    List<World> failed = new ArrayList<>();
    List<World> passed = new ArrayList<>();
    for (World before : paths.take()) {
      for (boolean outcome : new boolean[] {true, false}) {
        World world = before.copy();
        Value value = world.pop();
        boolean isDecidedByValue = subject != null && value != Plain.UNKNOWN;
        if (isDecidedByValue
            ? assume(world, atom, value, outcome)
            : world.facts.getOrDefault(key, outcome) == outcome) {
          if (remember && !isDecidedByValue) {
            world.facts.put(key, outcome);
          }
          world.branch = effects.quote(atom) + " is " + (outcome != isNegated(atom));
          (outcome ? passed : failed).add(world);
        }
      }
    }
    paths.join(passed);
    return failed;
  }

  /** Applies what an outcome says of its subject. Returns false if the outcome is impossible. */
  private boolean assume(World world, ExpressionTree atom, Value value, boolean outcome) {
    boolean isAbsent = atom instanceof BinaryTree == outcome; // Null, closed, or of another type.
    if (value == Plain.NULL) {
      return isAbsent;
    } else if (!isAbsent) {
      if (atom instanceof InstanceOfTree test
          && test.getPattern() instanceof BindingPatternTree binding) {
        world.write(getSymbol(binding.getVariable()), value);
      }
      return !(atom instanceof MethodInvocationTree
          && value instanceof Cell cell
          && world.status(cell).endedAt() != null);
    }
    world.replace(value, atom instanceof BinaryTree ? Plain.NULL : Plain.UNKNOWN);
    return true;
  }

  /** Returns the x of `x == null`, `x instanceof T` and `x.isOpen()`. */
  private static @Nullable ExpressionTree subjectOf(ExpressionTree atom) {
    if (atom instanceof BinaryTree test) {
      if (test.getRightOperand().getKind() == Tree.Kind.NULL_LITERAL) {
        return test.getLeftOperand();
      }
      return test.getLeftOperand().getKind() == Tree.Kind.NULL_LITERAL
          ? test.getRightOperand()
          : null;
    } else if (atom instanceof InstanceOfTree test) {
      return test.getExpression();
    }
    return atom instanceof MethodInvocationTree call
            && Contract.isLibrary(getSymbol(call), "isOpen")
        ? getReceiver(call)
        : null;
  }

  private static boolean isNegated(ExpressionTree atom) {
    return switch (atom.getKind()) {
      case NOT_EQUAL_TO, GREATER_THAN_EQUAL, LESS_THAN_EQUAL -> true;
      default -> false;
    };
  }

  /** The same for a comparison and for its opposite. */
  private Object keyOf(ExpressionTree atom) {
    if (atom instanceof IdentifierTree variable && Contract.isLocal(getSymbol(variable))) {
      return requireNonNull(getSymbol(variable));
    }
    if (!(atom instanceof BinaryTree comparison)) {
      return String.valueOf(state.getSourceForNode(atom));
    }
    Tree.Kind positive =
        switch (comparison.getKind()) {
          case NOT_EQUAL_TO -> Tree.Kind.EQUAL_TO;
          case GREATER_THAN_EQUAL -> Tree.Kind.LESS_THAN;
          case LESS_THAN_EQUAL -> Tree.Kind.GREATER_THAN;
          default -> comparison.getKind();
        };
    return state.getSourceForNode(comparison.getLeftOperand())
        + " "
        + positive
        + " "
        + state.getSourceForNode(comparison.getRightOperand());
  }
}
