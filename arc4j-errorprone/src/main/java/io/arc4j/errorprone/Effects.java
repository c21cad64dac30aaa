package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getStartPosition;
import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.ThrowTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Role;
import io.arc4j.errorprone.World.Status;
import io.arc4j.errorprone.World.Value;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;

/** What each event means for ownership in one world, and the words for those that are mistakes. */
final class Effects {
  private final Findings findings;
  private final VisitorState state;

  Effects(Findings findings, VisitorState state) {
    this.findings = findings;
    this.state = state;
  }

  /** A variable is read. */
  void read(World world, Value value, Tree where) {
    Tree close = value instanceof Cell cell ? world.status(cell).expiredAt() : null;
    if (close != null) {
      findings.add(
          EscapingBorrow.class,
          where,
          "%s is borrowed, from %s, and is used after its handle closes at line %s. Use it while the handle is open, or keep a handle from retain()."
              .formatted(quote(where), quote(((Cell) value).origin()), endLine(close)));
    }
  }

  /** Something needs a handle to be open. */
  void use(World world, Value value, Tree where) {
    Tree end = value instanceof Cell cell ? world.status(cell).endedAt() : null;
    if (end != null) {
      String by = end instanceof TryTree ? "its try block closed it" : quote(end) + " gave it up";
      findings.add(
          HandleUseAfterClose.class,
          where,
          "%s is used after %s, at line %s. Use it before that, or give each owner its own handle with retain()."
              .formatted(quote(where), by, endLine(end)));
    }
  }

  /** A close, after which what the handle lent may be dead. */
  void close(World world, Value value, Tree where, Tree by) {
    if (value instanceof Cell cell && world.status(cell).role() != Role.BORROWED) {
      reportStored(world.status(cell), "closes at line " + endLine(by));
      world.detachLoans(cell, by);
    }
    end(world, value, where, by);
  }

  /** A move or a consuming call, after which another owner keeps the value alive. */
  void consume(World world, Value value, Tree where, Tree by) {
    use(world, value, where);
    share(world, value);
    end(world, value, where, by);
  }

  /**
   * Ownership may have passed to a field, a collection, a caller or some code that we cannot see.
   */
  void handOn(World world, Value value) {
    outlive(world, value);
    world.update(value, status -> status.role() == Role.OWNED ? status.as(Role.EITHER) : status);
  }

  /** The value may be needed after its block has ended. */
  void outlive(World world, Value value) {
    if (value instanceof Cell cell) {
      findings.noteHandedOn(cell.origin());
      Cell lender = world.status(cell).lender();
      if (lender != null) {
        findings.noteHandedOn(lender.origin());
      }
    }
  }

  /** The value is put where it outlives the method. */
  void store(World world, Value value, Tree where) {
    use(world, value, where);
    handOn(world, value);
    Cell lender = value instanceof Cell cell ? world.status(cell).lender() : null;
    if (lender != null) {
      world.update(lender, status -> status.stored(where));
    }
  }

  void share(World world, Value value) {
    world.update(value, Status::shared);
    world.detachLoans(value, /* close= */ null);
  }

  /** The value reaches the caller, after every try block has closed its resources. */
  void leave(World world, Value value, Tree where, boolean asOwned) {
    if (!(value instanceof Cell cell)) {
      return;
    }
    Status status = world.status(cell);
    if (status.endedAt() instanceof TryTree) {
      findings.add(
          HandleUseAfterClose.class,
          where,
          "%s is closed by its try block before the caller gets it. Return the result of its move() or retain()."
              .formatted(quote(where)));
    } else if (status.expiredAt() != null) {
      findings.add(
          EscapingBorrow.class,
          where,
          "%s is borrowed, and its handle closes at line %s before the caller gets it. Return a handle from move() or retain(), or a copy."
              .formatted(quote(where), endLine(status.expiredAt())));
    } else if (asOwned && isResourceOfHandle(cell.origin())) {
      findings.add(
          EscapingBorrow.class,
          where,
          "%s is borrowed, but callers will take it for their own. Mark the method @Borrowed, or return a handle from retain()."
              .formatted(quote(where)));
    }
    use(world, value, where);
  }

  /** Drops the cells that nothing refers to any more. Each that is still owned has leaked. */
  void collect(World world, Supplier<String> how) {
    for (Cell cell : List.copyOf(world.cells.keySet())) {
      if (!world.variables.containsValue(cell) && !world.stack.contains(cell)) {
        Status status = world.status(cell);
        if (status.role() == Role.OWNED && status.endedAt() == null) {
          findings.add(
              HandleLeak.class,
              cell.origin(),
              "The handle from %s is not closed %s. Put it in try-with-resources, and let it out with move() if it must outlive that."
                  .formatted(quote(cell.origin()), how.get()));
        } else if (status.role() == Role.BORROWED
            && cell.origin() instanceof VariableTree parameter
            && !Contract.isScope(getType(parameter))) {
          // A scope that a caller lends is there to outlive the call.
          reportStored(status, "is only borrowed");
        }
        world.replace(cell, Plain.UNKNOWN);
      }
    }
  }

  /** Names the path that a jump takes. */
  String describe(Paths.Jump jump) {
    long line = findings.line(getStartPosition(jump.at()));
    if (jump.thrown() == null || jump.at() instanceof ThrowTree) {
      return "on the path that leaves by the %s at line %s"
          .formatted(
              jump.at() instanceof StatementTree
                  ? jump.at().getKind().name().toLowerCase(Locale.ROOT)
                  : "result",
              line);
    }
    return "if %s throws %s at line %s"
        .formatted(
            jump.at() instanceof TryTree ? "the close of a try resource" : quote(jump.at()),
            jump.thrown().tsym.getSimpleName(),
            line);
  }

  String quote(Tree tree) {
    return findings.quote(tree, state);
  }

  long endLine(Tree tree) {
    return findings.line(
        state.getEndPosition(tree instanceof TryTree statement ? statement.getBlock() : tree) - 1);
  }

  private void end(World world, Value value, Tree where, Tree by) {
    if (!(value instanceof Cell cell)) {
      return;
    } else if (world.status(cell).role() != Role.BORROWED) {
      world.update(cell, status -> status.ended(by));
      return;
    }
    String mend =
        cell.origin() instanceof VariableTree parameter && Contract.isHandle(getType(parameter))
            ? "Give up a handle from its retain() instead, or mark the parameter @Consumed."
            : "Leave that to the owner that lent it.";
    findings.add(
        ClosingBorrowed.class,
        where,
        "%s is borrowed, so it must not be closed, moved or consumed here. %s"
            .formatted(quote(where), mend));
  }

  private void reportStored(Status lender, String fate) {
    Tree where = lender.storedAt();
    if (where != null) {
      findings.add(
          EscapingBorrow.class,
          where,
          "%s is stored, but its handle %s. Store a handle from retain() instead."
              .formatted(quote(where), fate));
    }
  }

  private boolean isResourceOfHandle(Tree origin) {
    return origin instanceof MethodInvocationTree call
        && (Contract.isLibrary(getSymbol(call), "segment")
            || (Contract.isLibrary(getSymbol(call), "get")
                && Contract.isCloseable(getType(call), state)));
  }
}
