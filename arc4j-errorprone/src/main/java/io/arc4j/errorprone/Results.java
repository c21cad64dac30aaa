package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getType;

import com.google.errorprone.VisitorState;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.TryTree;
import com.sun.source.tree.VariableTree;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.CallTable.Effect;
import io.arc4j.errorprone.Contract.Passing;
import io.arc4j.errorprone.Status.Flag;
import io.arc4j.errorprone.Status.Role;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.checkerframework.errorprone.dataflow.cfg.node.ObjectCreationNode;
import org.jspecify.annotations.Nullable;

/** Whose a call's result is, and which owners it depends on. */
final class Results {
  private static final Set<String> BASIC_SAME_BYTES =
      Set.of("asSlice", "asReadOnly", "asByteBuffer");

  private final Effects effects;
  private final Containers containers;
  private final Contract contract;
  private final Summaries summaries;
  private final VisitorState state;

  Results(Effects effects, Containers containers, VisitorState state) {
    this.effects = effects;
    this.containers = containers;
    this.contract = effects.contract;
    this.summaries = effects.summaries;
    this.state = state;
  }

  boolean givesOwner(Call call) {
    MethodSymbol method = call.method();
    return contract.givesOwner(method)
        && !(method.isConstructor() && call.tree() instanceof MethodInvocationTree)
        && (Contract.isHandle(getType(call.tree())) || !summaries.returnsWhatItHas(method));
  }

  Value of(World world, Call call, Value receiver, @Nullable Status wrapper) {
    MethodSymbol method = call.method();
    Type type = getType(call.tree());
    Status status;
    if (type == null || type.isPrimitiveOrVoid() || call.tree() instanceof TryTree) {
      return Plain.UNKNOWN;
    } else if (givesOwner(call)) {
      boolean isBasic =
          Contract.isHandle(method.isConstructor() ? type : method.getReturnType())
              || Contract.isLibrary(method, "as");
      status = wrapper == null ? Status.of(Role.OWNED, isBasic) : wrapper.as(Role.OWNED);
    } else if ((has(call, Effect.GIVES_OWNER) && contract.isCloseable(type))
        || containers.givesOwner(call)) {
      status =
          Status.of(Role.OWNED, /* isBasic= */ false).with(Flag.BASIC, Contract.isHandle(type));
    } else {
      status = wrapper == null ? loanOf(world, call, receiver, type) : wrapper;
    }
    if (status == null) {
      if (!isPlainData(type)) {
        // The result may be a part of the receiver's value in some way that we do not know.
        world.status(receiver).lenders().forEach(it -> effects.outlive(world, it));
        if (has(call, Effect.ENDS_LOAN)) {
          effects.outlive(world, receiver);
        }
      }
      return Plain.UNKNOWN;
    }
    return world.create(
        call.tree(), has(call, Effect.CONFINES) ? status.with(Flag.CONFINED, true) : status);
  }

  /** Returns the status of a result that the receiver lends, or null if it is no such thing. */
  private @Nullable Status loanOf(World world, Call call, Value receiver, Type type) {
    MethodSymbol method = call.method();
    Status from = world.status(receiver);
    boolean isBytes = has(call, Effect.SAME_BYTES) && !isPlainData(type);
    if (receiver instanceof Cell && isBytes) {
      boolean isBasic = from.is(Flag.BASIC) && BASIC_SAME_BYTES.contains(method.name.toString());
      return Status.of(Role.BORROWED, isBasic)
          .lentBy(from.lenders())
          .with(Flag.CONFINED, from.is(Flag.CONFINED));
    }
    Set<Cell> lenders = new HashSet<>(from.lenders());
    if (contract.lends(method)) {
      // An unowned handle lends a value that others keep alive, so its close says nothing of that.
      if (receiver instanceof Cell owner
          && !from.is(Flag.SHARED)
          && contract.isOwner(method.owner.type)
          && !method.owner.name.contentEquals("Unowned")) {
        lenders.add(owner);
      }
      boolean isBasic = from.lenders().isEmpty();
      return Status.of(Role.BORROWED, /* isBasic= */ true)
          .with(Flag.BASIC, isBasic)
          .lentBy(lenders)
          .with(Flag.CONFINED, from.is(Flag.CONFINED) && Contract.isLibrary(method, "segment"));
    }
    if (!(receiver instanceof Cell cell)) {
      return null;
    }
    Type holder = getType(cell.origin());
    boolean isComponent =
        contract.isOwner(holder) && contract.isOwner(type) && Contract.isRecordAccessor(method);
    if (isComponent || has(call, Effect.ALLOCATES) || (isLent(cell) && isDependent(type))) {
      lenders.add(cell);
    } else if (!contract.isCloseable(holder) || !isDependent(type)) {
      return null;
    }
    return lenders.isEmpty()
        ? null
        : Status.of(Role.EITHER, /* isBasic= */ false)
            .lentBy(lenders)
            .with(Flag.NEEDS_HANDLE, isComponent)
            .with(Flag.CONFINED, from.is(Flag.CONFINED) && has(call, Effect.ALLOCATES));
  }

  /** Returns the status of a result that works only while its arguments do, or else null. */
  @Nullable Status wrapperOf(World world, Call call, List<Value> arguments) {
    List<Value> parts = new ArrayList<>();
    for (int i = 0; i < arguments.size(); i++) {
      if (has(call, Effect.WRAPS)
          || (summaries.keeps(call.method(), i)
              && contract.passing(call.method(), i) != Passing.CONSUMES)) {
        parts.add(arguments.get(i));
      }
    }
    if (call.node() instanceof ObjectCreationNode creation && creation.getClassBody() != null) {
      parts.add(world.take(creation.getClassBody()));
    }
    Set<Cell> lenders = new HashSet<>();
    Status wrapper = Status.of(Role.EITHER, /* isBasic= */ false);
    for (Value part : parts) {
      Status status = world.status(part);
      lenders.addAll(status.lenders());
      if (part instanceof Cell lent && isLent(lent)) {
        lenders.add(lent);
      }
      if (part instanceof Cell owner
          && (status.role() == Role.OWNED
              || (has(call, Effect.WRAPS) && effects.isBorrowedParameter(world, owner)))
          && world.values.containsValue(owner)) {
        lenders.add(owner);
        wrapper = wrapper.with(Flag.NEEDS_HANDLE, true);
      } else if (status.role() == Role.BORROWED
          && has(call, Effect.WRAPS)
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

  private boolean closesWhatItWraps(Call call, Value part) {
    return contract.isCloseable(getType(call.tree()))
        && part instanceof Cell cell
        && contract.isCloseable(getType(cell.origin()));
  }

  /** Whether it is a lambda's parameter, and a resource rather than an owner. */
  private boolean isLent(Cell cell) {
    Type type = getType(cell.origin());
    return cell.origin() instanceof VariableTree
        && contract.isCloseable(type)
        && !contract.isOwner(type);
  }

  /** Whether a resource's result of this type goes on reading from the resource. */
  private boolean isDependent(Type type) {
    return (contract.isCloseable(type) && !contract.isOwner(type))
        || contract.hasSupertype(type, "java.util.Iterator");
  }

  private boolean isPlainData(Type type) {
    return state.getTypes().unboxedTypeOrType(type).isPrimitive()
        || Contract.nameOf(type).equals("java.lang.String")
        || (type instanceof Type.ArrayType array && array.elemtype.isPrimitive());
  }

  private boolean has(Call call, Effect effect) {
    return contract.table.has(call.method(), effect);
  }
}
