package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isSubtype;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.UnionTypeTree;
import com.sun.source.tree.VariableTree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.Paths.Jump;
import io.arc4j.errorprone.Paths.Jumping;
import io.arc4j.errorprone.World.Plain;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Runs a try statement's resources, catches and finally block on every way out of it. */
final class TryStatements {
  private final Paths paths;
  private final Statements statements;
  private final Effects effects;
  private final VisitorState state;

  TryStatements(Paths paths, Statements statements, Effects effects, VisitorState state) {
    this.paths = paths;
    this.statements = statements;
    this.effects = effects;
    this.state = state;
  }

  void run(TryTree tree) {
    int mark = paths.mark();
    List<World> entry = paths.copies();
    statements.scoped(tree, () -> runResources(tree, 0, depthOf(entry)));
    if (!tree.getCatches().isEmpty() && !entry.isEmpty()) {
      runCatches(tree, mark, entry);
    }
    if (tree.getFinallyBlock() != null) {
      runFinally(tree.getFinallyBlock(), mark);
    }
  }

  /** Each resource waits on the stack, at {@code depth}, until the rest has run. */
  private void runResources(TryTree tree, int index, int depth) {
    if (index == tree.getResources().size()) {
      statements.run(tree.getBlock());
      return;
    }
    Tree resource = tree.getResources().get(index);
    Tree value = resource instanceof VariableTree variable ? variable.getInitializer() : resource;
    if (resource instanceof VariableTree variable) {
      statements.declare(variable);
    } else {
      statements.expressions.evaluate((ExpressionTree) resource);
    }
    int mark = paths.mark();
    runResources(tree, index + 1, depth + 1);
    Consumer<World> close = world -> effects.close(world, world.stack.remove(depth), value, tree);
    paths.each(close);
    paths.since(mark).forEach(leaving -> close.accept(leaving.world()));
    statements.expressions.calls.mayThrow(tree, thrownByClose(requireNonNull(getType(resource))));
  }

  private List<Type> thrownByClose(Type resource) {
    for (Type level : state.getTypes().closure(resource)) {
      for (Symbol member : level.tsym.members().getSymbols()) {
        if (member instanceof MethodSymbol method && Contract.isClose(method)) {
          return state.getTypes().memberType(resource, method).getThrownTypes();
        }
      }
    }
    return List.of();
  }

  private void runCatches(TryTree tree, int mark, List<World> entry) {
    List<World> done = new ArrayList<>(paths.take());
    List<Jumping> uncaught = new ArrayList<>(paths.since(mark));
    paths.since(mark).clear();
    int depth = depthOf(entry);
    for (CatchTree handler : tree.getCatches()) {
      Tree declared = handler.getParameter().getType();
      for (Tree alternative :
          declared instanceof UnionTypeTree union
              ? union.getTypeAlternatives()
              : List.of(declared)) {
        Type caught = getType(alternative);
        for (Jumping each : List.copyOf(uncaught)) {
          Type thrown = each.jump().thrown();
          boolean always = isSubtype(thrown, caught, state);
          if (always || isSubtype(caught, thrown, state)) {
            World world = each.world().copy();
            world.stack.subList(depth, world.stack.size()).clear();
            effects.collect(world, () -> effects.describe(each.jump()));
            paths.join(List.of(world));
          }
          if (always) {
            uncaught.remove(each);
          }
        }
      }
      if (paths.copies().isEmpty()) {
        enterByUncheckedException(tree, entry);
      }
      statements.run(handler.getBlock());
      done.addAll(paths.take());
    }
    paths.since(mark).addAll(uncaught);
    paths.join(done);
  }

  /** It may come from anywhere in the block, so whatever the block changes is in doubt. */
  private void enterByUncheckedException(TryTree tree, List<World> entry) {
    paths.join(Paths.copiesOf(entry));
    List<Tree> parts = new ArrayList<>(tree.getResources());
    parts.add(tree.getBlock());
    for (Tree part : parts) {
      Set<Symbol> assigned = Mentions.assignedIn(statements.expressions.pathTo(part));
      statements.expressions.forget(statements.expressions.changedIn(part));
      paths.each(world -> assigned.forEach(variable -> world.write(variable, Plain.UNKNOWN)));
    }
  }

  /** Runs the block once for all ways out. Each world carries its jump through on its stack. */
  private void runFinally(BlockTree block, int mark) {
    paths.each(world -> world.push(Plain.UNKNOWN));
    paths.since(mark).forEach(leaving -> leaving.world().push(leaving.jump()));
    paths.land(mark, unused -> true);
    statements.run(block);
    for (World world : paths.take()) {
      if (world.pop() instanceof Jump jump) {
        paths.send(jump, List.of(world));
      } else {
        paths.join(List.of(world));
      }
    }
  }

  private static int depthOf(List<World> worlds) {
    return worlds.isEmpty() ? 0 : worlds.get(0).stack.size();
  }
}
