package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.isSubtype;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.CallTable.Effect;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.type.TypeKind;
import org.jspecify.annotations.Nullable;

/** What types and signatures say about ownership. */
final class Contract {
  // A consuming call moves these, so that the caller's reads as closed. It simply takes the others.
  private static final Set<String> MOVABLE =
      Set.of(
          "io.arc4j.Strong",
          "io.arc4j.Weak",
          "io.arc4j.Unowned",
          "io.arc4j.Confined",
          "io.arc4j.Scope");
  private static final Set<String> UNMOVABLE =
      Set.of(
          "io.arc4j.AtomicStrong",
          "io.arc4j.AtomicWeak",
          "io.arc4j.OwningQueue",
          "io.arc4j.offheap.View",
          "io.arc4j.offheap.NativeStack");

  /** What a call does with an owner that it is given. */
  enum Passing {
    BORROWS,
    CONSUMES,
    UNKNOWN
  }

  final CallTable table;

  private final Map<Symbol, Boolean> owners = new HashMap<>();
  private final VisitorState state;

  Contract(VisitorState state) {
    this.table = new CallTable(state);
    this.state = state;
  }

  /** Whether it is one of the library's own owners. */
  static boolean isHandle(@Nullable Type type) {
    return isMovable(type) || UNMOVABLE.contains(nameOf(type));
  }

  static boolean isMovable(@Nullable Type type) {
    return MOVABLE.contains(nameOf(type));
  }

  static boolean isScope(@Nullable Type type) {
    return nameOf(type).equals("io.arc4j.Scope");
  }

  /** Whether a user can call move(). */
  static boolean canMove(@Nullable Type type) {
    return isScope(type) || nameOf(type).matches("io.arc4j.Strong");
  }

  static boolean canRetain(@Nullable Type type) {
    return isMovable(type) && !isScope(type);
  }

  /** Whether it is a handle, or a class that implements Owner. */
  boolean isOwner(@Nullable Type type) {
    return type != null
        && type.getKind() == TypeKind.DECLARED
        && owners.computeIfAbsent(
            type.tsym, it -> isHandle(it.type) || hasSupertype(it.type, "io.arc4j.Owner"));
  }

  /** Whether it is a collection, a map or the like whose elements are owners. */
  boolean holdsOwners(@Nullable Type type) {
    return type != null
        && type.getKind() == TypeKind.DECLARED
        && !isOwner(type)
        && !type.getTypeArguments().isEmpty()
        && isOwner(state.getTypes().wildUpperBound(type.getTypeArguments().last()));
  }

  boolean hasSupertype(@Nullable Type type, String name) {
    return type != null
        && type.getKind() == TypeKind.DECLARED
        && state.getTypes().closure(type).stream().anyMatch(it -> nameOf(it).equals(name));
  }

  boolean isCloseable(@Nullable Type type) {
    return isSubtype(type, state.getSymtab().autoCloseableType, state);
  }

  static boolean isLibrary(MethodSymbol method, String name) {
    return method.name.contentEquals(name) && isHandle(method.owner.type);
  }

  static boolean isClose(MethodSymbol method) {
    return method.name.contentEquals("close") && method.getParameters().isEmpty();
  }

  /** Whether the caller owns the result. A generic result, like a list's, may be either. */
  boolean givesOwner(MethodSymbol method) {
    if (method.isConstructor()) {
      return isOwner(method.owner.type);
    }
    return isLibrary(method, "as")
        || (isOwner(method.getReturnType())
            && !isLibrary(method, "immortal")
            && !isRecordAccessor(method)
            && !lends(method));
  }

  boolean lends(MethodSymbol method) {
    return withOverridden(method).anyMatch(Contract::isBorrowed);
  }

  static boolean isBorrowed(Symbol symbol) {
    return isMarked(symbol, "io.arc4j.Borrowed");
  }

  Passing passing(MethodSymbol method, int argument) {
    int index = Math.min(argument, method.getParameters().size() - 1);
    if (index < 0) {
      return Passing.UNKNOWN;
    } else if (withOverridden(method)
        .anyMatch(each -> isMarked(each.getParameters().get(index), "io.arc4j.Consumed"))) {
      return Passing.CONSUMES;
    }
    // A type variable, here or in what this overrides, was not written with owners in mind. Nor
    // does a parameter of type Owner say much, since closing is all that can be done with it.
    boolean declaresOwner =
        withOverridden(method)
            .map(each -> each.getParameters().get(index).type)
            .allMatch(type -> isOwner(type) && !nameOf(type).equals("io.arc4j.Owner"));
    return declaresOwner ? Passing.BORROWS : Passing.UNKNOWN;
  }

  /**
   * The same, for a caller. Constructors so often keep what they are given that few will say so.
   */
  Passing passingAtCall(MethodSymbol method, int argument) {
    Passing declared = passing(method, argument);
    boolean mayKeep = method.isConstructor() && !isHandle(method.owner.type);
    return declared == Passing.BORROWS && mayKeep ? Passing.UNKNOWN : declared;
  }

  boolean endsReceiver(MethodSymbol method) {
    return isClose(method) || table.has(method, Effect.ENDS_RECEIVER);
  }

  /** Whether a lambda in this position is lent its argument. A deinit or a sink is given it. */
  boolean lendsToFunction(MethodSymbol method, int argument) {
    return table.has(method, Effect.LENDS_TO_FUNCTION)
        && argument >= 0
        && !nameOf(method.getParameters().get(argument).type).equals("io.arc4j.Deinit");
  }

  boolean returnsValue(Type function) {
    return !ASTHelpers.isVoidType(
        state.getTypes().findDescriptorType(function).getReturnType(), state);
  }

  /** Returns what the close of a try-with-resources statement's resource declares. */
  List<Type> thrownByClose(Type resource) {
    for (Type level : state.getTypes().closure(resource)) {
      for (Symbol member : level.tsym.members().getSymbols()) {
        if (member instanceof MethodSymbol method && isClose(method)) {
          return state.getTypes().memberType(resource, method).getThrownTypes();
        }
      }
    }
    return List.of();
  }

  static boolean isLocal(@Nullable Symbol symbol) {
    return symbol instanceof VarSymbol && !symbol.getKind().isField();
  }

  static boolean isRecordAccessor(MethodSymbol method) {
    return method.enclClass().getRecordComponents().stream()
        .anyMatch(component -> component.name.equals(method.name));
  }

  static String nameOf(@Nullable Type type) {
    return type == null || type.tsym == null ? "" : type.tsym.getQualifiedName().toString();
  }

  private Stream<MethodSymbol> withOverridden(MethodSymbol method) {
    Stream<MethodSymbol> self = Stream.of(method);
    return method.isStatic() || method.isConstructor()
        ? self
        : Stream.concat(self, ASTHelpers.streamSuperMethods(method, state.getTypes()));
  }

  private static boolean isMarked(Symbol symbol, String annotation) {
    return symbol.getAnnotationMirrors().stream()
        .anyMatch(mirror -> nameOf(mirror.type).equals(annotation));
  }
}
