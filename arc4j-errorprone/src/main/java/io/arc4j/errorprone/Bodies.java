package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isConsideredFinal;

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
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.TreeScanner;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import org.checkerframework.errorprone.dataflow.cfg.ControlFlowGraph;
import org.jspecify.annotations.Nullable;

/** Finds each method, lambda and initialiser that touches an owner, and has it analysed. */
final class Bodies extends TreePathScanner<@Nullable Void, @Nullable Void> {
  private static final Supplier<Type> STRONG = Suppliers.typeFromString("io.arc4j.Strong");

  private final Contract contract;
  private final Summaries summaries;
  private final Findings findings;
  private final VisitorState state;

  private Bodies(Contract contract, Findings findings, VisitorState state) {
    this.contract = contract;
    this.summaries = new Summaries(findings.unit, contract);
    this.findings = findings;
    this.state = state;
  }

  /** The first check to ask about a file runs the analysis, for all of them. */
  static Findings findingsIn(CompilationUnitTree unit, VisitorState state) {
    Findings last = state.context.get(Findings.class);
    if (last != null && last.unit.equals(unit)) {
      return last;
    }
    var findings = new Findings(unit, state);
    var contract = new Contract(state);
    if (STRONG.get(state) != null && touchesOwner(unit, contract)) {
      new Bodies(contract, findings, state).scan(unit, null);
    }
    state.context.put(Findings.class, (Findings) null); // A context refuses to replace a value.
    state.context.put(Findings.class, findings);
    return findings;
  }

  @Override
  public @Nullable Void visitClass(ClassTree tree, @Nullable Void unused) {
    for (Tree member : tree.getMembers()) {
      if (member instanceof VariableTree field) {
        checkField(field);
      }
      if ((member instanceof BlockTree
              || (member instanceof VariableTree it && it.getInitializer() != null))
          && touchesOwner(member, contract)) {
        analyse(member, Map.of());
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
      if (contract.isOwner(type)) {
        Role declared =
            switch (contract.passing(method, tree.getParameters().indexOf(parameter))) {
              case CONSUMES -> Role.OWNED;
              case BORROWS -> Role.BORROWED;
              case UNKNOWN -> Role.EITHER;
            };
        // A record's constructor stores its parameters where we cannot see.
        Role role = Summaries.isRecordConstructor(method) ? Role.EITHER : declared;
        parameters.put(parameter, statusOf(type, role, Contract.isHandle(type)));
      }
    }
    if (tree.getBody() != null
        && !ASTHelpers.isGeneratedConstructor(tree)
        && (touchesOwner(tree, contract) || Contract.isClose(method) || method.isConstructor())) {
      analyse(tree.getBody(), parameters);
    }
    return super.visitMethod(tree, null);
  }

  @Override
  public @Nullable Void visitLambdaExpression(LambdaExpressionTree tree, @Nullable Void unused) {
    boolean isLent = false;
    if (getCurrentPath().getParentPath().getLeaf() instanceof MethodInvocationTree call) {
      if (contract.table.has(getSymbol(call), Effect.EXPECTS_FAILURE)) {
        return null;
      }
      isLent = contract.lendsToFunction(getSymbol(call), call.getArguments().indexOf(tree));
    }
    Map<VariableTree, Status> parameters = new LinkedHashMap<>();
    for (VariableTree parameter : tree.getParameters()) {
      Type type = getType(parameter);
      if (isLent || contract.isOwner(type)) {
        Role role = isLent ? Role.BORROWED : Role.EITHER;
        parameters.put(parameter, statusOf(type, role, isLent || Contract.isHandle(type)));
      }
    }
    if (!parameters.isEmpty() || touchesOwner(tree, contract)) {
      analyse(tree.getBody(), parameters);
    }
    return super.visitLambdaExpression(tree, null);
  }

  private void analyse(Tree code, Map<VariableTree, Status> parameters) {
    var body = new Body(new TreePath(getCurrentPath(), code), contract, state);
    ControlFlowGraph graph = Graph.of(body.path, state);
    var steps = new Steps(graph, new Effects(body, contract, summaries, findings), state);
    var start = new World();
    parameters.forEach((tree, status) -> start.put(getSymbol(tree), start.create(tree, status)));
    steps.fields.enter(start);
    Flow.run(graph, start, steps, state);
  }

  /**
   * Reports an instance field that keeps an owner, if nothing in the file closes it or hands it on.
   */
  private void checkField(VariableTree tree) {
    VarSymbol field = getSymbol(tree);
    if (field.isStatic()
        || field.owner.getKind() == ElementKind.RECORD // Its accessor hands it on.
        || !contract.isCloseable(field.type)
        || Summaries.isManagedElsewhere(field)
        || summaries.inFile.givesUp(field)) {
      return;
    }
    boolean isHandle = Contract.isHandle(field.type);
    List<ExpressionTree> values = summaries.valuesOf(field);
    boolean isBasic =
        values.stream().anyMatch(it -> isHandle ? mayBeOwned(it) : isDropIn(it))
            && !summaries.inFile.mayGiveUp(field)
            && field.getAnnotationMirrors().stream()
                .map(it -> it.type.tsym.getSimpleName().toString())
                .allMatch(Set.of("SuppressWarnings", "Nullable", "GuardedBy")::contains);
    boolean isFurther =
        contract.isOwner(field.type) && values.stream().anyMatch(summaries::isOwnedValue);
    if (isBasic || isFurther) {
      findings.add(Mistake.FIELD_NEVER_CLOSED, isBasic, tree, tree.getName());
    }
  }

  /** A parameter that is only borrowed is reported where it is stored. */
  private boolean mayBeOwned(ExpressionTree value) {
    Symbol symbol = getSymbol(value);
    ExpressionTree initializer = summaries.initializerOf(symbol);
    if (value instanceof MethodInvocationTree call) {
      return !contract.lends(getSymbol(call)) && !Contract.isLibrary(getSymbol(call), "immortal");
    } else if (Contract.isLocal(symbol) && initializer != null && isConsideredFinal(symbol)) {
      return mayBeOwned(initializer);
    }
    boolean isParameter = symbol != null && symbol.getKind() == ElementKind.PARAMETER;
    return isParameter ? summaries.isOwnedValue(value) : value.getKind() != Tree.Kind.NULL_LITERAL;
  }

  private static boolean isDropIn(ExpressionTree value) {
    return value instanceof MethodInvocationTree call && Contract.isLibrary(getSymbol(call), "as");
  }

  private static Status statusOf(@Nullable Type type, Role role, boolean isBasic) {
    return Status.of(role, isBasic)
        .with(Flag.CONFINED, Contract.nameOf(type).equals("io.arc4j.Confined"));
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
                      && contract.lends(getSymbol(call)))) {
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
