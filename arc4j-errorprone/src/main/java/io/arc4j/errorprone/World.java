package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static java.util.Objects.requireNonNullElse;

import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.Status.Role;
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
final class World {
  /** What an expression gave, or a variable holds. */
  sealed interface Value permits Cell, Plain {}

  enum Plain implements Value {
    UNKNOWN,
    NULL,
    TRUE,
    FALSE;

    static Plain of(boolean value) {
      return value ? TRUE : FALSE;
    }
  }

  /** An owner or a borrowed value. The serial tells apart those that one place makes in a loop. */
  record Cell(Tree origin, int serial) implements Value {}

  /** How far a finding on these paths can be trusted, from the most to the least. */
  enum Trust {
    /** They follow only checked exceptions and throw statements. */
    BASIC,
    /** They follow some other exception, or have lost detail. */
    FURTHER,
    /** They follow an exception that nothing suggests, only to see whether a catch expects it. */
    NONE
  }

  /** The key of what is being returned. */
  static final Object RESULT = new Object();

  /** The key of a node's value, until the node that needs it has run. */
  record Operand(long id, int position) {
    static Operand of(Node node) {
      Tree tree = node.getTree();
      return new Operand(node.getUid(), tree == null ? -1 : getStartPosition(tree));
    }
  }

  /**
   * By a local's symbol, a symbol of this object's field, an {@link Operand} or {@link #RESULT}.
   */
  final Map<Object, Value> values = new LinkedHashMap<>();

  final Map<Cell, Status> cells = new LinkedHashMap<>();

  /** Conditions whose outcome is known, by their keys. */
  final Map<String, Boolean> facts = new HashMap<>();

  Trust trust = Trust.BASIC;

  /** The exception that is on its way, if any. */
  @Nullable Type thrown;

  // For messages: the jump or the throw that is in progress, and the last branch. Worlds that
  // differ only in these are equal.
  @Nullable Tree jump;
  @Nullable Tree branch;
  boolean branchOutcome;

  World copy() {
    var copy = new World();
    copy.values.putAll(values);
    copy.cells.putAll(cells);
    copy.facts.putAll(facts);
    copy.trust = trust;
    copy.thrown = thrown;
    copy.jump = jump;
    copy.branch = branch;
    copy.branchOutcome = branchOutcome;
    return copy;
  }

  Value read(@Nullable Object key) {
    return values.getOrDefault(key, Plain.UNKNOWN);
  }

  void put(Object key, Value value) {
    if (value == Plain.UNKNOWN) {
      values.remove(key);
    } else {
      values.put(key, value);
    }
  }

  /** Assigns a variable, and forgets the conditions that name it. */
  void write(Symbol variable, Value value) {
    put(variable, value);
    facts
        .keySet()
        .removeIf(key -> List.of(key.split("\\W+", -1)).contains(variable.name.toString()));
  }

  /** Returns a node's value. A variable is read now, and any other operand is used up. */
  Value take(@Nullable Node node) {
    if (node == null) {
      return Plain.UNKNOWN;
    }
    Symbol variable = variableOf(node);
    return variable != null
        ? read(variable)
        : requireNonNullElse(values.remove(Operand.of(node)), Plain.UNKNOWN);
  }

  void give(Node node, Value value) {
    put(Operand.of(node), value);
  }

  /** Returns the local variable, or the field of this object, that a node names. */
  static @Nullable Symbol variableOf(@Nullable Node node) {
    if (node instanceof LocalVariableNode local) {
      return (Symbol) local.getElement();
    }
    return node instanceof FieldAccessNode field && field.getReceiver() instanceof ThisNode
        ? (Symbol) field.getElement()
        : null;
  }

  Cell create(Tree origin, Status status) {
    int serial = 0;
    while (cells.containsKey(new Cell(origin, serial))) {
      serial++;
    }
    var cell = new Cell(origin, serial);
    cells.put(cell, status);
    return cell;
  }

  /** A value that is not followed has a status that says nothing. */
  Status status(Value value) {
    Status status = value instanceof Cell cell ? cells.get(cell) : null;
    return status == null ? Status.of(Role.EITHER, /* isBasic= */ false) : status;
  }

  void update(Value value, UnaryOperator<Status> change) {
    if (value instanceof Cell cell) {
      cells.computeIfPresent(cell, (unused, status) -> change.apply(status));
    }
  }

  /** Changes whatever an owner has lent. */
  void updateLoans(Value lender, UnaryOperator<Status> change) {
    cells.replaceAll((unused, it) ->
        lender instanceof Cell cell && it.lenders().contains(cell) ? change.apply(it) : it);
  }

  /** Puts another value wherever a cell is, which ends all interest in the cell. */
  void replace(Value value, Value with) {
    if (value instanceof Cell cell) {
      List.copyOf(values.keySet())
          .forEach(key -> put(key, read(key).equals(cell) ? with : read(key)));
      updateLoans(cell, loan -> loan.lentBy(without(loan.lenders(), cell)));
      cells.remove(cell);
    }
  }

  /** Forgets all that another world disagrees with. */
  void keepCommon(World other) {
    for (Cell cell : List.copyOf(cells.keySet())) {
      boolean isInSamePlaces =
          Stream.concat(values.keySet().stream(), other.values.keySet().stream())
              .allMatch(key -> read(key).equals(cell) == other.read(key).equals(cell));
      if (!isInSamePlaces || !status(cell).equals(other.cells.get(cell))) {
        replace(cell, Plain.UNKNOWN);
      }
    }
    values.entrySet().removeIf(it -> !it.getValue().equals(other.read(it.getKey())));
    facts.entrySet().retainAll(other.facts.entrySet());
    trust = trust == Trust.NONE ? trust : Trust.FURTHER;
  }

  static Set<Cell> without(Set<Cell> cells, Value one) {
    Set<Cell> rest = new HashSet<>(cells);
    rest.removeIf(one::equals);
    return rest;
  }

  /** Worlds can be merged only if this is equal. */
  List<Object> route() {
    return List.of(trust == Trust.NONE, Contract.nameOf(thrown));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof World that
        && trust == that.trust
        && route().equals(that.route())
        && values.equals(that.values)
        && cells.equals(that.cells)
        && facts.equals(that.facts);
  }

  @Override
  public int hashCode() {
    return Objects.hash(values, cells, facts);
  }
}
