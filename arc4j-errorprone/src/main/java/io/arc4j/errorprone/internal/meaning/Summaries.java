package io.arc4j.errorprone.internal.meaning;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.stripParentheses;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An index of one file's declarations, from which its methods and its variables are summed up. */
public final class Summaries {

  public final Mentions inFile;
  public final MethodSummaries methods;
  public final VariableSummaries variables;

  private final Map<Symbol, TreePath> declarations = new HashMap<>();
  private final Map<Symbol, Mentions> inMethods = new HashMap<>();

  private final Map<Symbol, List<MethodSymbol>> callers = new HashMap<>();
  public final Contract contract;

  public Summaries(CompilationUnitTree unit, Contract contract) {
    this.contract = contract;
    this.methods = new MethodSummaries(this, contract);
    this.variables = new VariableSummaries(this, contract);
    this.inFile = new Mentions(new TreePath(unit), contract);
    Mentions.forEach(
        new TreePath(unit),
        path -> {
          if (path.getLeaf() instanceof VariableTree
              || (path.getLeaf() instanceof MethodTree method && method.getBody() != null)) {
            declarations.put(getSymbol(path.getLeaf()), path);
          } else if (path.getLeaf() instanceof MethodInvocationTree call) {
            Mentions.methodAround(path)
                .ifPresent(
                    callers.computeIfAbsent(getSymbol(call), unused -> new ArrayList<>())::add);
          }
        });
  }

  /** Returns the methods in this file that call one. */
  public List<MethodSymbol> callersOf(MethodSymbol method) {
    return callers.getOrDefault(method, List.of());
  }

  /** Returns the methods in this file that assign a field. */
  public List<MethodSymbol> settersOf(Symbol field) {
    return inFile.of(field).stream()
        .filter(Mentions::isTarget)
        .flatMap(use -> Mentions.methodAround(use).stream())
        .toList();
  }

  /** Returns the declaration of a method or a variable, if it is in this file. */
  public @Nullable TreePath declarationOf(@Nullable Symbol symbol) {
    return declarations.get(symbol);
  }

  /** Returns all that the file assigns to a variable. */
  public List<ExpressionTree> valuesOf(@Nullable Symbol variable) {
    List<ExpressionTree> values = new ArrayList<>();
    ExpressionTree initializer = initializerOf(variable);
    if (initializer != null) {
      values.add(initializer);
    }
    for (TreePath use : inFile.of(variable)) {
      if (Mentions.isTarget(use) && use.getParentPath().getLeaf() instanceof AssignmentTree it) {
        values.add(stripParentheses(it.getExpression()));
      }
    }
    return values;
  }

  public @Nullable ExpressionTree initializerOf(@Nullable Symbol variable) {
    TreePath path = declarations.get(variable);
    return path != null && path.getLeaf() instanceof VariableTree it && it.getInitializer() != null
        ? stripParentheses(it.getInitializer())
        : null;
  }

  public @Nullable Mentions mentionsIn(MethodSymbol method) {
    TreePath path = declarations.get(method);
    return path == null
        ? null
        : inMethods.computeIfAbsent(method, it -> new Mentions(path, contract));
  }
}
