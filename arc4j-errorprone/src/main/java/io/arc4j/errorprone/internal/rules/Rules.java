package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;

import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Body;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Flag;
import io.arc4j.errorprone.internal.flow.Status.Hazard;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.flow.Status.Stored;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What each event means for ownership in one state, and which events are mistakes. */
final class Rules {
  final Body body;
  final Contract contract;
  final Summaries summaries;
  final Findings findings;

  Rules(Body body, Contract contract, Summaries summaries, Findings findings) {
    this.body = body;
    this.contract = contract;
    this.summaries = summaries;
    this.findings = findings;
  }

  void report(PathState known, Mistake mistake, Tree where, Object... details) {
    reportCausedBy(where, known, mistake, where, details);
  }

  /** Reports a mistake whose fix belongs somewhere else. */
  void reportCausedBy(Tree cause, PathState known, Mistake mistake, Tree where, Object... details) {
    if (!known.isGuess) {
      findings.add(mistake, where, cause, details);
    }
  }

  String quote(Tree tree) {
    return findings.quote(tree);
  }

  /** Something needs a borrowed value to be alive. */
  void touch(PathState known, Value value, Tree where) {
    Status status = known.status(value);
    Tree close = status.expiredAt();
    if (close != null && !status.is(Flag.COLLECTION)) {
      String origin = quote(((Tracked) value).origin());

      report(known, Mistake.LOAN_USED_LATE, where, quote(where), origin, findings.endLine(close));
    }
  }

  /** Something needs an owner to be open. */
  void use(PathState known, Value value, Tree where) {
    Status status = known.status(value);
    Tree end = status.endedAt();
    if (end != null) {
      String by = end instanceof TryTree ? "its try block closed it" : quote(end) + " gave it up";
      reportCausedBy(
          end,
          known,
          Mistake.USE_AFTER_CLOSE,
          where,
          quote(where),
          by,
          findings.endLine(end),
          Mistake.orRetain(getType(where)));
    } else if (status.role() == Role.PASSED) {
      known.update(value, it -> it.as(Role.OWNED).stored(null));
    }
  }

  /** A close, after which what the owner lent may be dead. */
  void close(PathState known, Value value, Tree where, Tree by) {
    if (known.status(value).role() != Role.BORROWED) {
      expire(known, value, by, /* valueToo= */ true);
    }
    end(known, value, where, by);
  }

  /** A move or a consuming call, after which another owner keeps the value alive. */
  void consume(PathState known, Value value, Tree where, Tree by) {
    use(known, value, where);
    share(known, value);
    expire(known, value, by, /* valueToo= */ false);
    end(known, value, where, by);
  }

  /**
   * Ownership may have passed to a field, a collection, a caller or some code that we cannot see.
   */
  void handOn(PathState known, Value value) {
    loansOutlive(known, value);
    known.update(value, it -> it.role() == Role.BORROWED ? it : it.as(Role.EITHER));
  }

  /**
   * An owner is shown to code that may keep it, or may find it empty. Only a later use will tell.
   */
  void show(PathState known, Value value, @Nullable Tree sink) {
    loansOutlive(known, value);
    known.update(
        value,
        it ->
            it.role() == Role.OWNED && it.endedAt() == null
                ? it.as(Role.PASSED).stored(sink == null ? null : new Stored(sink, Hazard.SINK))
                : it);
  }

  /** The value may be needed after its block has ended. */
  void outlive(PathState known, Value value) {
    if (value instanceof Tracked tracked) {
      findings.noteOutliving(tracked.origin());
      loansOutlive(known, tracked);
    }
  }

  /** Whatever lent a value may be needed after its block has ended. */
  void loansOutlive(PathState known, Value value) {
    known.status(value).lenders().forEach(lender -> findings.noteOutliving(lender.origin()));
  }

  /** The value is put where it outlives the method. */
  void store(PathState known, Value value, Tree where) {
    Status status = known.status(value);
    use(known, value, where);
    handOn(known, value);
    if (status.role() == Role.BORROWED
        && value instanceof Tracked tracked
        && tracked.origin() instanceof VariableTree lent
        && Contract.isSegment(getType(lent))) {
      known.update(tracked, it -> it.stored(new Stored(where, Hazard.LOAN)));
    }
    for (Tracked lender : status.lenders()) {
      Hazard hazard = status.is(Flag.NEEDS_HANDLE) ? Hazard.OWNER : Hazard.LOAN;
      known.update(lender, it -> it.stored(new Stored(where, hazard)));
    }
  }

  /** An owner is put where it outlives the method, by code that will take it for its own. */
  void keep(PathState known, Value value, Tree where, String how) {
    if (!(value instanceof Tracked tracked) || !contract.isOwner(getType(where))) {
      return;
    } else if (isBorrowedParameter(known, tracked)) {
      String mend = Mistake.ownOrConsume(getType(where), "Use");
      report(known, Mistake.BORROWED_KEPT, where, quote(where), how, mend);
    } else if (known.status(tracked).role() == Role.OWNED && Contract.isLocal(getSymbol(where))) {
      var stored = new Stored(where, Hazard.OWNER);
      known.update(tracked, it -> it.stored(stored));
    }
  }

  void share(PathState known, Value value) {
    known.update(
        value,
        it -> {
          Stored stored = it.stored();
          boolean isMended = stored != null && stored.hazard() == Hazard.LOAN;
          return it.with(Flag.SHARED, true).stored(isMended ? null : stored);
        });
    known.updateLoans(
        value,
        it -> it.is(Flag.NEEDS_HANDLE) ? it : it.lentBy(PathState.without(it.lenders(), value)));
  }

  /** The value reaches the caller, after every try block has closed its resources. */
  void leave(PathState known, Value value, Tree where, boolean asOwned) {
    if (!(value instanceof Tracked tracked)) {
      return;
    }
    Status status = known.status(tracked);
    Tree expiredAt = status.expiredAt();
    if (status.endedAt() instanceof TryTree) {
      report(
          known, Mistake.RETURNED_CLOSED, where, quote(where), Mistake.returnOpen(getType(where)));
    } else if (expiredAt != null) {
      report(known, Mistake.LOAN_RETURNED_LATE, where, quote(where), findings.endLine(expiredAt));
    } else if (asOwned
        && (isResourceOfHandle(tracked.origin())
            || (status.role() == Role.BORROWED && isPartOfAView(known, status)))) {
      report(known, Mistake.LOAN_RETURNED_AS_OWNED, where, quote(where));
    } else if (asOwned && returnsOwner() && isBorrowedParameter(known, tracked)) {
      keep(known, tracked, where, "returned for the caller to close");
    } else if (asOwned && contract.isContainer(getType(where)) && status.is(Flag.NEEDS_HANDLE)) {
      for (Tracked part : status.lenders()) {
        if (isBorrowedParameter(known, part)) {
          String mend = Mistake.ownOrConsume(getType(part.origin()), "Use");
          String how = "returned in " + quote(where);
          report(known, Mistake.BORROWED_KEPT, where, quote(part.origin()), how, mend);
        }
      }
    }
    use(known, value, where);
  }

  /**
   * Drops the tracked values that nothing refers to any more. Each that is still owned has leaked.
   */
  void collect(PathState known, Tree at, Supplier<String> how) {
    if (known.statuses.isEmpty()) {
      return;
    }
    Set<Value> held = new HashSet<>(known.values.values());
    for (Tracked tracked : List.copyOf(known.statuses.keySet())) {
      if (!held.contains(tracked)) {
        Status status = known.status(tracked);
        if (status.mustBeClosed()) {
          reportLeak(known, tracked, at, how.get());
        } else if (status.role() == Role.PASSED && status.endedAt() == null) {
          reportSink(known, status);
        } else if (isLent(status, tracked)) {
          reportStored(known, tracked, "is only borrowed", body.path.getLeaf());
        }
        known.replace(tracked, Plain.UNKNOWN);
      }
    }
  }

  /** A scope that a caller lends is there to outlive the call. */
  private static boolean isLent(Status status, Tracked tracked) {
    return status.role() == Role.BORROWED
        && tracked.origin() instanceof VariableTree parameter
        && !Contract.isScope(getType(parameter));
  }

  boolean isBorrowedParameter(PathState known, Tracked tracked) {
    return isLent(known.status(tracked), tracked) && contract.isOwner(getType(tracked.origin()));
  }

  private boolean returnsOwner() {
    return body.method != null && contract.isOwner(getSymbol(body.method).getReturnType());
  }

  private void reportLeak(PathState known, Tracked tracked, Tree at, String how) {
    Status status = known.status(tracked);
    Tree origin = tracked.origin();
    Type type = getType(origin);
    if (status.role() == Role.FIELD) {
      report(known, Mistake.FIELD_OVERWRITTEN, at, quote(origin), how);
    } else if (status.is(Flag.CONTENTS) || !contract.isCloseable(type)) {
      report(known, Mistake.CONTENTS_LEAK, origin, quote(origin), how, adviceForContents(type));
    } else if (origin instanceof MethodInvocationTree call
        && contract.table.has(getSymbol(call), Trait.REMOVES)
        && call.getMethodSelect() instanceof MemberSelectTree select) {
      report(known, Mistake.DROPPED_ELEMENT, call, quote(call), quote(select.getExpression()), how);
    } else {
      report(
          known,
          Mistake.LEAK,
          origin,
          Contract.isHandle(type) ? "handle" : "owner",
          quote(origin),
          how,
          Mistake.guard(type, isHandedOnSomewhere(origin)));
    }
  }

  private String adviceForContents(@Nullable Type type) {
    if (contract.isFuture(type)) {
      return "Pass the future to Handoff.then, await or abandon";
    }
    return contract.isContainer(type)
        ? "Close each owner in it, or hand it on"
        : "Release it, or hand it on";
  }

  private boolean isHandedOnSomewhere(Tree origin) {
    TreePath path = body.pathTo(origin);
    Tree declaration =
        origin instanceof VariableTree || path == null ? origin : path.getParentPath().getLeaf();
    return declaration instanceof VariableTree variable
        && body.mentions.of(getSymbol(variable)).stream()
            .anyMatch(use -> !Mentions.isHarmless(use, contract) && Mentions.calledOn(use) == null);
  }

  /**
   * Only strict mode asks who closes an owner that was last seen going into a generic parameter.
   */
  private void reportSink(PathState known, Status status) {
    Stored sink = status.stored();
    TreePath argument =
        sink == null || sink.hazard() != Hazard.SINK ? null : body.pathTo(sink.where());
    if (findings.isStrict && argument != null && known.thrown == null) {
      Tree where = argument.getLeaf();
      report(
          known,
          Mistake.UNKNOWN_SINK,
          where,
          quote(where),
          "`" + getSymbol(argument.getParentPath().getLeaf()) + "`");
    }
  }

  private void expire(PathState known, Value value, Tree by, boolean valueToo) {
    if (value instanceof Tracked tracked) {

      reportStored(
          known,
          tracked,
          (valueToo ? "closes" : "is given up") + " at line " + findings.endLine(by),
          by);
      known.updateLoans(tracked, it -> it.expired(by));
    }
  }

  private void end(PathState known, Value value, Tree where, Tree by) {
    Status status = known.status(value);
    if (status.role() != Role.BORROWED) {
      known.update(value, it -> it.ended(by));
      return;
    }
    Tree origin = ((Tracked) value).origin();
    String mend =
        origin instanceof VariableTree parameter && contract.isOwner(getType(parameter))
            ? Mistake.ownOrConsume(getType(parameter), "Give up")
            : "Leave that to its owner";
    report(known, Mistake.CLOSING_BORROWED, where, quote(where), mend);
  }

  private void reportStored(PathState known, Tracked owner, String fate, Tree by) {
    Stored stored = known.status(owner).stored();
    if (stored == null || stored.hazard() == Hazard.SINK) {
      return;
    }
    // On the way out of a failure, what was stored is as a rule lost with its holder.
    boolean isExcused = known.thrown != null;
    if (stored.hazard() == Hazard.TASK) {
      Tree end = by instanceof TryTree it ? it.getBlock() : by;
      isExcused |= body.waitsBetween(body.end(stored.where()), body.end(end));
    } else if (stored.hazard() == Hazard.OWNER) {
      isExcused |= by instanceof MethodInvocationTree call && Contract.isClose(getSymbol(call));
    }
    if (!isExcused) {
      report(
          known,
          switch (stored.hazard()) {
            case TASK -> Mistake.LOAN_RUNS_LATER;
            case LOAN -> Mistake.LOAN_STORED;
            default -> Mistake.STORED_THEN_CLOSED;
          },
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
  private static boolean isPartOfAView(PathState known, Status status) {
    return status.lenders().stream()
        .anyMatch(lender ->
            known.status(lender).role() == Role.FIELD
                && Contract.nameOf(getType(lender.origin())).equals("io.arc4j.offheap.View"));
  }
}
