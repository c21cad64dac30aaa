package io.arc4j.errorprone;

import static com.google.common.collect.Iterables.getLast;
import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.google.errorprone.fixes.SuggestedFix;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Type;
import java.util.Optional;

/** Puts the rest of a block in a try-with-resources, for an owner that nothing needs afterwards. */
final class TryFix {
  private TryFix() {}

  static Optional<SuggestedFix> of(TreePath origin, VisitorState state) {
    Tree parent = origin.getParentPath().getLeaf();
    String source = String.valueOf(state.getSourceCode());
    if (origin.getLeaf() instanceof VariableTree parameter
        && parent instanceof MethodTree method
        && canBeResource(parameter, state)
        && !getSymbol(method).isConstructor()
        && !method.getBody().getStatements().isEmpty()) {
      int start = getStartPosition(method.getBody().getStatements().get(0));
      int end = state.getEndPosition(getLast(method.getBody().getStatements()));
      String rest = lineBreak(source) + marginAt(source, start) + source.substring(start, end);
      return wrap(parameter.getName().toString(), rest, start, end, source);
    }
    if (parent instanceof VariableTree variable
        && origin.getParentPath().getParentPath().getLeaf() instanceof BlockTree block
        && canBeResource(variable, state)
        && block.getStatements().stream()
                .filter(other -> getStartPosition(other) == getStartPosition(variable))
                .count()
            == 1) {
      int start = getStartPosition(variable);
      int declared = state.getEndPosition(variable);
      int end = state.getEndPosition(getLast(block.getStatements()));
      return wrap(
          source.substring(start, declared - 1),
          source.substring(declared, end),
          start,
          end,
          source);
    }
    return Optional.empty();
  }

  private static Optional<SuggestedFix> wrap(
      String resource, String rest, int start, int end, String source) {
    String margin = marginAt(source, start);
    String step =
        margin.contains("\t") ? "\t" : margin.length() % 4 == 0 && usesFour(source) ? "    " : "  ";
    // Indenting every line of a text block, its last too, leaves its value as it is.
    String body = rest.replaceAll("\n(?![\r\n])", "\n" + step);
    String close = rest.isEmpty() ? "}" : lineBreak(source) + margin + "}";
    return Optional.of(SuggestedFix.replace(start, end, "try (" + resource + ") {" + body + close));
  }

  private static boolean usesFour(String source) {
    return source.lines().noneMatch(line -> line.matches("  [^ *].*"));
  }

  private static String lineBreak(String source) {
    return source.contains("\r\n") ? "\r\n" : "\n";
  }

  private static String marginAt(String source, int position) {
    String before = source.substring(source.lastIndexOf('\n', position) + 1, position);
    return before.substring(0, before.length() - before.stripLeading().length());
  }

  /**
   * A close that throws a checked exception might not compile there. A stack frame will not do,
   * since an older one cannot allocate until it has closed.
   */
  private static boolean canBeResource(VariableTree variable, VisitorState state) {
    var contract = new Contract(state);
    Type type = requireNonNull(getType(variable));
    return contract.isCloseable(type)
        && !Contract.nameOf(type).equals("java.lang.foreign.Arena")
        && contract.thrownByClose(type).isEmpty()
        && isConsideredFinal(getSymbol(variable));
  }
}
