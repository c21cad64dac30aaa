package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.VisitorState;
import com.google.errorprone.suppliers.Supplier;
import com.google.errorprone.suppliers.Suppliers;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.TreeScanner;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.Flow;
import io.arc4j.errorprone.internal.flow.Graph;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Flag;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.LinkedHashMap;
import java.util.Map;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.jspecify.annotations.Nullable;

/** Finds each method, lambda and initialiser that touches an owner, and has it analysed. */
public final class FileAnalysis extends TreePathScanner<@Nullable Void, @Nullable Void> {
  private static final Supplier<Type> STRONG = Suppliers.typeFromString("io.arc4j.Strong");

  final Contract contract;
  final Summaries summaries;
  private final Shapes shapes;
  private final Findings findings;
  private final VisitorState state;

  private FileAnalysis(Findings findings, VisitorState state) {
    this.contract = new Contract(state, new ParameterInference(this));
    this.summaries = new Summaries(findings.unit, contract);
    this.findings = findings;
    this.state = state;
    this.shapes = new Shapes(contract, summaries, findings);
    findings.setSummaries(summaries);
  }

  /** The first check to ask about a file runs the analysis, for all of them. */
  public static Findings findingsIn(CompilationUnitTree unit, VisitorState state) {
    Findings last = state.context.get(Findings.class);
    if (last != null && last.unit.equals(unit)) {
      return last;
    }
    var findings =
        new Findings(
            unit,
            state,
            state.errorProneOptions().getFlags().getBoolean("Arc4j:Strict").orElse(false));
    if (STRONG.get(state) != null
        && touchesOwner(unit, new Contract(state, (method, index) -> null))) {
      new FileAnalysis(findings, state).scan(unit, null);
    }
    state.context.put(Findings.class, (Findings) null); // A context refuses to replace a value.
    state.context.put(Findings.class, findings);
    return findings;
  }

  @Override
  public @Nullable Void visitClass(ClassTree tree, @Nullable Void unused) {
    for (Tree member : tree.getMembers()) {
      if (member instanceof VariableTree field) {
        shapes.checkField(field);
      }
      if ((member instanceof BlockTree
              || (member instanceof VariableTree it && it.getInitializer() != null))
          && touchesOwner(member, contract)) {
        analyse(new TreePath(getCurrentPath(), member), Map.of(), findings);
      }
    }
    return super.visitClass(tree, null);
  }

  @Override
  public @Nullable Void visitMethod(MethodTree tree, @Nullable Void unused) {
    MethodSymbol method = getSymbol(tree);
    Map<VariableTree, Status> parameters = new LinkedHashMap<>();
    for (VariableTree parameter : tree.getParameters()) {
      Type type = getType(parameter);
      Passing passing =
          contract.isOwnerOrContainer(type)
              ? contract.passing(method, tree.getParameters().indexOf(parameter))
              : null;
      if (passing == Passing.CONSUMES || (passing != null && contract.isOwner(type))) {
        Role declared =
            switch (passing) {
              case CONSUMES, KEEPS -> Role.OWNED;
              case BORROWS -> Role.BORROWED;
              case MAY_KEEP, UNKNOWN -> Role.EITHER;
            };
        // A record's constructor stores its parameters where we cannot see.
        Role role = Contract.isRecordConstructor(method) ? Role.EITHER : declared;
        parameters.put(
            parameter, statusOf(type, role).with(Flag.CONTENTS, contract.isContainer(type)));
      }
    }
    if (tree.getBody() != null
        && !ASTHelpers.isGeneratedConstructor(tree)
        && (touchesOwner(tree, contract) || Contract.isClose(method) || method.isConstructor())) {
      analyse(new TreePath(getCurrentPath(), tree.getBody()), parameters, findings);
    }
    return super.visitMethod(tree, null);
  }

  @Override
  public @Nullable Void visitLambdaExpression(LambdaExpressionTree tree, @Nullable Void unused) {
    boolean isLent = false;
    if (getCurrentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call) {
      if (contract.table.has(getSymbol(call), Trait.EXPECTS_FAILURE)) {
        return null;
      }
      isLent = contract.lendsToFunction(getSymbol(call), call.getArguments().indexOf(tree));
    }
    Map<VariableTree, Status> parameters = new LinkedHashMap<>();
    for (VariableTree parameter : tree.getParameters()) {
      Type type = getType(parameter);
      if (isLent || contract.isOwner(type)) {
        Role role = isLent ? Role.BORROWED : Role.EITHER;
        parameters.put(parameter, statusOf(type, role));
      }
    }
    if (!parameters.isEmpty() || touchesOwner(tree, contract)) {
      analyse(new TreePath(getCurrentPath(), tree.getBody()), parameters, findings);
    }
    return super.visitLambdaExpression(tree, null);
  }

  @Override
  public @Nullable Void visitMethodInvocation(MethodInvocationTree tree, @Nullable Void unused) {
    shapes.checkCall(tree);
    return super.visitMethodInvocation(tree, null);
  }

  @Override
  public @Nullable Void visitTry(TryTree tree, @Nullable Void unused) {
    shapes.checkTry(getCurrentPath());
    return super.visitTry(tree, null);
  }

  /** Returns a place for findings that will not be reported. */
  Findings newTrial() {
    return new Findings(findings.unit, state, /* isStrict= */ false);
  }

  void analyse(TreePath code, Map<VariableTree, Status> parameters, Findings findings) {
    var body = new Body(code, contract, state);
    ControlFlowGraph graph = Graph.of(body.path, state);
    var steps = new Steps(graph, new Rules(body, contract, summaries, findings), state);
    var start = new PathState();
    parameters.forEach((tree, status) -> start.put(getSymbol(tree), start.create(tree, status)));
    steps.fields.enter(start);
    Flow.run(graph, start, steps, state);
  }

  private static Status statusOf(@Nullable Type type, Role role) {
    return Status.of(role).with(Flag.CONFINED, Contract.nameOf(type).equals("io.arc4j.Confined"));
  }

  private static boolean touchesOwner(Tree code, Contract contract) {
    return Boolean.TRUE.equals(
        new TreeScanner<@Nullable Boolean, @Nullable Void>() {
          @Override
          public @Nullable Boolean scan(@Nullable Tree tree, @Nullable Void unused) {
            if (tree instanceof ExpressionTree) {
              Type type = getType(tree);
              if (contract.isOwner(type)
                  || contract.holdsOwners(type)
                  || (tree instanceof MethodInvocationTree call
                      && contract.isCloseable(type)
                      && (contract.lends(getSymbol(call))
                          || contract.table.has(getSymbol(call), Trait.GIVES_OWNER)))) {
                return true;
              }
            }
            return super.scan(tree, null);
          }

          @Override
          public Boolean reduce(@Nullable Boolean first, @Nullable Boolean second) {
            return Boolean.TRUE.equals(first) || Boolean.TRUE.equals(second);
          }
        }.scan(code, null));
  }
}
