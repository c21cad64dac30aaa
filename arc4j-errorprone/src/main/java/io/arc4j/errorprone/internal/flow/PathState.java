package io.arc4j.errorprone.internal.flow;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static java.util.Objects.requireNonNullElse;

import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.Contract;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.checkerframework.errorprone.dataflow.cfg.node.FieldAccessNode;
import org.checkerframework.errorprone.dataflow.cfg.node.LocalVariableNode;
import org.checkerframework.errorprone.dataflow.cfg.node.Node;
import org.checkerframework.errorprone.dataflow.cfg.node.ThisNode;
import org.jspecify.annotations.Nullable;

/** What is known at one point of a method, on the paths that agree about everything it tracks. */
public final class PathState {
  /** What an expression gave, or a variable holds. */
  public sealed interface Value permits Tracked, Plain {}

  public enum Plain implements Value {
    UNKNOWN,
    NULL,
    TRUE,
    FALSE;

    public static Plain of(boolean value) {
      return value ? TRUE : FALSE;
    }
  }

  /** An owner or a borrowed value. The serial tells apart those that one place makes in a loop. */
  public record Tracked(Tree origin, int serial) implements Value {}

  /** The key of what is being returned. */
  public static final Object RESULT = new Object();

  /** The key of a node's value, until the node that needs it has run. */
  public record Operand(long id, int position) {
    public static Operand of(Node node) {
      Tree tree = node.getTree();
      return new Operand(node.getUid(), tree == null ? -1 : getStartPosition(tree));
    }
  }

  /**
   * By a local's symbol, a symbol of this object's field, an {@link Operand} or {@link #RESULT}.
   */
  public final Map<Object, Value> values = new LinkedHashMap<>();

  public final Map<Tracked, Status> statuses = new LinkedHashMap<>();

  /** Conditions whose outcome is known, by their keys. */
  public final Map<String, Boolean> facts = new HashMap<>();

  /**
   * These paths follow an exception that nothing suggests, only to see whether a catch expects it.
   */
  public boolean isGuess;

  /** The exception that is on its way, if any. */
  public @Nullable Type thrown;

  // For messages: the jump or the throw that is in progress, and the last branch. States that
  // differ only in these are equal.
  public @Nullable Tree jump;
  public @Nullable Tree branch;
  public boolean branchOutcome;

  public PathState copy() {
    var copy = new PathState();
    copy.values.putAll(values);
    copy.statuses.putAll(statuses);
    copy.facts.putAll(facts);
    copy.isGuess = isGuess;
    copy.thrown = thrown;
    copy.jump = jump;
    copy.branch = branch;
    copy.branchOutcome = branchOutcome;
    return copy;
  }

  public Value read(@Nullable Object key) {
    return values.getOrDefault(key, Plain.UNKNOWN);
  }

  public void put(Object key, Value value) {
    if (value == Plain.UNKNOWN) {
      values.remove(key);
    } else {
      values.put(key, value);
    }
  }

  /** Assigns a variable, and forgets the conditions that name it. */
  public void write(Symbol variable, Value value) {
    put(variable, value);
    facts
        .keySet()
        .removeIf(key -> List.of(key.split("\\W+", -1)).contains(variable.name.toString()));
  }

  /** Returns a node's value. A variable is read now, and any other operand is used up. */
  public Value take(@Nullable Node node) {
    if (node == null) {
      return Plain.UNKNOWN;
    }
    Symbol variable = variableOf(node);
    return variable != null
        ? read(variable)
        : requireNonNullElse(values.remove(Operand.of(node)), Plain.UNKNOWN);
  }

  public void give(Node node, Value value) {
    put(Operand.of(node), value);
  }

  /** Returns the local variable, or the field of this object, that a node names. */
  public static @Nullable Symbol variableOf(@Nullable Node node) {
    if (node instanceof LocalVariableNode local) {
      return (Symbol) local.getElement();
    }
    return node instanceof FieldAccessNode field && field.getReceiver() instanceof ThisNode
        ? (Symbol) field.getElement()
        : null;
  }

  public Tracked create(Tree origin, Status status) {
    int serial = 0;
    while (statuses.containsKey(new Tracked(origin, serial))) {
      serial++;
    }
    var tracked = new Tracked(origin, serial);
    statuses.put(tracked, status);
    return tracked;
  }

  /** A value that is not followed has a status that says nothing. */
  public Status status(Value value) {
    Status status = value instanceof Tracked tracked ? statuses.get(tracked) : null;
    return status == null ? Status.of(Role.EITHER) : status;
  }

  public void update(Value value, UnaryOperator<Status> change) {
    if (value instanceof Tracked tracked) {
      statuses.computeIfPresent(tracked, (unused, status) -> change.apply(status));
    }
  }

  /** Changes whatever an owner has lent. */
  public void updateLoans(Value lender, UnaryOperator<Status> change) {
    statuses.replaceAll((unused, it) ->
        lender instanceof Tracked tracked && it.lenders().contains(tracked)
            ? change.apply(it)
            : it);
  }

  /**
   * Puts another value wherever a tracked value is, which ends all interest in the tracked value.
   */
  public void replace(Value value, Value with) {
    if (value instanceof Tracked tracked) {
      List.copyOf(values.keySet())
          .forEach(key -> put(key, read(key).equals(tracked) ? with : read(key)));
      updateLoans(tracked, loan -> loan.lentBy(without(loan.lenders(), tracked)));
      statuses.remove(tracked);
    }
  }

  /** Forgets all that another state disagrees with. */
  void keepCommon(PathState other) {
    for (Tracked tracked : List.copyOf(statuses.keySet())) {
      boolean isInSamePlaces =
          Stream.concat(values.keySet().stream(), other.values.keySet().stream())
              .allMatch(key -> read(key).equals(tracked) == other.read(key).equals(tracked));
      if (!isInSamePlaces || !status(tracked).equals(other.statuses.get(tracked))) {
        replace(tracked, Plain.UNKNOWN);
      }
    }
    values.entrySet().removeIf(it -> !it.getValue().equals(other.read(it.getKey())));
    facts.entrySet().retainAll(other.facts.entrySet());
  }

  public static Set<Tracked> without(Set<Tracked> statuses, Value one) {
    Set<Tracked> rest = new HashSet<>(statuses);
    rest.removeIf(one::equals);
    return rest;
  }

  /** States can be merged only if this is equal. */
  List<Object> route() {
    return List.of(isGuess, Contract.nameOf(thrown));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof PathState that
        && route().equals(that.route())
        && values.equals(that.values)
        && statuses.equals(that.statuses)
        && facts.equals(that.facts);
  }

  @Override
  public int hashCode() {
    return Objects.hash(values, statuses, facts);
  }
}
