package io.arc4j.errorprone.internal.flow;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;

import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.Contract;
import java.util.List;
import java.util.stream.Stream;
import org.checkerframework.errorprone.dataflow.cfg.node.ArrayCreationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.MethodInvocationNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.ObjectCreationNode;
import org.jspecify.annotations.Nullable;

/**
 * A call of a method or a constructor.
 *
 * @param tree the call, or the try statement if it is the close of a resource
 * @param arguments with any varargs spread out
 */
public record Call(
    Node node,
    Tree tree,
    MethodSymbol method,
    @Nullable Node receiver,
    List<Node> arguments,
    List<Type> thrown) {

  /** Returns null for a call that the graph's builder made up, other than a resource's close. */
  public static @Nullable Call of(Node node, Body body, Contract contract) {
    if (node instanceof ObjectCreationNode creation) {
      MethodSymbol constructor = getSymbol(creation.getTree());
      List<Node> arguments = spread(creation.getArguments(), body);
      return new Call(
          node, creation.getTree(), constructor, null, arguments, constructor.getThrownTypes());
    }
    var invocation = (MethodInvocationNode) node;
    var method = (MethodSymbol) invocation.getTarget().getMethod();
    Node receiver = invocation.getTarget().getReceiver();
    MethodInvocationTree tree = invocation.getTree();
    if (tree != null && body.pathTo(tree) != null) {
      List<Type> thrown = requireNonNull(getType(tree.getMethodSelect())).getThrownTypes();
      return new Call(
          node, tree, method, receiver, spread(invocation.getArguments(), body), thrown);
    }
    TreePath resource = body.pathTo(receiver.getTree());
    return resource != null && resource.getParentPath().getLeaf() instanceof TryTree statement
        ? new Call(
            node,
            statement,
            method,
            receiver,
            List.of(),
            contract.thrownByClose(requireNonNull(getType(resource.getLeaf()))))
        : null;
  }

  /** Returns the receiver as the user wrote it. For a resource, that is its initialiser. */
  public @Nullable Tree receiverTree() {
    Tree written = receiver == null ? null : receiver.getTree();
    return written instanceof VariableTree resource ? resource.getInitializer() : written;
  }

  private static List<Node> spread(List<Node> arguments, Body body) {
    return arguments.stream()
        .flatMap(it ->
            it instanceof ArrayCreationNode array && body.pathTo(array.getTree()) == null
                ? array.getInitializers().stream()
                : Stream.of(it))
        .toList();
  }
}
