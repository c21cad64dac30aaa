package io.arc4j.errorprone.internal.flow;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BindingPatternTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CaseTree;
import com.sun.source.tree.CatchTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.ForLoopTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import javax.lang.model.element.ElementKind;
import javax.lang.model.type.TypeKind;
import org.jspecify.annotations.Nullable;

/** One method, lambda or initialiser, and what its source shows without any flow analysis. */
public final class Body {
  public final TreePath path;
  public final Mentions mentions;

  /** Null for a lambda or an initialiser. */
  public final @Nullable MethodTree method;

  private final Map<Tree, TreePath> paths = new HashMap<>();
  private final Map<Symbol, TreePath> locals = new HashMap<>();
  private final Map<Symbol, Integer> lastUses = new HashMap<>();
  private final Map<String, NavigableSet<Integer>> conditions = new HashMap<>();
  private final NavigableSet<Integer> waits = new TreeSet<>();
  private final Map<Tree, Mentions> inParts = new HashMap<>();
  private final Contract contract;
  private final VisitorState state;
  private boolean hasCatch;

  public Body(TreePath path, Contract contract, VisitorState state) {
    this.path = path;
    this.contract = contract;
    this.state = state;
    this.mentions = new Mentions(path, contract);
    this.method = path.getParentPath().getLeaf() instanceof MethodTree it ? it : null;
    Mentions.forEach(path, this::note);
    for (Symbol variable : mentions.variables()) {
      mentions
          .of(variable)
          .forEach(use -> lastUses.merge(variable, reach(variable, use), Math::max));
    }
  }

  public boolean isConstructor() {
    return method != null && getSymbol(method).isConstructor();
  }

  public boolean isClose() {
    return method != null
        && Contract.isClose(getSymbol(method))
        && contract.isCloseable(getSymbol(method).owner.type);
  }

  public boolean hasCatch() {
    return hasCatch;
  }

  /** Returns null for a tree that the graph's builder made up. */
  public @Nullable TreePath pathTo(@Nullable Tree tree) {
    return paths.get(tree);
  }

  public Mentions mentionsIn(Tree part) {
    return inParts.computeIfAbsent(part, it -> new Mentions(requireNonNull(pathTo(it)), contract));
  }

  public int end(Tree tree) {
    return state.getEndPosition(tree);
  }

  public boolean contains(Tree outer, Tree inner) {
    return getStartPosition(outer) <= getStartPosition(inner) && end(inner) <= end(outer);
  }

  /** Whether a local variable is out of scope once control has come to the end of a statement. */
  public boolean isOutOfScope(Symbol variable, Tree statement) {
    TreePath declaration = locals.get(variable);
    if (declaration == null) {
      return false;
    }
    Tree scope = scopeOf(declaration);
    return contains(statement, scope)
        || end(statement) > end(scope)
        || end(statement) <= getStartPosition(declaration.getLeaf());
  }

  /** Whether no path from the end of a statement names the variable again. */
  public boolean isDead(Symbol variable, Tree statement) {
    return end(statement) > lastUses.getOrDefault(variable, -1);
  }

  public boolean isDeclaredFrom(Symbol variable, Symbol first) {
    TreePath declaration = locals.get(variable);
    TreePath from = locals.get(first);
    return declaration != null
        && from != null
        && getStartPosition(declaration.getLeaf()) >= getStartPosition(from.getLeaf());
  }

  public boolean countsALoop(Symbol variable) {
    TreePath declaration = locals.get(variable);
    return declaration != null && declaration.getParentPath().getLeaf() instanceof ForLoopTree;
  }

  /** Whether an expression names a variable that this body closes, and so has said whose it is. */
  public boolean isGuarded(Tree expression) {
    Symbol variable = getSymbol(expression);
    return variable != null
        && (variable.getKind() == ElementKind.RESOURCE_VARIABLE || mentions.closes(variable));
  }

  public boolean isInFinally(Tree statement) {
    Tree below = statement;
    for (TreePath at = pathTo(statement); at != null && !at.equals(path); at = at.getParentPath()) {
      if (at.getLeaf() instanceof TryTree it && below.equals(it.getFinallyBlock())) {
        return true;
      }
      below = at.getLeaf();
    }
    return false;
  }

  /** Whether some call between two positions waits for other threads. */
  public boolean waitsBetween(int from, int to) {
    Integer next = waits.ceiling(from);
    return next != null && next <= to;
  }

  /** Returns where the conditions that have a key stand. */
  public NavigableSet<Integer> placesOf(String key) {
    return conditions.getOrDefault(key, Collections.emptyNavigableSet());
  }

  /** Returns the same text for a comparison and for its opposite. */
  public String keyOf(Tree condition) {
    if (!(condition instanceof BinaryTree comparison)) {
      return String.valueOf(state.getSourceForNode(condition));
    }
    Tree.Kind positive =
        switch (comparison.getKind()) {
          case NOT_EQUAL_TO -> Tree.Kind.EQUAL_TO;
          case GREATER_THAN_EQUAL -> Tree.Kind.LESS_THAN;
          case LESS_THAN_EQUAL -> Tree.Kind.GREATER_THAN;
          default -> comparison.getKind();
        };
    return state.getSourceForNode(comparison.getLeftOperand())
        + " "
        + positive
        + " "
        + state.getSourceForNode(comparison.getRightOperand());
  }

  public static boolean isBoolean(@Nullable Type type) {
    return type != null && type.getKind() == TypeKind.BOOLEAN;
  }

  private void note(TreePath at) {
    Tree tree = at.getLeaf();
    paths.put(tree, at);
    hasCatch |= tree instanceof CatchTree;
    if (tree instanceof VariableTree variable && Contract.isLocal(getSymbol(variable))) {
      locals.put(getSymbol(variable), at);
      if (at.getParentPath().getLeaf() instanceof TryTree statement) {
        lastUses.put(getSymbol(variable), end(statement));
      }
    } else if (tree instanceof ExpressionTree && isBoolean(getType(tree))) {
      conditions.computeIfAbsent(keyOf(tree), unused -> new TreeSet<>()).add(end(tree));
    }
    if ((tree instanceof MethodInvocationTree || tree instanceof MemberReferenceTree)
        && getSymbol(tree) instanceof MethodSymbol called
        && contract.table.has(called, Trait.WAITS)) {
      waits.add(end(tree));
    } else if (tree instanceof TryTree statement
        && statement.getResources().stream()
            .map(ASTHelpers::getType)
            .anyMatch(this::waitsAtClose)) {
      waits.add(end(statement.getBlock()));
    }
  }

  private boolean waitsAtClose(@Nullable Type resource) {
    return Contract.isScope(resource)
        || contract.hasSupertype(resource, "java.util.concurrent.ExecutorService");
  }

  /**
   * A use counts until the end of the try that closes it, and of each loop that comes back to it.
   */
  private int reach(Symbol variable, TreePath use) {
    TreePath declaration = locals.get(variable);
    int reach = end(use.getLeaf());
    if (use.getParentPath().getLeaf() instanceof TryTree statement) {
      reach = end(statement);
    }
    for (TreePath at = use; !at.equals(path); at = at.getParentPath()) {
      Tree loop = at.getLeaf();
      if (Graph.isLoop(loop)
          && (declaration == null
              || !contains(loop, declaration.getLeaf())
              || declaration.getParentPath().getLeaf().equals(loop))) {
        reach = Math.max(reach, end(loop));
      }
    }
    return reach;
  }

  /** A pattern's variable is taken to last as long as the block around it. */
  private static Tree scopeOf(TreePath declaration) {
    Tree parent = declaration.getParentPath().getLeaf();
    if (parent instanceof CaseTree) {
      return declaration.getParentPath().getParentPath().getLeaf();
    }
    BlockTree block = ASTHelpers.findEnclosingNode(declaration, BlockTree.class);
    return parent instanceof BindingPatternTree && block != null ? block : parent;
  }
}
