package io.arc4j.errorprone.internal.fixes;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CaseFormat;
import com.google.errorprone.util.ASTHelpers;
import com.google.errorprone.util.Reachability;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.lang.model.element.Modifier;

/** Closes the owner in a field: in the class's {@code close()}, and where it is replaced. */
final class FieldFixes {
  private final Summaries file;
  private final Source source;

  FieldFixes(Summaries file, Source source) {
    this.file = file;
    this.source = source;
  }

  /** Closes a field after all else that the existing {@code close()} does. */
  Optional<Patch> closeInClose(Tree declaration) {
    Symbol field = requireNonNull(getSymbol(declaration));
    Optional<TreePath> found = closeOf(field.enclClass());
    boolean mayCloseTwice = file.inFile.givesUp(field);
    if (found.isEmpty()
        || !file.contract.isCloseable(field.type)
        || (mayCloseTwice && !(Contract.isHandle(field.type) && staysInItsField(field)))) {
      return Optional.empty();
    }
    var close = (MethodTree) found.get().getLeaf();
    List<? extends StatementTree> statements = close.getBody().getStatements();
    int end = source.endOfContents(close.getBody());
    var patch = new Patch();
    if (!statements.isEmpty()
        && field.getModifiers().contains(Modifier.FINAL)
        && file.contract.thrownByClose(field.type).isEmpty()) {
      int start = getStartPosition(statements.get(0));
      return Optional.of(
          patch
              .insert(start, "try (" + field.name + ") {" + source.lineBeside(statements.get(0)))
              .nest(start, end, source.marginOf(statements.get(0))));
    } else if (!Mentions.find(ReturnTree.class, found.get()).isEmpty()
        || !Reachability.canCompleteNormally(close.getBody())) {
      return Optional.empty();
    }
    patch.insert(
        end,
        source.lineInside(close)
            + source.nameOf("Owner", found.get(), patch)
            + ".closeAll("
            + field.name
            + ");");
    return Optional.of(patch.replace(end, source.end(close), source.lineBeside(close) + "}"));
  }

  /**
   * Closes a field's old owner once the new one is in, so that a failure leaves the old one usable.
   */
  Optional<Patch> closeOld(TreePath overwrite) {
    TreePath above = overwrite.getParentPath();
    if (!(overwrite.getLeaf() instanceof AssignmentTree assignment)
        || !(above.getLeaf() instanceof ExpressionStatementTree statement)
        || !(above.getParentPath().getLeaf() instanceof BlockTree)
        || !(getSymbol(assignment.getVariable()) instanceof VarSymbol field)
        || !field.getKind().isField()
        || !file.contract.isCloseable(field.type)
        || mayHaveLent(field, overwrite)) {
      return Optional.empty();
    }
    var patch = new Patch();
    String old =
        source.freshName(
            "old" + CaseFormat.LOWER_CAMEL.to(CaseFormat.UPPER_CAMEL, field.name.toString()),
            overwrite);
    String line = source.lineBeside(statement);
    return Optional.of(
        patch
            .insert(
                getStartPosition(statement),
                "var " + old + " = " + source.of(assignment.getVariable()) + ";" + line)
            .insert(
                source.end(statement),
                line + source.nameOf("Owner", overwrite, patch) + ".closeAll(" + old + ");"));
  }

  private Optional<TreePath> closeOf(ClassSymbol owner) {
    return ASTHelpers.getEnclosedElements(owner).stream()
        .filter(member -> member instanceof MethodSymbol method && Contract.isClose(method))
        .flatMap(close -> Stream.ofNullable(file.declarationOf(close)))
        .findFirst();
  }

  /** Tells whether no other code can have been given the very handle. */
  private boolean staysInItsField(Symbol field) {
    return file.inFile.of(field).stream()
        .allMatch(
            use -> Mentions.isHarmless(use, file.contract) || Mentions.ends(use, file.contract));
  }

  /** Tells whether a method does more with a field than test it, up to the end of an overwrite. */
  private boolean mayHaveLent(VarSymbol field, TreePath overwrite) {
    return file.inFile.of(field).stream()
        .filter(use ->
            Mentions.methodAround(use).equals(Mentions.methodAround(overwrite))
                && source.end(use.getLeaf()) <= source.end(overwrite.getLeaf()))
        .anyMatch(use ->
            !Mentions.isTarget(use) && !(use.getParentPath().getLeaf() instanceof BinaryTree));
  }
}
