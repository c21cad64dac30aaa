package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import io.arc4j.errorprone.Paths.Jumping;
import io.arc4j.errorprone.World.Role;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/**
 * Finds each method, lambda and initialiser that touches a handle, and runs it from start to end.
 */
final class Bodies extends TreePathScanner<@Nullable Void, @Nullable Void> {
  private final Effects effects;
  private final VisitorState state;

  private Bodies(Findings findings, VisitorState state) {
    this.effects = new Effects(findings, state);
    this.state = state;
  }

  static void analyseAll(CompilationUnitTree unit, Findings findings, VisitorState state) {
    new Bodies(findings, state).scan(unit, null);
  }

  @Override
  public @Nullable Void visitClass(ClassTree tree, @Nullable Void unused) {
    for (Tree member : tree.getMembers()) {
      if (member instanceof BlockTree block) {
        analyse(block, Map.of(), /* returnsOwned= */ false, statements -> statements.run(block));
      } else if (member instanceof VariableTree field && field.getInitializer() != null) {
        analyse(
            field,
            Map.of(),
            /* returnsOwned= */ false,
            statements -> statements.expressions.handOn(field.getInitializer()));
      }
    }
    return super.visitClass(tree, null);
  }

  @Override
  public @Nullable Void visitMethod(MethodTree tree, @Nullable Void unused) {
    MethodSymbol method = getSymbol(tree);
    // A record's constructor stores its parameters where we cannot see.
    boolean storesAll = method.isConstructor() && method.owner.getKind() == ElementKind.RECORD;
    Map<VariableTree, Role> roles = new LinkedHashMap<>();
    for (VariableTree parameter : tree.getParameters()) {
      if (Contract.isHandle(getType(parameter))) {
        Role declared =
            switch (Contract.passing(method, tree.getParameters().indexOf(parameter), state)) {
              case CONSUMES -> Role.OWNED;
              case BORROWS -> Role.BORROWED;
              case UNKNOWN -> Role.EITHER;
            };
        roles.put(parameter, storesAll ? Role.EITHER : declared);
      }
    }
    if (tree.getBody() != null && !ASTHelpers.isGeneratedConstructor(tree)) {
      analyse(
          tree,
          roles,
          !Contract.lends(method, state),
          statements -> {
            statements.run(tree.getBody());
            if (storesAll) {
              statements.expressions.forget(Set.copyOf(method.getParameters()));
            }
          });
    }
    return super.visitMethod(tree, null);
  }

  @Override
  public @Nullable Void visitLambdaExpression(LambdaExpressionTree tree, @Nullable Void unused) {
    boolean isLent = false;
    if (getCurrentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call) {
      if (Contract.expectsFailure(getSymbol(call))) {
        return null;
      }
      isLent = Contract.lendsToFunction(getSymbol(call), call.getArguments().indexOf(tree));
    }
    Map<VariableTree, Role> roles = new LinkedHashMap<>();
    for (VariableTree parameter : tree.getParameters()) {
      if (isLent || Contract.isHandle(getType(parameter))) {
        roles.put(parameter, isLent ? Role.BORROWED : Role.EITHER);
      }
    }
    analyse(
        tree,
        roles,
        /* returnsOwned= */ false,
        statements -> {
          if (!(tree.getBody() instanceof ExpressionTree result)) {
            statements.run((StatementTree) tree.getBody());
          } else if (ASTHelpers.isVoidType(
              state.getTypes().findDescriptorType(getType(tree)).getReturnType(), state)) {
            statements.discard(result);
          } else {
            statements.runReturn(result, result);
          }
        });
    return super.visitLambdaExpression(tree, null);
  }

  private void analyse(
      Tree body,
      Map<VariableTree, Role> parameters,
      boolean returnsOwned,
      Consumer<Statements> run) {
    if (parameters.isEmpty() && !touchesHandle(body)) {
      return;
    }
    var paths = new Paths();
    parameters.forEach((parameter, role) ->
        paths.each(world ->
            world.write(getSymbol(parameter), world.create(parameter, role, /* lender= */ null))));
    try {
      run.accept(new Statements(new TreePath(getCurrentPath(), body), paths, effects, state));
    } catch (Paths.TooComplex e) {
      return; // What was found so far still stands.
    }
    for (World world : paths.take()) {
      end(
          world,
          () ->
              "by line "
                  + effects.endLine(body)
                  + (world.branch.isEmpty() ? "" : ", when " + world.branch));
    }
    for (Jumping leaving : paths.since(0)) {
      Tree value =
          leaving.jump().at() instanceof ReturnTree statement
              ? statement.getExpression()
              : leaving.jump().at();
      if (leaving.jump().thrown() == null && value != null) {
        effects.leave(leaving.world(), leaving.world().pop(), value, returnsOwned);
      }
      end(leaving.world(), () -> effects.describe(leaving.jump()));
    }
  }

  private void end(World world, Supplier<String> how) {
    world.variables.clear();
    world.stack.clear();
    effects.collect(world, how);
  }

  private boolean touchesHandle(Tree body) {
    var found = new AtomicBoolean();
    Mentions.forEach(
        body,
        tree -> {
          if (!found.get() && tree instanceof ExpressionTree) {
            found.set(
                Contract.isHandle(getType(tree))
                    || (tree instanceof MethodInvocationTree call
                        && Contract.isCloseable(getType(call), state)
                        && Contract.lends(getSymbol(call), state)));
          }
        });
    return found.get();
  }
}
