package io.arc4j.errorprone.internal.fixes;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;
import static java.util.Objects.requireNonNull;

import com.google.common.base.CaseFormat;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ConditionalExpressionTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import io.arc4j.errorprone.internal.rules.Findings;
import io.arc4j.errorprone.internal.rules.Mistake;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.SourceVersion;

/** Puts a leaked local, parameter or temporary in try-with-resources. */
final class LeakFixes {
  private static final Set<Tree.Kind> ALWAYS_EVALUATES =
      Set.of(
          Tree.Kind.MEMBER_SELECT,
          Tree.Kind.METHOD_INVOCATION,
          Tree.Kind.NEW_CLASS,
          Tree.Kind.PARENTHESIZED,
          Tree.Kind.TYPE_CAST,
          Tree.Kind.ASSIGNMENT,
          Tree.Kind.PLUS,
          Tree.Kind.EQUAL_TO,
          Tree.Kind.NOT_EQUAL_TO);

  private static final Set<Tree.Kind> JUMPS =
      Set.of(Tree.Kind.RETURN, Tree.Kind.BREAK, Tree.Kind.CONTINUE, Tree.Kind.YIELD);

  private final Findings findings;
  private final Summaries file;
  private final Contract contract;
  private final Source source;

  LeakFixes(Findings findings, Source source) {
    this.findings = findings;
    this.file = findings.summaries();
    this.contract = file.contract;
    this.source = source;
  }

  /** Closes the owner that an expression makes, or that a parameter is given. */
  Optional<Patch> close(TreePath origin) {
    TreePath above = origin.getParentPath();
    if (above.getLeaf() instanceof ConditionalExpressionTree choice
        && Stream.of(choice.getTrueExpression(), choice.getFalseExpression())
            .anyMatch(it -> it.getKind() == Tree.Kind.NULL_LITERAL)
        && above.getParentPath().getLeaf() instanceof VariableTree) {
      above = above.getParentPath();
    }
    boolean mayOutlive = findings.mayOutlive(origin.getLeaf());
    if (!isSurelyOwned(origin.getLeaf())) {
      return Optional.empty();
    } else if (above.getLeaf() instanceof VariableTree local) {
      return above.getParentPath().getLeaf() instanceof BlockTree block
              && (!mayOutlive || leaksOnlyByException(local, above.getParentPath()))
          ? guardLocal(local, block)
          : Optional.empty();
    } else if (mayOutlive) {
      return Optional.empty();
    } else if (origin.getLeaf() instanceof VariableTree parameter) {
      return above.getLeaf() instanceof MethodTree method
          ? guardParameter(parameter, method)
          : Optional.empty();
    }
    return above.getLeaf() instanceof ExpressionStatementTree
        ? closeResult(origin)
        : nameTemporary(origin);
  }

  /** Closes a result that its statement ignores, and which may be null. */
  Optional<Patch> closeResult(TreePath result) {
    Tree call = result.getLeaf();
    // Whoever ignores the result of retain() meant to keep it, and only they know where.
    if (!(result.getParentPath().getLeaf() instanceof ExpressionStatementTree)
        || (call instanceof MethodInvocationTree it
            && Contract.isLibrary(getSymbol(it), "retain"))) {
      return Optional.empty();
    }
    var patch = new Patch();
    return Optional.of(
        patch
            .insert(getStartPosition(call), source.nameOf("Owner", result, patch) + ".closeAll(")
            .insert(source.end(call), ")"));
  }

  private Optional<Patch> guardLocal(VariableTree local, BlockTree block) {
    int start = getStartPosition(local);
    int end = source.end(local);
    if (block.getStatements().stream().filter(it -> getStartPosition(it) == start).count() > 1) {
      return Optional.empty(); // It declares several variables.
    }
    return guard(local, block)
        .map(patch ->
            patch
                .insert(start, "try (")
                .replace(end - 1, end, ") {")
                .nest(end, source.endOfContents(block), source.marginOf(local)));
  }

  private Optional<Patch> guardParameter(VariableTree parameter, MethodTree method) {
    BlockTree body = method.getBody();
    if (getSymbol(method).isConstructor() || body.getStatements().isEmpty()) {
      return Optional.empty();
    }
    StatementTree first = body.getStatements().get(0);
    return guard(parameter, body)
        .map(patch -> openTry(patch, parameter.getName(), first, source.endOfContents(body)));
  }

  private Optional<Patch> nameTemporary(TreePath origin) {
    TreePath at = statementOf(origin);
    Tree value = origin.getLeaf();
    Tree statement = at.getLeaf();
    Type type = requireNonNull(getType(value));
    if (!(at.getParentPath().getLeaf() instanceof BlockTree block)
        || !isSimple(statement)
        || !canBeResource(type)
        || !isEvaluatedFirst(value, at)
        || origin.getParentPath().getLeaf() instanceof AssignmentTree) {
      return Optional.empty();
    }
    String wanted =
        Contract.canRetain(type)
            ? "handle"
            : CaseFormat.UPPER_CAMEL.to(CaseFormat.LOWER_CAMEL, type.tsym.name.toString());
    String name = source.freshName(SourceVersion.isName(wanted) ? wanted : "owner", origin);
    int end =
        statement instanceof VariableTree ? source.endOfContents(block) : source.end(statement);
    // An owner that is let out would still leak if a later argument then threw.
    return wayOut(origin, type)
        .filter(call -> call.isEmpty() || !hasLaterCall(origin))
        .map(call ->
            openTry(new Patch(), "var " + name + " = " + source.of(value), statement, end)
                .replace(getStartPosition(value), source.end(value), name + call));
  }

  private Patch openTry(Patch patch, CharSequence resource, Tree first, int end) {
    int start = getStartPosition(first);
    return patch
        .insert(start, "try (" + resource + ") {" + source.lineBeside(first))
        .nest(start, end, source.marginOf(first));
  }

  /** Returns the changes that a variable's uses need once it is a try's resource. */
  private Optional<Patch> guard(VariableTree declaration, BlockTree block) {
    VarSymbol variable = getSymbol(declaration);
    if (!canBeResource(variable.type) || !isConsideredFinal(variable)) {
      return Optional.empty();
    }
    var patch = new Patch();
    for (TreePath use : file.inFile.of(variable)) {
      Tree statement = use.getParentPath().getParentPath().getParentPath().getLeaf();
      if (isClose(statement) && isAtTheEnd(statement, block)) {
        patch.replace(
            source.endOfTextBefore(getStartPosition(statement)), source.end(statement), "");
        continue;
      }
      Optional<String> call = wayOut(use, variable.type);
      if (call.isEmpty() || (!call.get().isEmpty() && Nulls.mayBeNull(use, file))) {
        return Optional.empty();
      }
      patch.insert(source.end(use.getLeaf()), call.get());
    }
    return Optional.of(patch);
  }

  /**
   * Returns the call, if any, that a use of a try's resource needs so that the try's close does no
   * harm. Returns nothing if we cannot tell what the use does with the owner.
   */
  private Optional<String> wayOut(TreePath use, Type type) {
    Tree parent = use.getParentPath().getLeaf();
    MethodSymbol called = Mentions.calledOn(use);
    Passing passing = Mentions.passingOf(use, contract);
    if (called != null) {
      // A second close is harmless only on the library's own types.
      boolean isSafe =
          Contract.isHandle(type)
              || !(contract.endsReceiver(called) || file.methods.mayReturnThis(called));
      return isSafe ? Optional.of("") : Optional.empty();
    } else if (passing != null && !Contract.canRetain(type) && !isSureToBorrow(use, passing)) {
      // The callee cannot retain it, so it may be keeping it without saying so.
      return passing == Passing.CONSUMES ? handOver(type) : Optional.empty();
    } else if (Mentions.isHarmless(use, contract)
        || (parent instanceof TryTree && Contract.isHandle(type))) {
      return Optional.of("");
    } else if (passing == Passing.CONSUMES) {
      return getSymbol(parent) instanceof MethodSymbol consumer
              && Contract.isLibraryMethod(consumer)
          ? Optional.of("")
          : handOver(type);
    } else if (parent instanceof ReturnTree) {
      return handOver(type);
    } else if (passing == Passing.KEEPS || isStored(use)) {
      return Contract.canRetain(type) ? Optional.of(".retain()") : Optional.empty();
    }
    return passing == Passing.UNKNOWN && isUsedAfter(use) ? Optional.of("") : Optional.empty();
  }

  private static Optional<String> handOver(Type type) {
    return Contract.isMovable(type) ? Optional.of("." + Mistake.wayOut(type)) : Optional.empty();
  }

  private boolean isSureToBorrow(TreePath argument, Passing passing) {
    Tree call = argument.getParentPath().getLeaf();
    var method = (MethodSymbol) requireNonNull(getSymbol(call));
    return contract.table.has(method, Trait.LOOKS)
        || (passing == Passing.BORROWS
            && (Contract.isLibraryMethod(method)
                || file.methods.onlyUses(method, Mentions.argumentIndex(argument))));
  }

  /**
   * Tells whether a use is sure to put its value in a field, a collection, a record or the like.
   */
  private boolean isStored(TreePath use) {
    Tree parent = use.getParentPath().getLeaf();
    if (parent instanceof AssignmentTree assignment) {
      Symbol target = getSymbol(assignment.getVariable());
      return target == null || !(Contract.isLocal(target) || Contract.isBorrowed(target));
    }
    return getSymbol(parent) instanceof MethodSymbol method
        && (Contract.isRecordConstructor(method)
            || (contract.table.has(method, Trait.WRAPS)
                && !contract.table.has(method, Trait.ASSERTS))
            || (contract.table.has(method, Trait.STORES)
                && !contract.table.has(method, Trait.STORES_IF_TRUE)
                && !contract.table.has(method, Trait.STORES_IF_NULL)));
  }

  /**
   * Tells whether the next statement of the same block that names a variable calls a method of it.
   */
  private boolean isUsedAfter(TreePath argument) {
    BlockTree block = ASTHelpers.findEnclosingNode(argument, BlockTree.class);
    return !(getSymbol(argument.getParentPath().getLeaf()) instanceof MethodSymbol sink
            && contract.table.has(sink, Trait.STORES))
        && file.inFile.of(getSymbol(argument.getLeaf())).stream()
            .filter(use -> getStartPosition(use.getLeaf()) > getStartPosition(argument.getLeaf()))
            .limit(1)
            .anyMatch(use ->
                Mentions.calledOn(use) != null
                    && Objects.equals(block, ASTHelpers.findEnclosingNode(use, BlockTree.class)));
  }

  /**
   * Tells whether a block always comes to a statement that gives its owner up, unless it throws.
   */
  private boolean leaksOnlyByException(VariableTree local, TreePath block) {
    return file.inFile.of(getSymbol(local)).stream()
        .filter(use -> Mentions.ends(use, contract))
        .map(LeakFixes::statementOf)
        .filter(
            end -> isSimple(end.getLeaf()) && end.getParentPath().getLeaf().equals(block.getLeaf()))
        .anyMatch(end ->
            Mentions.find(StatementTree.class, block).stream()
                .noneMatch(it ->
                    JUMPS.contains(it.getKind())
                        && source.end(it) > source.end(local)
                        && source.end(it) < source.end(end.getLeaf())));
  }

  /** Returns the outermost code that is sure to evaluate an expression. */
  private static TreePath statementOf(TreePath expression) {
    TreePath at = expression.getParentPath();
    while (ALWAYS_EVALUATES.contains(at.getLeaf().getKind())) {
      at = at.getParentPath();
    }
    return at;
  }

  private static boolean isSimple(Tree statement) {
    return statement instanceof ExpressionStatementTree
        || statement instanceof ReturnTree
        || statement instanceof VariableTree;
  }

  /** An unmarked getter of a type that cannot be retained may well be lending what it returns. */
  private static boolean isSurelyOwned(Tree origin) {
    return Contract.canRetain(getType(origin))
        || !(origin instanceof MethodInvocationTree call)
        || getSymbol(call).isStatic()
        || Contract.isLibraryMethod(getSymbol(call));
  }

  /**
   * A close that throws a checked exception might not compile there. A stack frame will not do,
   * since an older one cannot allocate until it has closed.
   */
  private boolean canBeResource(Type type) {
    return contract.isCloseable(type)
        && !Contract.nameOf(type).equals("java.lang.foreign.Arena")
        && contract.thrownByClose(type).isEmpty();
  }

  /** Tells whether a value can move ahead of its statement with no change in the order of calls. */
  private boolean isEvaluatedFirst(Tree value, TreePath statement) {
    return Mentions.find(ExpressionTree.class, statement).stream()
        .filter(it ->
            it instanceof MethodInvocationTree
                || it instanceof NewClassTree
                || it instanceof UnaryTree
                || it instanceof AssignmentTree)
        .noneMatch(it ->
            source.end(it) <= getStartPosition(value)
                || (it instanceof MethodInvocationTree call && getSymbol(call).isConstructor()));
  }

  private boolean hasLaterCall(TreePath argument) {
    return Mentions.find(MethodInvocationTree.class, argument.getParentPath()).stream()
        .anyMatch(it -> getStartPosition(it) >= source.end(argument.getLeaf()));
  }

  private static boolean isClose(Tree statement) {
    return statement instanceof ExpressionStatementTree it
        && it.getExpression() instanceof MethodInvocationTree call
        && Contract.isClose(getSymbol(call));
  }

  /** Tells whether a statement is its block's last, but for the return of a variable. */
  private static boolean isAtTheEnd(Tree statement, BlockTree block) {
    List<? extends StatementTree> all = block.getStatements();
    int index = all.indexOf(statement);
    return index >= 0
        && all.subList(index + 1, all.size()).stream()
            .allMatch(it ->
                it instanceof ReturnTree exit && exit.getExpression() instanceof IdentifierTree);
  }
}
