package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.ArrayAccessTree;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.CompoundAssignmentTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.InstanceOfTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewArrayTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.SwitchExpressionTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TypeCastTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Role;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs expressions. Each leaves one value on the stack of every world that gets through it. */
final class Expressions {
  final Conditions conditions;
  final Calls calls;

  private final TreePath body;
  private final Paths paths;
  private final Statements statements;
  private final Effects effects;
  private final VisitorState state;

  Expressions(
      TreePath body, Paths paths, Statements statements, Effects effects, VisitorState state) {
    this.body = body;
    this.paths = paths;
    this.statements = statements;
    this.effects = effects;
    this.state = state;
    this.calls = new Calls(paths, effects, state);
    this.conditions = new Conditions(body.getLeaf(), paths, this, effects, state);
  }

  void evaluate(@Nullable ExpressionTree expression) {
    if (expression instanceof ParenthesizedTree tree) {
      evaluate(tree.getExpression());
    } else if (expression instanceof TypeCastTree tree) {
      evaluate(tree.getExpression());
    } else if (expression instanceof LiteralTree tree && tree.getKind() == Tree.Kind.NULL_LITERAL) {
      paths.each(world -> world.push(Plain.NULL));
    } else if (expression instanceof IdentifierTree tree) {
      paths.each(world -> {
        world.push(world.read(getSymbol(tree)));
        effects.read(world, world.top(), tree);
      });
    } else if (expression instanceof AssignmentTree tree) {
      assign(tree);
    } else if (expression instanceof ConditionalExpressionTree tree) {
      List<World> otherwise = conditions.test(tree.getCondition());
      evaluate(tree.getTrueExpression());
      List<World> done = paths.take();
      paths.join(otherwise);
      evaluate(tree.getFalseExpression());
      paths.join(done);
    } else if (expression instanceof SwitchExpressionTree tree) {
      statements.runSwitch(tree, tree.getExpression(), tree.getCases());
    } else if (expression instanceof MethodInvocationTree tree) {
      ExpressionTree receiver =
          tree.getMethodSelect() instanceof MemberSelectTree select ? select.getExpression() : null;
      evaluate(receiver);
      tree.getArguments().forEach(this::evaluate);
      calls.apply(
          tree,
          getSymbol(tree),
          receiver,
          tree.getArguments(),
          requireNonNull(getType(tree.getMethodSelect())).getThrownTypes());
    } else if (expression instanceof NewClassTree tree) {
      evaluate(tree.getEnclosingExpression());
      tree.getArguments().forEach(this::evaluate);
      if (tree.getClassBody() != null) {
        forgetWhatIsGivenUpIn(tree.getClassBody());
      }
      calls.apply(
          tree,
          getSymbol(tree),
          /* receiver= */ null,
          tree.getArguments(),
          getSymbol(tree).getThrownTypes());
    } else if (expression instanceof LambdaExpressionTree tree) {
      forgetWhatIsGivenUpIn(tree);
      operands();
    } else if (expression instanceof MemberReferenceTree tree) {
      boolean mayEnd =
          Contract.endsReceiver(getSymbol(tree))
              || !(tree.getQualifierExpression() instanceof IdentifierTree);
      handOn(mayEnd ? tree.getQualifierExpression() : null);
      capture(tree);
      operands();
    } else if (expression instanceof NewArrayTree tree) {
      requireNonNullElse(tree.getInitializers(), tree.getDimensions()).forEach(this::handOn);
      operands();
    } else if (expression instanceof BinaryTree tree
        && (tree.getKind() == Tree.Kind.CONDITIONAL_AND
            || tree.getKind() == Tree.Kind.CONDITIONAL_OR)) {
      paths.join(conditions.test(tree));
      operands();
    } else if (expression instanceof BinaryTree tree
        && Contract.isHandle(getType(tree.getLeftOperand()))
        && Contract.isHandle(getType(tree.getRightOperand()))) {
      handOn(tree.getLeftOperand()); // They may be one handle, which we would count twice.
      handOn(tree.getRightOperand());
      operands();
    } else if (expression instanceof BinaryTree tree) {
      operands(tree.getLeftOperand(), tree.getRightOperand());
    } else if (expression instanceof CompoundAssignmentTree tree) {
      operands(tree.getExpression());
      overwrite(tree.getVariable());
    } else if (expression instanceof UnaryTree tree) {
      operands(tree.getExpression());
      if (tree.getKind().name().endsWith("CREMENT")) {
        overwrite(tree.getExpression());
      }
    } else if (expression instanceof ArrayAccessTree tree) {
      operands(tree.getExpression(), tree.getIndex());
    } else if (expression instanceof MemberSelectTree tree) {
      operands(tree.getExpression());
    } else if (expression instanceof InstanceOfTree tree) {
      paths.join(conditions.test(tree));
      operands();
    } else {
      operands();
    }
  }

  /** Runs an expression whose value goes somewhere that we do not follow. */
  void handOn(@Nullable ExpressionTree expression) {
    evaluate(expression);
    paths.each(world -> effects.handOn(world, world.pop()));
  }

  /** Gives a local variable a value, which stays on the stack too. */
  void assignLocal(Symbol variable, ExpressionTree value) {
    if (Conditions.isBoolean(variable.type)) {
      List<World> otherwise = conditions.test(value);
      paths.each(world -> know(world, variable, true));
      otherwise.forEach(world -> know(world, variable, false));
      paths.join(otherwise);
      operands();
      return;
    }
    evaluate(value);
    boolean isImmortal =
        value instanceof MethodInvocationTree call
            && Contract.isLibrary(getSymbol(call), "immortal");
    paths.each(world -> {
      if (world.top() == Plain.UNKNOWN && Contract.isHandle(variable.type) && !isImmortal) {
        world.pop();
        world.push(world.create(value, Role.EITHER, /* lender= */ null));
      }
      world.write(variable, world.top());
    });
  }

  /** For code that runs at a time that we cannot tell. */
  void forgetWhatIsGivenUpIn(Tree code) {
    capture(code);
    forget(Mentions.givenUpIn(pathTo(code), state));
  }

  /** Returns the variables that the code may assign, close or hand on. */
  Set<Symbol> changedIn(Tree code) {
    Set<Symbol> changed = Mentions.assignedIn(pathTo(code));
    changed.addAll(Mentions.givenUpIn(pathTo(code), state));
    return changed;
  }

  void forget(Set<Symbol> variables) {
    paths.each(world -> variables.forEach(variable -> effects.handOn(world, world.read(variable))));
  }

  /** Returns a path that is right from this tree down, which is all that {@link Mentions} needs. */
  TreePath pathTo(Tree code) {
    return new TreePath(body, code);
  }

  /**
   * A function may run after the block has ended, so a try block is no fix for what it captures.
   */
  private void capture(Tree code) {
    Set<Symbol> captured = Mentions.variables(pathTo(code), unused -> true);
    paths.each(world -> captured.forEach(variable -> effects.outlive(world, world.read(variable))));
  }

  private static void know(World world, Symbol variable, boolean value) {
    world.write(variable, Plain.UNKNOWN);
    world.facts.put(variable, value);
  }

  private void assign(AssignmentTree tree) {
    ExpressionTree target = stripParentheses(tree.getVariable());
    if (getSymbol(target) instanceof VarSymbol variable && Contract.isLocal(variable)) {
      assignLocal(variable, tree.getExpression());
      paths.each(world -> effects.outlive(world, world.top())); // It may be an outer block's.
      paths.each(world ->
          effects.collect(
              world,
              () ->
                  "before "
                      + effects.quote(target)
                      + " is overwritten at line "
                      + effects.endLine(target)));
      return;
    }
    evaluate(target);
    paths.each(World::pop);
    evaluate(tree.getExpression());
    boolean lasts =
        !(target instanceof ArrayAccessTree element)
            || Calls.outlivesMethod(element.getExpression());
    paths.each(world -> {
      if (lasts) {
        effects.store(world, world.top(), tree.getExpression());
      } else {
        effects.handOn(world, world.top());
      }
    });
    overwrite(target);
  }

  /** Forgets what was known of a variable that has changed. */
  private void overwrite(ExpressionTree target) {
    if (getSymbol(target) instanceof VarSymbol variable) {
      paths.each(world -> world.write(variable, Plain.UNKNOWN));
    }
  }

  /** Runs operands for their effects, and leaves a value that is of no interest. */
  private void operands(ExpressionTree... operands) {
    for (ExpressionTree operand : operands) {
      evaluate(operand);
      paths.each(World::pop);
    }
    paths.each(world -> world.push(Plain.UNKNOWN));
  }
}
