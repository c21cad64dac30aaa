package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getSymbol;

import com.sun.source.tree.AssignmentTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Mentions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a private or final method does with an unmarked parameter, by analysing its body.
 */
final class ParameterInference implements Contract.Inference {
  // While one is being worked out, it is MAY_KEEP.
  private final Map<Symbol, Passing> inferred = new HashMap<>();

  private final FileAnalysis file;

  ParameterInference(FileAnalysis file) {
    this.file = file;
  }

  @Override
  public @Nullable Passing of(MethodSymbol method, int index) {
    TreePath path = file.summaries.declarationOf(method);
    VarSymbol parameter = method.getParameters().get(index);
    if (path != null && inferred.putIfAbsent(parameter, Passing.MAY_KEEP) == null) {
      inferred.put(parameter, infer(path, index));
    }
    return inferred.get(parameter);
  }

  /** It supposes that the method owns its argument, and sees whether that would then leak. */
  private Passing infer(TreePath path, int index) {
    var method = (MethodTree) path.getLeaf();
    VariableTree parameter = method.getParameters().get(index);
    List<TreePath> givingUp =
        file.summaries.inFile.of(getSymbol(parameter)).stream()
            .filter(use -> !Mentions.isHarmless(use, file.contract))
            .toList();
    if (Contract.isRecordConstructor(getSymbol(method)) || givingUp.isEmpty()) {
      return Passing.BORROWS;
    }
    var trial = file.newTrial();
    file.analyse(
        new TreePath(path, method.getBody()), Map.of(parameter, Status.of(Role.OWNED)), trial);
    boolean leaks = trial.leaks(parameter);
    if (givingUp.stream().allMatch(use -> Mentions.ends(use, file.contract))) {
      return leaks ? Passing.MAY_KEEP : Passing.CONSUMES;
    } else if (givingUp.stream().allMatch(this::isASink)) {
      return leaks ? Passing.BORROWS : Passing.UNKNOWN;
    }
    return !leaks && givingUp.stream().allMatch(this::isAStore) ? Passing.KEEPS : Passing.MAY_KEEP;
  }

  private boolean isASink(TreePath use) {
    return Mentions.passingOf(use, file.contract) == Passing.UNKNOWN
        && use.getParentPath().getLeaf() instanceof MethodInvocationTree call
        && !file.contract.table.has(getSymbol(call), Trait.STORES)
        && !file.contract.table.has(getSymbol(call), Trait.WRAPS);
  }

  private boolean isAStore(TreePath use) {
    return use.getParentPath().getLeaf() instanceof AssignmentTree assignment
        && getSymbol(assignment.getVariable()) instanceof VarSymbol field
        && field.getKind().isField()
        && !Contract.isBorrowed(field);
  }
}
