package io.arc4j.errorprone.internal.rules;

import static com.google.errorprone.util.ASTHelpers.getType;
import static java.util.Objects.requireNonNull;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.LambdaExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.TreePath;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.flow.Call;
import io.arc4j.errorprone.internal.flow.PathState;
import io.arc4j.errorprone.internal.flow.PathState.Plain;
import io.arc4j.errorprone.internal.flow.PathState.Tracked;
import io.arc4j.errorprone.internal.flow.PathState.Value;
import io.arc4j.errorprone.internal.flow.Status;
import io.arc4j.errorprone.internal.flow.Status.Flag;
import io.arc4j.errorprone.internal.flow.Status.Role;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import io.arc4j.errorprone.internal.meaning.Contract;
import io.arc4j.errorprone.internal.meaning.Contract.Passing;
import io.arc4j.errorprone.internal.meaning.Mentions;
import io.arc4j.errorprone.internal.meaning.Summaries;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.checkerframework.errorprone.dataflow.cfg.node.ObjectCreationNode;
import org.jspecify.annotations.Nullable;

/** Whose a call's result is, and which owners it depends on. */
final class Results {

  private final Rules rules;
  private final Containers containers;
  private final Contract contract;
  private final Summaries summaries;
  private final VisitorState state;

  Results(Rules rules, Containers containers, VisitorState state) {
    this.rules = rules;
    this.containers = containers;
    this.contract = rules.contract;
    this.summaries = rules.summaries;
    this.state = state;
  }

  boolean givesOwner(Call call) {
    MethodSymbol method = call.method();
    return contract.givesOwner(method)
        && !(method.isConstructor() && call.tree() instanceof MethodInvocationTree)
        && !summaries.methods.lendsUnmarked(method)
        && !summaries.methods.mayReturnThis(method)
        && (Contract.isHandle(getType(call.tree())) || !summaries.methods.returnsWhatItHas(method));
  }

  Value of(PathState known, Call call, Value receiver, @Nullable Status wrapper) {
    Type type = getType(call.tree());
    Status status;
    if (type == null || type.isPrimitiveOrVoid() || call.tree() instanceof TryTree) {
      return Plain.UNKNOWN;
    } else if (givesOwner(call)) {
      status =
          (wrapper == null ? Status.of(Role.OWNED) : wrapper.as(Role.OWNED))
              .with(Flag.CONTENTS, contract.isContainer(type));
    } else if (givesByTheTable(call, type) || containers.givesOwner(call)) {
      status = Status.of(Role.OWNED).with(Flag.CONTENTS, contract.isContainer(type));
    } else {
      status = wrapper == null ? loanOf(known, call, receiver, type) : wrapper;
    }
    if (status == null) {
      if (!isPlainData(type) && !isSpentOnPlainData(call.tree())) {
        // The result may be a part of the receiver's value in some way that we do not know.
        known.status(receiver).lenders().forEach(it -> rules.outlive(known, it));
        if (has(call, Trait.ENDS_LOAN)) {
          rules.outlive(known, receiver);
        }
      }
      return Plain.UNKNOWN;
    }
    return known.create(
        call.tree(), has(call, Trait.CONFINES) ? status.with(Flag.CONFINED, true) : status);
  }

  /** A generic result is an owner only if this call's type makes it one. */
  private boolean givesByTheTable(Call call, Type type) {
    return has(call, Trait.GIVES_OWNER)
        && (contract.isCloseable(type)
            || contract.isContainer(type)
            || contract.hasSupertype(type, "io.netty.buffer.ByteBuf"));
  }

  /** Returns the status of a result that the receiver lends, or null if it is no such thing. */
  private @Nullable Status loanOf(PathState known, Call call, Value receiver, Type type) {
    MethodSymbol method = call.method();
    Status from = known.status(receiver);
    boolean isBytes = has(call, Trait.SAME_BYTES) && !isPlainData(type);
    if (receiver instanceof Tracked && isBytes) {
      return Status.of(Role.BORROWED)
          .lentBy(from.lenders())
          .with(Flag.CONFINED, from.is(Flag.CONFINED));
    }
    Set<Tracked> lenders = new HashSet<>(from.lenders());
    if (contract.lends(method)) {
      // An unowned handle lends a value that others keep alive, so its close says nothing of that.
      if (receiver instanceof Tracked owner
          && !from.is(Flag.SHARED)
          && (contract.isOwner(method.owner.type) || isLambdaParameter(owner))
          && !Contract.nameOf(method.owner.type).equals("io.arc4j.Unowned")) {
        lenders.add(owner);
      }
      return Status.of(Role.BORROWED)
          .lentBy(lenders)
          .with(Flag.CONFINED, from.is(Flag.CONFINED) && Contract.isLibrary(method, "segment"));
    }
    if (!(receiver instanceof Tracked tracked)) {
      return summaries.methods.lendsAField(method) && !mayGiveUpFields()
          ? Status.of(Role.BORROWED)
          : null;
    }
    Type holder = getType(tracked.origin());
    boolean isComponent =
        contract.isOwner(holder) && contract.isOwner(type) && Contract.isRecordAccessor(method);
    if (isComponent || has(call, Trait.ALLOCATES) || (isLent(tracked) && isDependent(type))) {
      lenders.add(tracked);
    } else if (!contract.isCloseable(holder) || !isDependent(type)) {
      return null;
    }
    return lenders.isEmpty()
        ? null
        : Status.of(Role.EITHER)
            .lentBy(lenders)
            .with(Flag.NEEDS_HANDLE, isComponent)
            .with(Flag.CONFINED, from.is(Flag.CONFINED) && has(call, Trait.ALLOCATES));
  }

  /** Returns the status of a result that works only while its arguments do, or else null. */
  @Nullable Status wrapperOf(PathState known, Call call, List<Value> arguments) {
    List<Value> parts = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i++) {
      if (has(call, Trait.WRAPS)
          || (summaries.methods.keeps(call.method(), i)
              && contract.passing(call.method(), i) != Passing.CONSUMES)) {
        parts.add(arguments.get(i));
      }
    }
    if (call.node() instanceof ObjectCreationNode creation && creation.getClassBody() != null) {
      parts.add(known.take(creation.getClassBody()));
    }
    Set<Tracked> lenders = new HashSet<>();
    Status wrapper = Status.of(Role.EITHER);
    for (Value part : parts) {
      Status status = known.status(part);
      lenders.addAll(status.lenders());
      if (part instanceof Tracked lent && isLent(lent)) {
        lenders.add(lent);
      }
      if (part instanceof Tracked owner
          && (status.role() == Role.OWNED
              || (has(call, Trait.WRAPS) && rules.isBorrowedParameter(known, owner)))
          && known.values.containsValue(owner)) {
        lenders.add(owner);
        wrapper = wrapper.with(Flag.NEEDS_HANDLE, true);
      } else if (status.role() == Role.BORROWED
          && has(call, Trait.WRAPS)
          && closesWhatItWraps(call, part)) {
        wrapper = wrapper.as(Role.BORROWED);
      }
      for (Flag flag : List.of(Flag.NEEDS_HANDLE, Flag.CONFINED)) {
        wrapper = wrapper.with(flag, wrapper.is(flag) || status.is(flag));
      }
    }
    return lenders.isEmpty() && wrapper.role() == Role.EITHER && !wrapper.is(Flag.CONFINED)
        ? null
        : wrapper.lentBy(lenders);
  }

  /**
   * A method that closes its object, or refills a field, may close what a private getter returns.
   */
  private boolean mayGiveUpFields() {
    Mentions mentions = rules.body.mentions;
    return rules.body.isClose()
        || mentions.variables().stream()
            .anyMatch(it -> it.getKind().isField() && mentions.assigns(it));
  }

  private boolean closesWhatItWraps(Call call, Value part) {
    return contract.isCloseable(getType(call.tree()))
        && part instanceof Tracked tracked
        && contract.isCloseable(getType(tracked.origin()));
  }

  /** Whether it is a lambda's parameter, and a resource rather than an owner. */
  private boolean isLent(Tracked tracked) {
    Type type = getType(tracked.origin());
    return tracked.origin() instanceof VariableTree
        && contract.isCloseable(type)
        && !contract.isOwner(type);
  }

  private boolean isLambdaParameter(Tracked tracked) {
    return rules.body.path.getParentPath().getLeaf() instanceof LambdaExpressionTree lambda
        && lambda.getParameters().contains(tracked.origin());
  }

  /** Whether a resource's result of this type goes on reading from the resource. */
  private boolean isDependent(Type type) {
    return (contract.isCloseable(type) && !contract.isOwner(type))
        || contract.hasSupertype(type, "java.util.Iterator");
  }

  /** Tells whether a result only starts a chain of calls that ends in plain data, or in nothing. */
  private boolean isSpentOnPlainData(Tree result) {
    TreePath path = rules.body.pathTo(result);
    if (path == null
        || Mentions.calledOn(path) == null
        || !(path.getParentPath().getParentPath().getLeaf() instanceof MethodInvocationTree next)
        || !next.getMethodSelect().equals(path.getParentPath().getLeaf())) {
      return false;
    }
    Type type = requireNonNull(getType(next));
    return type.isPrimitiveOrVoid() || isPlainData(type) || isSpentOnPlainData(next);
  }

  private boolean isPlainData(Type type) {
    return state.getTypes().unboxedTypeOrType(type).isPrimitive()
        || Contract.nameOf(type).equals("java.lang.String")
        || (type instanceof Type.ArrayType array && array.elemtype.isPrimitive());
  }

  private boolean has(Call call, Trait trait) {
    return contract.table.has(call.method(), trait);
  }
}
