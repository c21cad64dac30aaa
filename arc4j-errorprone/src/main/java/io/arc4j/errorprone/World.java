package io.arc4j.errorprone;

import static java.util.Objects.requireNonNull;

import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Symbol;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What is known at one point of a method, on the paths that agree about everything it tracks. */
final class World {
  /** What an expression gave, or a variable holds. */
  sealed interface Value permits Cell, Plain, Paths.Jump {}

  enum Plain implements Value {
    UNKNOWN,
    NULL
  }

  /** A handle or a borrowed value. The serial tells apart those that one place makes in a loop. */
  record Cell(Tree origin, int serial) implements Value {}

  enum Role {
    /** The method must close it or hand it on. */
    OWNED,
    /** The method must not close it. */
    BORROWED,
    /** It has been handed on, or nothing says whose it is. */
    EITHER
  }

  /**
   * What has happened to a cell.
   *
   * @param endedAt what closed, moved or consumed it
   * @param lender the handle without which it may die
   * @param expiredAt what closed that handle
   * @param storedAt where something that it lent was stored
   * @param isShared whether an owner has been made from it, which may keep what it lent alive
   */
  record Status(
      Role role,
      @Nullable Tree endedAt,
      @Nullable Cell lender,
      @Nullable Tree expiredAt,
      @Nullable Tree storedAt,
      boolean isShared) {
    Status as(Role next) {
      return new Status(next, endedAt, lender, expiredAt, storedAt, isShared);
    }

    Status ended(Tree at) {
      return new Status(role, endedAt == null ? at : endedAt, lender, expiredAt, null, isShared);
    }

    Status detached(@Nullable Tree closeOfLender) {
      return new Status(role, endedAt, null, closeOfLender, storedAt, isShared);
    }

    Status stored(Tree at) {
      return new Status(role, endedAt, lender, expiredAt, at, isShared);
    }

    Status shared() {
      return new Status(role, endedAt, lender, expiredAt, null, true);
    }
  }

  final Map<Symbol, Value> variables;
  final Map<Cell, Status> cells;

  /** Values that an expression, a try or a jump is still holding. The last is the top. */
  final List<Value> stack;

  /** Conditions whose outcome is known: boolean variables by symbol, and others by their text. */
  final Map<Object, Boolean> facts;

  /** The last branch taken, for messages. Worlds that differ only in this are equal. */
  String branch = "";

  World() {
    this(Map.of(), Map.of(), List.of(), Map.of());
  }

  private World(
      Map<Symbol, Value> variables,
      Map<Cell, Status> cells,
      List<Value> stack,
      Map<Object, Boolean> facts) {
    this.variables = new LinkedHashMap<>(variables);
    this.cells = new LinkedHashMap<>(cells);
    this.stack = new ArrayList<>(stack);
    this.facts = new HashMap<>(facts);
  }

  World copy() {
    var copy = new World(variables, cells, stack, facts);
    copy.branch = branch;
    return copy;
  }

  void push(Value value) {
    stack.add(value);
  }

  Value pop() {
    return stack.remove(stack.size() - 1);
  }

  Value top() {
    return stack.get(stack.size() - 1);
  }

  Value read(@Nullable Symbol variable) {
    return variables.getOrDefault(variable, Plain.UNKNOWN);
  }

  void write(Symbol variable, Value value) {
    if (value == Plain.UNKNOWN) {
      variables.remove(variable);
    } else {
      variables.put(variable, value);
    }
    String name = variable.name.toString();
    facts
        .keySet()
        .removeIf(key ->
            key instanceof String text
                ? List.of(text.split("\\W+", -1)).contains(name)
                : key.equals(variable));
  }

  Cell create(Tree origin, Role role, @Nullable Cell lender) {
    int serial = 0;
    while (cells.containsKey(new Cell(origin, serial))) {
      serial++;
    }
    var cell = new Cell(origin, serial);
    cells.put(cell, new Status(role, null, lender, null, null, /* isShared= */ false));
    return cell;
  }

  Status status(Cell cell) {
    return requireNonNull(cells.get(cell));
  }

  void update(Value value, UnaryOperator<Status> change) {
    if (value instanceof Cell cell) {
      cells.put(cell, change.apply(status(cell)));
    }
  }

  /** Cuts the link from whatever a handle has lent. It has expired if a close is given. */
  void detachLoans(Value lender, @Nullable Tree close) {
    cells.replaceAll(
        (unused, status) -> lender.equals(status.lender()) ? status.detached(close) : status);
  }

  /** Puts another value wherever a cell is, which ends all interest in the cell. */
  void replace(Value value, Value with) {
    if (value instanceof Cell) {
      variables.replaceAll((unused, held) -> held.equals(value) ? with : held);
      stack.replaceAll(held -> held.equals(value) ? with : held);
      detachLoans(value, /* close= */ null);
      cells.remove(value);
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof World that
        && variables.equals(that.variables)
        && cells.equals(that.cells)
        && stack.equals(that.stack)
        && facts.equals(that.facts);
  }

  @Override
  public int hashCode() {
    return Objects.hash(variables, cells, stack, facts);
  }
}
