package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getReceiver;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;
import static java.util.Objects.requireNonNull;

import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.ClassSymbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import io.arc4j.errorprone.internal.meaning.VariableSummaries;
import java.util.List;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/**
 * The mistakes that show in the shape of one call, statement or field, with no need to follow a
 * path.
 */
final class Shapes {
  private static final Set<String> DROP_IN_CLASSES =
      Set.of(
          "java.io.InputStream",
          "java.io.OutputStream",
          "java.io.Reader",
          "java.io.Writer",
          "java.nio.channels.FileChannel");

  private final Contract contract;
  private final Summaries summaries;
  private final Findings findings;

  Shapes(Contract contract, Summaries summaries, Findings findings) {
    this.contract = contract;
    this.summaries = summaries;
    this.findings = findings;
  }

  void checkCall(MethodInvocationTree call) {
    MethodSymbol method = getSymbol(call);
    List<? extends ExpressionTree> arguments = call.getArguments();
    if (Contract.isLibrary(method, "as")) {
      checkDropIn(call, arguments.get(0));
    } else if (contract.table.has(method, Trait.ENDS_LOAN)) {
      arguments.forEach(this::checkLendingReference);
    }
    if (contract.table.has(method, Trait.MAY_DROP_TASK)) {
      checkOwnExecutor(call, arguments.get(0), arguments.get(1));
    }
  }

  /** A try's resources close after its result has been moved out of their reach. */
  void checkTry(TreePath path) {
    List<? extends Tree> resources = ((TryTree) path.getLeaf()).getResources();
    if (resources.size() < 2) {
      return;
    }
    for (ReturnTree exit : Mentions.find(ReturnTree.class, path)) {
      Symbol moved = receiverOf(exit.getExpression(), "move");
      if (moved != null && resources.stream().anyMatch(it -> moved.equals(getSymbol(it)))) {
        resources.stream()
            .filter(it ->
                !contract.thrownByClose(requireNonNull(getType(it))).isEmpty()
                    && !summaries.inFile.calls(getSymbol(it), Contract::isClose))
            .findFirst()
            .ifPresent(other ->
                report(
                    Mistake.LOST_AT_CLOSE,
                    exit.getExpression(),
                    findings.quote(exit.getExpression()),
                    findings.quote(other)));
      }
    }
  }

  private void checkDropIn(MethodInvocationTree call, ExpressionTree argument) {
    if (argument instanceof MemberSelectTree literal
        && literal.getIdentifier().contentEquals("class")
        && getSymbol(literal.getExpression()) instanceof ClassSymbol shape
        && (shape.isInterface()
            ? shape.isSealed()
                || contract.hasSupertype(shape.type, "java.util.stream.BaseStream")
                || isOtherExecutor(shape)
            : !DROP_IN_CLASSES.contains(Contract.nameOf(shape.type)))) {
      report(Mistake.UNSUITABLE_DROP_IN, call, shape.getSimpleName());
    }
  }

  private boolean isOtherExecutor(ClassSymbol shape) {
    return contract.hasSupertype(shape.type, "java.util.concurrent.ExecutorService")
        && !Contract.nameOf(shape.type).startsWith("java.util.concurrent.");
  }

  private void checkLendingReference(ExpressionTree function) {
    if (function instanceof MemberReferenceTree reference
        && getSymbol(reference.getQualifierExpression()) instanceof ClassSymbol
        && contract.returnsValue(requireNonNull(getType(reference)))
        && contract.lends(getSymbol(reference))) {
      report(Mistake.LOAN_LEAVES_FUNCTION, reference, "The result of " + findings.quote(reference));
    }
  }

  private void checkOwnExecutor(
      MethodInvocationTree call, ExpressionTree executor, ExpressionTree owner) {
    Symbol handle = receiverOf(executor, "get");
    Type type = getType(executor);
    if (handle != null
        && (handle.equals(receiverOf(owner, "retain")) || handle.equals(getSymbol(owner)))
        && contract.hasSupertype(type, "java.util.concurrent.ExecutorService")
        && summaries.valuesOf(handle).stream().anyMatch(Shapes::isClosedWhereItEnds)) {
      report(Mistake.OWN_EXECUTOR, call, "`" + handle.name + "`");
    }
  }

  private static boolean isClosedWhereItEnds(ExpressionTree handle) {
    return handle instanceof MethodInvocationTree made
        && Contract.isLibrary(getSymbol(made), "of")
        && made.getArguments().size() == 1;
  }

  /**
   * Returns the variable that one of the library's methods is called on, if that is what this is.
   */
  private static @Nullable Symbol receiverOf(@Nullable ExpressionTree value, String method) {
    return value instanceof MethodInvocationTree call && Contract.isLibrary(getSymbol(call), method)
        ? getSymbol(getReceiver(call))
        : null;
  }

  private void report(Mistake mistake, Tree where, Object... details) {
    findings.add(mistake, where, where, details);
  }

  /**
   * Reports an instance field that keeps an owner, if nothing in the file closes it or hands it on.
   */
  void checkField(VariableTree tree) {
    VarSymbol field = getSymbol(tree);
    if (contract.isContainer(field.type)
        && summaries.variables.isOwned(field)
        && isGivenOwnersAndNeverEmptied(field)) {
      findings.add(Mistake.ELEMENTS_NEVER_CLOSED, tree, tree, tree.getName());
    }
    if (field.isStatic()
        || field.owner.getKind() == ElementKind.RECORD // Its accessor hands it on.
        || !contract.isCloseable(field.type)
        || VariableSummaries.isManagedElsewhere(field)
        || summaries.inFile.givesUp(field)) {
      return;
    }
    boolean isHandle = Contract.isHandle(field.type);
    List<ExpressionTree> values = summaries.valuesOf(field);
    if (values.stream()
        .anyMatch(it ->
            isDropIn(it)
                || (isHandle
                    ? mayBeOwned(it)
                    : contract.isOwner(field.type) && summaries.variables.isOwnedValue(it)))) {
      findings.add(Mistake.FIELD_NEVER_CLOSED, tree, tree, tree.getName());
    }
  }

  /** A container that the file fills itself is reported where an owner goes into it. */
  private boolean isGivenOwnersAndNeverEmptied(VarSymbol field) {
    return summaries.valuesOf(field).stream().anyMatch(summaries.variables::isOwnedValue)
        && summaries.inFile.of(field).stream().allMatch(summaries.variables::leavesContents);
  }

  /** A parameter that is only borrowed is reported where it is stored. */
  private boolean mayBeOwned(ExpressionTree value) {
    Symbol symbol = getSymbol(value);
    ExpressionTree initializer = summaries.initializerOf(symbol);
    if (value instanceof MethodInvocationTree call) {
      return !contract.lends(getSymbol(call))
          && !summaries.methods.lendsUnmarked(getSymbol(call))
          && !contract.table.has(getSymbol(call), Trait.SHOWS_ELEMENT)
          && !Contract.isLibrary(getSymbol(call), "immortal");
    } else if (Contract.isLocal(symbol) && initializer != null && isConsideredFinal(symbol)) {
      return mayBeOwned(initializer);
    }
    boolean isParameter = symbol != null && symbol.getKind() == ElementKind.PARAMETER;
    return isParameter
        ? summaries.variables.isOwnedValue(value)
        : value.getKind() != Tree.Kind.NULL_LITERAL;
  }

  private static boolean isDropIn(ExpressionTree value) {
    return value instanceof MethodInvocationTree call && Contract.isLibrary(getSymbol(call), "as");
  }
}
