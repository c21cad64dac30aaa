package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;

import com.google.errorprone.BugPattern;
import com.google.errorprone.VisitorState;
import com.google.errorprone.bugpatterns.BugChecker;
import com.google.errorprone.matchers.Description;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import java.io.Serial;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import javax.lang.model.element.ElementKind;

/** A class keeps a handle in an instance field, and nothing closes or hands on that field. */
@BugPattern(
    summary = "A field keeps a handle that nothing closes or hands on.",
    severity = BugPattern.SeverityLevel.ERROR,
    linkType = BugPattern.LinkType.NONE)
public final class UnclosedHandleField extends BugChecker
    implements BugChecker.VariableTreeMatcher {
  @Serial private static final long serialVersionUID = 1;

  /** Makes the check, for Error Prone. */
  public UnclosedHandleField() {}

  @Override
  public Description matchVariable(VariableTree tree, VisitorState state) {
    VarSymbol field = getSymbol(tree);
    if (field.getKind() != ElementKind.FIELD
        || field.isStatic()
        || field.owner.getKind() == ElementKind.RECORD // Its accessor hands it on.
        || !Contract.isCloseable(field.type, state)
        || isManagedElsewhere(field)) {
      return Description.NO_MATCH;
    }
    var unit = new TreePath(state.getPath().getCompilationUnit());
    List<ExpressionTree> values = new ArrayList<>(Mentions.assignedTo(field, unit));
    if (tree.getInitializer() != null) {
      values.add(tree.getInitializer());
    }
    boolean ownsHandle =
        values.stream()
            .map(ASTHelpers::stripParentheses)
            .anyMatch(value ->
                Contract.isHandle(field.type) ? mayBeOwned(value, state) : isDropIn(value));
    if (!ownsHandle || Mentions.givenUpIn(unit, state).contains(field)) {
      return Description.NO_MATCH;
    }
    return buildDescription(tree)
        .setMessage(
            "`%s` keeps a handle, and nothing closes it or hands it on. Make the class AutoCloseable, and call `%s.close()` in its close()."
                .formatted(tree.getName(), tree.getName()))
        .build();
  }

  private static boolean mayBeOwned(ExpressionTree value, VisitorState state) {
    return value instanceof MethodInvocationTree call
        ? !Contract.lends(getSymbol(call), state)
            && !Contract.isLibrary(getSymbol(call), "immortal")
        : value.getKind() != Tree.Kind.NULL_LITERAL;
  }

  private static boolean isDropIn(ExpressionTree value) {
    return value instanceof MethodInvocationTree call && Contract.isLibrary(getSymbol(call), "as");
  }

  /** A framework may close an annotated field, as JUnit does one that is marked AutoClose. */
  private static boolean isManagedElsewhere(VarSymbol field) {
    return field.getAnnotationMirrors().stream()
        .map(annotation -> annotation.type.tsym.getSimpleName().toString())
        .anyMatch(name -> !Set.of("SuppressWarnings", "Nullable", "GuardedBy").contains(name));
  }
}
