package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.Status.Stored;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Trust;
import io.arc4j.errorprone.World.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** What each event means for ownership in one world, and which events are mistakes. */
final class Effects {
  final Body body;
  final Contract contract;
  final Summaries summaries;
  final Findings findings;

  Effects(Body body, Contract contract, Summaries summaries, Findings findings) {
    this.body = body;
    this.contract = contract;
    this.summaries = summaries;
    this.findings = findings;
  }

  void report(World world, Mistake mistake, boolean isBasic, Tree where, Object... details) {
    if (world.trust != Trust.NONE) {
      findings.add(mistake, isBasic && world.trust == Trust.BASIC, where, details);
    }
  }

  String quote(Tree tree) {
    return findings.quote(tree);
  }

  /** Something needs a borrowed value to be alive. */
  void touch(World world, Value value, Tree where) {
    Status status = world.status(value);
    Tree close = status.expiredAt();
    if (close != null && !status.is(Flag.COLLECTION)) {
      String origin = quote(((Cell) value).origin());
      boolean isBasic = status.is(Flag.BASIC) && where instanceof IdentifierTree;
      report(
          world,
          Mistake.LOAN_USED_LATE,
          isBasic,
          where,
          quote(where),
          origin,
          findings.endLine(close));
    }
  }

  /** Something needs an owner to be open. */
  void use(World world, Value value, Tree where) {
    Status status = world.status(value);
    Tree end = status.endedAt();
    if (end != null) {
      String by = end instanceof TryTree ? "its try block closed it" : quote(end) + " gave it up";
      report(
          world,
          Mistake.USE_AFTER_CLOSE,
          status.is(Flag.BASIC),
          where,
          quote(where),
          by,
          findings.endLine(end),
          Mistake.orRetain(getType(where)));
    }
  }

  /** A close, after which what the owner lent may be dead. */
  void close(World world, Value value, Tree where, Tree by) {
    if (world.status(value).role() != Role.BORROWED) {
      expire(world, value, by, /* valueToo= */ true);
    }
    end(world, value, where, by);
  }

  /** A move or a consuming call, after which another owner keeps the value alive. */
  void consume(World world, Value value, Tree where, Tree by) {
    use(world, value, where);
    share(world, value);
    expire(world, value, by, /* valueToo= */ false);
    end(world, value, where, by);
  }

  /**
   * Ownership may have passed to a field, a collection, a caller or some code that we cannot see.
   */
  void handOn(World world, Value value) {
    outlive(world, value);
    world.update(value, it -> it.role() == Role.BORROWED ? it : it.as(Role.EITHER));
  }

  /** The owner is still the method's, but only by what the table or a summary says. */
  void keepOwning(World world, Value value) {
    world.update(value, it -> it.role() == Role.OWNED ? it.with(Flag.BASIC_ROLE, false) : it);
  }

  /** The value may be needed after its block has ended. */
  void outlive(World world, Value value) {
    if (value instanceof Cell cell) {
      findings.noteOutliving(cell.origin());
      world.status(cell).lenders().forEach(lender -> findings.noteOutliving(lender.origin()));
    }
  }

  /** The value is put where it outlives the method. */
  void store(World world, Value value, Tree where, boolean isBasic) {
    Status status = world.status(value);
    if (isBasic) {
      use(world, value, where);
    }
    handOn(world, value);
    for (Cell lender : status.lenders()) {
      boolean isAllBasic = isBasic && status.is(Flag.BASIC) && world.status(lender).is(Flag.BASIC);
      Mistake mistake =
          status.is(Flag.NEEDS_HANDLE) ? Mistake.STORED_THEN_CLOSED : Mistake.LOAN_STORED;
      world.update(lender, it -> it.stored(new Stored(where, mistake, isAllBasic)));
    }
  }

  /** An owner is put where it outlives the method, by code that will take it for its own. */
  void keep(World world, Value value, Tree where, String how) {
    if (!(value instanceof Cell cell) || !contract.isOwner(getType(where))) {
      return;
    } else if (isBorrowedParameter(world, cell)) {
      String mend = Mistake.ownOrConsume(getType(where), "Use");
      report(world, Mistake.BORROWED_KEPT, /* isBasic= */ false, where, quote(where), how, mend);
    } else if (world.status(cell).role() == Role.OWNED && Contract.isLocal(getSymbol(where))) {
      var stored = new Stored(where, Mistake.STORED_THEN_CLOSED, /* isBasic= */ false);
      world.update(cell, it -> it.stored(stored));
    }
  }

  void share(World world, Value value) {
    world.update(
        value,
        it -> {
          Stored stored = it.stored();
          boolean isMended = stored != null && stored.mistake() == Mistake.LOAN_STORED;
          return it.with(Flag.SHARED, true).stored(isMended ? null : stored);
        });
    world.updateLoans(
        value, it -> it.is(Flag.NEEDS_HANDLE) ? it : it.lentBy(World.without(it.lenders(), value)));
  }

  /** The value reaches the caller, after every try block has closed its resources. */
  void leave(World world, Value value, Tree where, boolean asOwned) {
    if (!(value instanceof Cell cell)) {
      return;
    }
    Status status = world.status(cell);
    boolean isBasic = status.is(Flag.BASIC);
    Tree expiredAt = status.expiredAt();
    if (status.endedAt() instanceof TryTree) {
      report(
          world,
          Mistake.RETURNED_CLOSED,
          isBasic,
          where,
          quote(where),
          Mistake.returnOpen(getType(where)));
    } else if (expiredAt != null) {
      report(
          world,
          Mistake.LOAN_RETURNED_LATE,
          isBasic,
          where,
          quote(where),
          findings.endLine(expiredAt));
    } else if (asOwned && isResourceOfHandle(cell.origin())) {
      report(world, Mistake.LOAN_RETURNED_AS_OWNED, isBasic, where, quote(where));
    } else if (asOwned && status.role() == Role.BORROWED && isPartOfAView(world, status)) {
      report(world, Mistake.LOAN_RETURNED_AS_OWNED, /* isBasic= */ false, where, quote(where));
    } else if (asOwned && returnsOwner() && isBorrowedParameter(world, cell)) {
      keep(world, cell, where, "returned for the caller to close");
    } else if (asOwned && contract.holdsOwners(getType(where)) && status.is(Flag.NEEDS_HANDLE)) {
      for (Cell part : status.lenders()) {
        if (isBorrowedParameter(world, part)) {
          String mend = Mistake.ownOrConsume(getType(part.origin()), "Use");
          String how = "returned in " + quote(where);
          report(
              world,
              Mistake.BORROWED_KEPT,
              /* isBasic= */ false,
              where,
              quote(part.origin()),
              how,
              mend);
        }
      }
    }
    use(world, value, where);
  }

  /** Drops the cells that nothing refers to any more. Each that is still owned has leaked. */
  void collect(World world, Tree at, Supplier<String> how) {
    if (world.cells.isEmpty()) {
      return;
    }
    Set<Value> held = new HashSet<>(world.values.values());
    for (Cell cell : List.copyOf(world.cells.keySet())) {
      if (!held.contains(cell)) {
        Status status = world.status(cell);
        if (status.mustBeClosed()) {
          reportLeak(world, cell, at, how.get());
        } else if (isLent(status, cell)) {
          reportStored(world, cell, "is only borrowed", body.path.getLeaf());
        }
        world.replace(cell, Plain.UNKNOWN);
      }
    }
  }

  /** A scope that a caller lends is there to outlive the call. */
  private static boolean isLent(Status status, Cell cell) {
    return status.role() == Role.BORROWED
        && cell.origin() instanceof VariableTree parameter
        && !Contract.isScope(getType(parameter));
  }

  boolean isBorrowedParameter(World world, Cell cell) {
    return isLent(world.status(cell), cell) && contract.isOwner(getType(cell.origin()));
  }

  private boolean returnsOwner() {
    return body.method != null && contract.isOwner(getSymbol(body.method).getReturnType());
  }

  private void reportLeak(World world, Cell cell, Tree at, String how) {
    Status status = world.status(cell);
    Tree origin = cell.origin();
    Type type = getType(origin);
    if (status.role() == Role.FIELD) {
      report(world, Mistake.FIELD_OVERWRITTEN, /* isBasic= */ false, at, quote(origin), how);
    } else if (origin instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Effect.REMOVES)
        && call.getMethodSelect() instanceof MemberSelectTree select) {
      report(
          world,
          Mistake.DROPPED_ELEMENT,
          /* isBasic= */ false,
          call,
          quote(call),
          quote(select.getExpression()),
          how);
    } else {
      report(
          world,
          Mistake.LEAK,
          status.is(Flag.BASIC_ROLE),
          origin,
          Contract.isHandle(type) ? "handle" : "owner",
          quote(origin),
          how,
          Mistake.orMove(type));
    }
  }

  private void expire(World world, Value value, Tree by, boolean valueToo) {
    if (value instanceof Cell cell) {
      boolean isBasic = world.status(cell).is(Flag.BASIC);
      reportStored(
          world,
          cell,
          (valueToo ? "closes" : "is given up") + " at line " + findings.endLine(by),
          by);
      world.updateLoans(cell, it -> it.expired(by).with(Flag.BASIC, isBasic && it.is(Flag.BASIC)));
    }
  }

  private void end(World world, Value value, Tree where, Tree by) {
    Status status = world.status(value);
    if (status.role() != Role.BORROWED) {
      world.update(value, it -> it.ended(by));
      return;
    }
    Tree origin = ((Cell) value).origin();
    String mend =
        origin instanceof VariableTree parameter && contract.isOwner(getType(parameter))
            ? Mistake.ownOrConsume(getType(parameter), "Give up")
            : "Leave that to its owner";
    report(world, Mistake.CLOSING_BORROWED, status.is(Flag.BASIC_ROLE), where, quote(where), mend);
  }

  private void reportStored(World world, Cell owner, String fate, Tree by) {
    Stored stored = world.status(owner).stored();
    if (stored == null) {
      return;
    }
    // On the way out of a failure, what was stored is as a rule lost with its holder.
    boolean isExcused = world.thrown != null && (body.isConstructor() || !stored.isBasic());
    if (stored.mistake() == Mistake.LOAN_RUNS_LATER) {
      Tree end = by instanceof TryTree it ? it.getBlock() : by;
      isExcused |= body.waitsBetween(body.end(stored.where()), body.end(end));
    } else if (stored.mistake() == Mistake.STORED_THEN_CLOSED) {
      isExcused |= by instanceof MethodInvocationTree call && Contract.isClose(getSymbol(call));
    }
    if (!isExcused) {
      report(
          world,
          stored.mistake(),
          stored.isBasic(),
          stored.where(),
          quote(stored.where()),
          fate,
          Mistake.storeOwn(getType(owner.origin())));
    }
  }

  private boolean isResourceOfHandle(Tree origin) {
    return origin instanceof MethodInvocationTree call
        && (Contract.isLibrary(getSymbol(call), "segment")
            || (Contract.isLibrary(getSymbol(call), "get") && contract.isCloseable(getType(call))));
  }

  /** A part of a view that the caller passed in is the caller's own affair. */
  private static boolean isPartOfAView(World world, Status status) {
    return status.lenders().stream()
        .anyMatch(lender ->
            world.status(lender).role() == Role.FIELD
                && Contract.nameOf(getType(lender.origin())).equals("io.arc4j.offheap.View"));
  }
}
