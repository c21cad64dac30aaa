package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.BreakTree;
import com.sun.source.tree.CaseTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ContinueTree;
import com.sun.source.tree.DoWhileLoopTree;
import com.sun.source.tree.EnhancedForLoopTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.ForLoopTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.LabeledStatementTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.SwitchTree;
import com.sun.source.tree.SynchronizedTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.tree.WhileLoopTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreeScanner;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.tree.JCTree;
import io.arc4j.errorprone.Paths.Jump;
import io.arc4j.errorprone.Paths.Jumping;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Role;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs statements, over all the worlds at once. */
final class Statements {
  final Expressions expressions;

  private final Paths paths;
  private final Effects effects;
  private final TryStatements tries;

  // The local variables that are in scope, oldest first; and those of them that count a loop.
  private final List<Symbol> declared = new ArrayList<>();
  private final Set<Symbol> counters = new HashSet<>();

  Statements(TreePath body, Paths paths, Effects effects, VisitorState state) {
    this.paths = paths;
    this.effects = effects;
    this.expressions = new Expressions(body, paths, this, effects, state);
    this.tries = new TryStatements(paths, this, effects, state);
  }

  /** Skips an assert, which may not run. */
  void run(@Nullable StatementTree statement) {
    if (statement instanceof BlockTree tree) {
      scoped(tree, () -> tree.getStatements().forEach(this::run));
    } else if (statement instanceof VariableTree tree) {
      declare(tree);
      drop(tree);
    } else if (statement instanceof ExpressionStatementTree tree) {
      discard(tree.getExpression());
    } else if (statement instanceof IfTree tree) {
      runIf(tree);
    } else if (statement instanceof WhileLoopTree tree) {
      loop(
          tree,
          () -> expressions.conditions.test(tree.getCondition()),
          tree.getStatement(),
          List::of);
    } else if (statement instanceof DoWhileLoopTree tree) {
      loop(
          tree,
          List::of,
          tree.getStatement(),
          () -> expressions.conditions.test(tree.getCondition()));
    } else if (statement instanceof ForLoopTree tree) {
      scoped(tree, () -> runFor(tree));
    } else if (statement instanceof EnhancedForLoopTree tree) {
      scoped(tree, () -> runForEach(tree));
    } else if (statement instanceof SwitchTree tree) {
      runSwitch(tree, tree.getExpression(), tree.getCases());
    } else if (statement instanceof TryTree tree) {
      tries.run(tree);
    } else if (statement instanceof SynchronizedTree tree) {
      discard(tree.getExpression());
      run(tree.getBlock());
    } else if (statement instanceof LabeledStatementTree tree) {
      int mark = paths.mark();
      run(tree.getStatement());
      paths.land(mark, jump -> jump.at() instanceof BreakTree && tree.equals(jump.target()));
    } else if (statement instanceof JCTree.JCBreak tree) {
      paths.send(new Jump(tree, tree.target, null), paths.take());
    } else if (statement instanceof JCTree.JCContinue tree) {
      paths.send(new Jump(tree, unlabelled(tree.target), null), paths.take());
    } else if (statement instanceof JCTree.JCYield tree) {
      expressions.evaluate(tree.getValue());
      paths.each(world -> effects.outlive(world, world.top()));
      paths.send(new Jump(tree, tree.target, null), paths.take());
    } else if (statement instanceof ReturnTree tree) {
      runReturn(tree, tree.getExpression());
    } else if (statement instanceof ThrowTree tree) {
      expressions.handOn(tree.getExpression());
      paths.send(new Jump(tree, null, getType(tree.getExpression())), paths.take());
    } else if (statement instanceof ClassTree tree) {
      expressions.forgetWhatIsGivenUpIn(tree);
    }
  }

  void runReturn(Tree at, @Nullable ExpressionTree value) {
    expressions.evaluate(value);
    paths.each(world -> effects.handOn(world, world.top()));
    paths.send(new Jump(at, null, null), paths.take());
  }

  void discard(ExpressionTree expression) {
    expressions.evaluate(expression);
    drop(expression);
  }

  /** Brings a variable into scope, and leaves its value on the stack. */
  void declare(VariableTree tree) {
    declared.add(getSymbol(tree));
    if (tree.getInitializer() == null) {
      expressions.evaluate(null);
    } else {
      expressions.assignLocal(getSymbol(tree), tree.getInitializer());
    }
  }

  /** Runs code, and then takes the variables that it declared out of every world that leaves it. */
  void scoped(Tree tree, Runnable code) {
    int outer = declared.size();
    int mark = paths.mark();
    code.run();
    List<Symbol> inner = declared.subList(outer, declared.size());
    paths.each(world -> {
      inner.forEach(variable -> world.write(variable, Plain.UNKNOWN));
      effects.collect(
          world,
          () ->
              "by line "
                  + effects.endLine(tree)
                  + (world.branch.isEmpty() ? "" : ", when " + world.branch));
    });
    for (Jumping leaving : paths.since(mark)) {
      inner.forEach(variable -> leaving.world().write(variable, Plain.UNKNOWN));
      effects.collect(leaving.world(), () -> effects.describe(leaving.jump()));
    }
    inner.clear();
    paths.join(List.of()); // Worlds that differed only in those variables are now one.
  }

  void runSwitch(Tree tree, ExpressionTree selector, List<? extends CaseTree> cases) {
    int mark = paths.mark();
    expressions.handOn(selector); // A pattern may alias it.
    List<World> entry = paths.take();
    scoped(
        tree,
        () -> {
          for (CaseTree each : cases) {
            paths.join(Paths.copiesOf(entry));
            ExpressionTree guard = guardOf(each);
            if (guard != null) {
              var unused = expressions.conditions.test(guard);
            }
            // Here javac has made an arrow's expression into a statement, or a yield.
            ((JCTree.JCCase) each).stats.forEach(this::run);
            if (each.getCaseKind() == CaseTree.CaseKind.RULE) {
              paths.send(new Jump(each, tree, null), paths.take());
            }
          }
        });
    paths.land(mark, jump -> tree.equals(jump.target()));
    if (tree instanceof SwitchTree && !mayBeExhaustive(selector, cases)) {
      paths.join(entry);
    }
  }

  private static boolean mayBeExhaustive(ExpressionTree selector, List<? extends CaseTree> cases) {
    return requireNonNull(getType(selector)).tsym.isEnum()
        || cases.stream()
            .map(CaseTree::getExpressions)
            .anyMatch(constants ->
                constants.isEmpty() // A default or a pattern.
                    || constants.stream().anyMatch(it -> it.getKind() == Tree.Kind.NULL_LITERAL));
  }

  /** Java 17 has no getGuard(). A guard is the one expression that is neither label nor body. */
  private static @Nullable ExpressionTree guardOf(CaseTree clause) {
    List<ExpressionTree> others = new ArrayList<>();
    clause.accept(
        new TreeScanner<@Nullable Void, @Nullable Void>() {
          @Override
          public @Nullable Void scan(Tree child, @Nullable Void unused) {
            if (child instanceof ExpressionTree expression && !child.equals(clause.getBody())) {
              others.add(expression);
            }
            return null;
          }
        },
        null);
    others.removeAll(clause.getExpressions());
    return others.isEmpty() ? null : others.get(0);
  }

  private void drop(Tree statement) {
    paths.each(world -> {
      world.pop();
      effects.collect(world, () -> "before it is dropped at line " + effects.endLine(statement));
    });
  }

  private void runIf(IfTree tree) {
    Set<Symbol> doubtful = doubtfulIn(tree);
    expressions.forget(doubtful);
    List<World> otherwise = expressions.conditions.test(tree.getCondition());
    run(tree.getThenStatement());
    List<World> done = paths.take();
    paths.join(otherwise);
    run(tree.getElseStatement());
    paths.join(done);
    expressions.forget(doubtful);
    paths.each(
        world -> doubtful.forEach(variable -> world.replace(world.read(variable), Plain.UNKNOWN)));
  }

  /**
   * A test of a variable that records progress may be just right, in a way that we cannot follow.
   * Returns the variables whose fate hangs on one. A loop's counter says nothing of those inside
   * it.
   */
  private Set<Symbol> doubtfulIn(IfTree tree) {
    Set<Symbol> doubtful = new HashSet<>();
    for (Symbol tested :
        Mentions.variables(expressions.pathTo(tree.getCondition()), unused -> true)) {
      if (recordsProgress(tested)) {
        Set<Symbol> changed = expressions.changedIn(tree);
        if (counters.contains(tested)) {
          changed.removeAll(declared.subList(declared.indexOf(tested), declared.size()));
        }
        doubtful.addAll(changed);
      }
    }
    return doubtful;
  }

  private static boolean recordsProgress(Symbol variable) {
    return Contract.isLocal(variable)
        && !isConsideredFinal(variable)
        && !Conditions.isBoolean(variable.type)
        && !Contract.isHandle(variable.type);
  }

  private void runFor(ForLoopTree tree) {
    int outer = declared.size();
    tree.getInitializer().forEach(this::run);
    counters.addAll(declared.subList(outer, declared.size()));
    loop(
        tree,
        () ->
            tree.getCondition() == null
                ? List.of()
                : expressions.conditions.test(tree.getCondition()),
        tree.getStatement(),
        () -> {
          tree.getUpdate().forEach(this::run);
          return List.of();
        });
  }

  private void runForEach(EnhancedForLoopTree tree) {
    discard(tree.getExpression());
    VarSymbol element = getSymbol(tree.getVariable());
    declared.add(element);
    loop(
        tree,
        () -> {
          List<World> done = paths.copies();
          paths.each(world -> {
            world.write(element, Plain.UNKNOWN);
            effects.collect(world, () -> "before the loop's next round");
            if (Contract.isHandle(element.type)) {
              world.write(
                  element, world.create(tree.getVariable(), Role.EITHER, /* lender= */ null));
            }
          });
          return done;
        },
        tree.getStatement(),
        List::of);
  }

  /**
   * Goes round until no new world reaches the top. Each of the two steps returns those that leave.
   */
  private void loop(
      Tree tree, Supplier<List<World>> before, StatementTree body, Supplier<List<World>> after) {
    int mark = paths.mark();
    List<Object> testedInside = expressions.conditions.keysIn(tree);
    Set<World> seen = new HashSet<>();
    List<World> left = new ArrayList<>();
    while (true) {
      // A call may answer differently in each round.
      paths.each(world ->
          world
              .facts
              .keySet()
              .removeIf(key -> key instanceof String && testedInside.contains(key)));
      List<World> fresh = paths.take().stream().filter(world -> seen.add(world.copy())).toList();
      if (fresh.isEmpty()) {
        break;
      }
      paths.join(fresh);
      left.addAll(before.get());
      run(body);
      paths.land(mark, jump -> jump.at() instanceof ContinueTree && tree.equals(jump.target()));
      left.addAll(after.get());
    }
    paths.join(left);
    paths.land(mark, jump -> tree.equals(jump.target()));
  }

  private static Tree unlabelled(Tree statement) {
    return statement instanceof LabeledStatementTree label
        ? unlabelled(label.getStatement())
        : statement;
  }
}
