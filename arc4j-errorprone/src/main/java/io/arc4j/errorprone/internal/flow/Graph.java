package io.arc4j.errorprone.internal.flow;

import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BreakTree;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ContinueTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.tree.YieldTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.processing.JavacProcessingEnvironment;
import javax.annotation.processing.ProcessingEnvironment;
import javax.lang.model.element.Element;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.checkerframework.errorprone.dataflow.cfg.UnderlyingAST;
import org.checkerframework.errorprone.dataflow.cfg.builder.CFGTranslationPhaseOne;
import org.checkerframework.errorprone.dataflow.cfg.builder.CFGTranslationPhaseThree;
import org.checkerframework.errorprone.dataflow.cfg.builder.CFGTranslationPhaseTwo;
import org.checkerframework.errorprone.dataflow.cfg.node.MarkerNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.javacutil.BasicAnnotationProvider;
import org.checkerframework.errorprone.javacutil.trees.TreeBuilder;
import org.jspecify.annotations.Nullable;

/**
 * Builds the control-flow graph that Error Prone bundles. That graph has nodes only for
 * expressions, so this adds marks for the statements that end a variable's scope or name a path.
 */
public final class Graph extends CFGTranslationPhaseOne {
  /** A node that stands for a point in the source. */
  public static final class Mark extends MarkerNode {
    public enum Kind {
      /** An if or a loop is about to run. */
      START,
      /** A statement has completed normally. */
      END,
      /** A break, continue, yield or bare return is about to run. */
      JUMP,
      /** A catch block is entered. */
      CATCH,
      /** The expression that is a lambda's body has been evaluated. */
      RESULT
    }

    public final Kind kind;
    public final Tree at;
    public final @Nullable Node value;

    private Mark(Kind kind, Tree at, @Nullable Node value, ProcessingEnvironment environment) {
      super(null, kind.name(), environment.getTypeUtils());
      this.kind = kind;
      this.at = at;
      this.value = value;
    }
  }

  /**
   * The builder declares a variable for each conditional expression, but javac has no name for
   * null's type.
   */
  private static final class Variables extends TreeBuilder {
    Variables(ProcessingEnvironment environment) {
      super(environment);
    }

    @Override
    public VariableTree buildVariableDecl(
        TypeMirror type, String name, Element owner, ExpressionTree initializer) {
      TypeMirror named =
          type.getKind() == TypeKind.NULL
              ? elements.getTypeElement("java.lang.Object").asType()
              : type;
      return super.buildVariableDecl(named, name, owner, initializer);
    }
  }

  private final TreePath body;
  private final ProcessingEnvironment environment;

  private Graph(TreePath body, ProcessingEnvironment environment) {
    super(
        new Variables(environment),
        new BasicAnnotationProvider(),
        /* assumeAssertionsEnabled= */ false,
        /* assumeAssertionsDisabled= */ true,
        environment);
    this.body = body;
    this.environment = environment;
  }

  public static ControlFlowGraph of(TreePath body, VisitorState state) {
    var code =
        new UnderlyingAST.CFGStatement(
            body.getLeaf(), requireNonNull(ASTHelpers.findEnclosingNode(body, ClassTree.class)));
    var builder = new Graph(body, JavacProcessingEnvironment.instance(state.context));
    return CFGTranslationPhaseThree.process(
        CFGTranslationPhaseTwo.process(builder.process(body, code)));
  }

  // The builder makes variables of its own, with names that no source could have.

  public static boolean isMadeUp(Symbol variable) {
    return variable.name.toString().contains("#");
  }

  /** Tells whether it is the builder's copy of the value that a switch tests. */
  public static boolean isSelector(Symbol variable) {
    return variable.name.toString().startsWith("switch#");
  }

  /** Tells whether it is the builder's variable for the result of a conditional expression. */
  public static boolean isChoice(Symbol variable) {
    return variable.name.toString().startsWith("condExpr#");
  }

  public static boolean isLoop(Tree tree) {
    return tree.getKind().name().endsWith("_LOOP");
  }

  @Override
  public Node scan(Tree tree, Void unused) {
    if (tree instanceof IfTree || (tree != null && isLoop(tree))) {
      mark(Mark.Kind.START, tree, /* value= */ null);
    } else if (tree instanceof CatchTree) {
      mark(Mark.Kind.CATCH, tree, /* value= */ null);
    } else if (tree instanceof BreakTree
        || tree instanceof ContinueTree
        || tree instanceof YieldTree
        || (tree instanceof ReturnTree statement && statement.getExpression() == null)) {
      mark(Mark.Kind.JUMP, tree, /* value= */ null);
    }
    Node result = super.scan(tree, null);
    if (tree instanceof StatementTree && !(tree instanceof ClassTree)) {
      mark(Mark.Kind.END, tree, /* value= */ null);
    } else if (body.getLeaf().equals(tree)) {
      mark(Mark.Kind.RESULT, tree, result);
    }
    return result;
  }

  private void mark(Mark.Kind kind, Tree at, @Nullable Node value) {
    extendWithNode(new Mark(kind, at, value, environment));
  }
}
