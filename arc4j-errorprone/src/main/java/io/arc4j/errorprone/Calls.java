package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.getSymbol;
import static com.google.errorprone.util.ASTHelpers.getType;
import static com.google.errorprone.util.ASTHelpers.isSubtype;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.Tree;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.World.Cell;
import io.arc4j.errorprone.World.Plain;
import io.arc4j.errorprone.World.Role;
import io.arc4j.errorprone.World.Status;
import io.arc4j.errorprone.World.Value;
import java.util.List;
import java.util.Set;
import javax.lang.model.element.ElementKind;
import org.jspecify.annotations.Nullable;

/** What a call does to its receiver and its arguments, and what it gives back. */
final class Calls {
  private static final Set<String> STORES =
      Set.of("add", "addFirst", "addLast", "offer", "push", "put", "putIfAbsent", "set");
  private static final Set<String> SAME_BYTES = Set.of("asSlice", "asReadOnly", "asByteBuffer");

  private final Paths paths;
  private final Effects effects;
  private final VisitorState state;

  Calls(Paths paths, Effects effects, VisitorState state) {
    this.paths = paths;
    this.effects = effects;
    this.state = state;
  }

  /** Replaces the receiver and the arguments, which are on the stack, by the result. */
  void apply(
      ExpressionTree call,
      MethodSymbol method,
      @Nullable ExpressionTree receiver,
      List<? extends ExpressionTree> arguments,
      List<Type> thrown) {
    if (Contract.returnsArgument(method)) {
      paths.each(world -> {
        Value first = world.stack.get(world.stack.size() - arguments.size());
        world.stack.subList(world.stack.size() - arguments.size() - 1, world.stack.size()).clear();
        world.push(first);
      });
      return;
    }
    for (int i = arguments.size() - 1; i >= 0; i--) {
      int index = i;
      paths.each(world -> pass(world, call, method, receiver, arguments.get(index), index));
    }
    if (receiver != null) {
      paths.each(world -> receive(world, call, method, receiver));
    }
    mayThrow(call, thrown);
    paths.each(world -> world.push(result(world, world.pop(), call, method)));
    if (method.name.contentEquals("exit")
        && method.owner.getQualifiedName().contentEquals("java.lang.System")) {
      paths.take();
    }
  }

  /** Only checked exceptions count. Nearly any line may throw an unchecked one. */
  void mayThrow(Tree at, List<Type> thrown) {
    for (Type type : thrown) {
      if (ASTHelpers.isCheckedExceptionType(type, state)) {
        paths.send(new Paths.Jump(at, /* target= */ null, type), paths.copies());
      }
    }
  }

  private void pass(
      World world,
      Tree call,
      MethodSymbol method,
      @Nullable ExpressionTree receiver,
      ExpressionTree argument,
      int index) {
    if (!(world.pop() instanceof Cell cell)) {
      return;
    }
    Contract.Passing passing = Contract.passingAtCall(method, index, state);
    if (passing == Contract.Passing.BORROWS) {
      if (!Contract.worksWhenClosed(method)) {
        effects.use(world, cell, argument);
      }
    } else if (passing == Contract.Passing.CONSUMES
        && (Contract.isMovable(getType(argument)) || world.status(cell).role() == Role.BORROWED)) {
      effects.consume(world, cell, argument, call);
    } else if (isStoreInLastingCollection(method, receiver)) {
      effects.store(world, cell, argument);
    } else if (world.status(cell).role() != Role.BORROWED) {
      effects.handOn(world, cell);
    }
  }

  private void receive(World world, Tree call, MethodSymbol method, ExpressionTree receiver) {
    Value value = world.top();
    if (Contract.isClose(method)) {
      effects.close(world, value, receiver, call);
    } else if (Contract.endsReceiver(method)) {
      effects.consume(world, value, receiver, call);
    } else if (!Contract.worksWhenClosed(method)) {
      effects.use(world, value, receiver);
      if (Contract.addsOwner(method)) {
        effects.share(world, value);
      } else if (!Contract.isHandle(method.owner.type)
          && value instanceof Cell cell
          && mayKeepReceiver(call, cell)) {
        effects.handOn(world, value);
      }
    }
  }

  /** A drop-in's call may return the drop-in, as append does. */
  private boolean mayKeepReceiver(Tree call, Cell receiver) {
    return receiver.origin() instanceof MethodInvocationTree origin
        && Contract.isLibrary(getSymbol(origin), "as")
        && isSubtype(getType(origin), getType(call), state)
        && Contract.isCloseable(getType(call), state);
  }

  private Value result(World world, Value receiver, Tree call, MethodSymbol method) {
    if (Contract.givesHandle(method, state)) {
      return world.create(call, Role.OWNED, /* lender= */ null);
    }
    Status from = receiver instanceof Cell cell ? world.status(cell) : null;
    if (from != null
        && Contract.isSegment(method.owner.type)
        && SAME_BYTES.contains(method.name.toString())) {
      return world.create(call, Role.BORROWED, from.lender());
    } else if (method.getReturnType().isPrimitiveOrVoid() || !Contract.lends(method, state)) {
      return Plain.UNKNOWN;
    }
    // An unowned handle lends a value that others keep alive, so its close says nothing of that.
    boolean keepsAlive =
        from != null
            && !from.isShared()
            && Contract.isHandle(method.owner.type)
            && !method.owner.name.contentEquals("Unowned");
    return world.create(call, Role.BORROWED, keepsAlive ? (Cell) receiver : null);
  }

  private boolean isStoreInLastingCollection(
      MethodSymbol method, @Nullable ExpressionTree receiver) {
    return receiver != null
        && STORES.contains(method.name.toString())
        && method.owner.getQualifiedName().toString().startsWith("java.util.")
        && outlivesMethod(receiver);
  }

  /** Whether a container is a field or a parameter. A local one may well die first. */
  static boolean outlivesMethod(ExpressionTree container) {
    return getSymbol(container) instanceof VarSymbol variable
        && (variable.getKind() == ElementKind.FIELD || variable.getKind() == ElementKind.PARAMETER);
  }
}
