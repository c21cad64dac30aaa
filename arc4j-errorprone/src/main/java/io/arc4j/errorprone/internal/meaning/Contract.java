package io.arc4j.errorprone.internal.meaning;

import static com.google.errorprone.util.ASTHelpers.isSubtype;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import io.arc4j.errorprone.internal.meaning.CallTable.Trait;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.Modifier;
import javax.lang.model.type.TypeKind;
import org.jspecify.annotations.Nullable;

/** What types and signatures say about ownership. */
public final class Contract {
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

  private static final List<String> CONTAINERS =
      List.of(
          "java.util.Collection",
          "java.util.Map",
          "java.util.Optional",
          "java.util.concurrent.Future");

  /** What a call does with an owner that it is given. */
  public enum Passing {
    BORROWS,
    CONSUMES,
    /** It stores the very handle, which stays open. */
    KEEPS,
    /** It closes or keeps it on some paths. */
    MAY_KEEP,
    /** Its signature was not written with owners in mind. */
    UNKNOWN
  }

  /** Works out what an unmarked parameter of a private or final method does, from its body. */
  public interface Inference {
    /** Returns null if the method is not in this file. */
    @Nullable Passing of(MethodSymbol method, int parameter);
  }

  public final CallTable table;

  private final Map<Symbol, Boolean> owners = new HashMap<>();
  private final Inference inference;
  private final VisitorState state;

  public Contract(VisitorState state, Inference inference) {
    this.inference = inference;
    this.table = new CallTable(state);
    this.state = state;
  }

  /** Whether it is one of the library's own owners. */
  public static boolean isHandle(@Nullable Type type) {
    return isMovable(type) || UNMOVABLE.contains(nameOf(type));
  }

  public static boolean isMovable(@Nullable Type type) {
    return MOVABLE.contains(nameOf(type));
  }

  public static boolean isScope(@Nullable Type type) {
    return nameOf(type).equals("io.arc4j.Scope");
  }

  public static boolean isSegment(@Nullable Type type) {
    return nameOf(type).equals("java.lang.foreign.MemorySegment");
  }

  /** Whether a user can call move(). */
  public static boolean canMove(@Nullable Type type) {
    return isScope(type) || nameOf(type).equals("io.arc4j.Strong");
  }

  public static boolean canRetain(@Nullable Type type) {
    return isMovable(type) && !isScope(type);
  }

  /**
   * Tells whether it is a handle, an Owner, or any other class that holds one and can be closed.
   */
  public boolean isOwner(@Nullable Type type) {
    if (type == null || type.getKind() != TypeKind.DECLARED) {
      return false;
    } else if (owners.putIfAbsent(type.tsym, false) == null) {
      // That answer stands meanwhile, for a class that holds its own kind.
      Type declared = type.tsym.type;
      owners.put(
          type.tsym,
          isHandle(declared)
              || (isCloseable(declared)
                  && (hasSupertype(declared, "io.arc4j.Owner") || hasOwningField(declared))));
    }
    return owners.getOrDefault(type.tsym, false);
  }

  /** Tells whether it is a collection, a map or the like whose elements are owners. */
  public boolean holdsOwners(@Nullable Type type) {
    return type != null
        && type.getKind() == TypeKind.DECLARED
        && !type.getTypeArguments().isEmpty()
        && !isOwner(type)
        && isOwner(state.getTypes().wildUpperBound(type.getTypeArguments().last()));
  }

  /** Tells whether it is a collection, a map, an optional or a future of owners. */
  public boolean isContainer(@Nullable Type type) {
    return holdsOwners(type)
        && (nameOf(type).equals("java.lang.Iterable")
            || CONTAINERS.stream().anyMatch(name -> hasSupertype(type, name)));
  }

  public boolean isOwnerOrContainer(@Nullable Type type) {
    return isOwner(type) || isContainer(type);
  }

  public boolean isFuture(@Nullable Type type) {
    return hasSupertype(type, "java.util.concurrent.Future");
  }

  public boolean hasSupertype(@Nullable Type type, String name) {
    return type != null
        && type.getKind() == TypeKind.DECLARED
        && state.getTypes().closure(type).stream().anyMatch(it -> nameOf(it).equals(name));
  }

  public boolean isCloseable(@Nullable Type type) {
    return isSubtype(type, state.getSymtab().autoCloseableType, state);
  }

  public static boolean isLibrary(MethodSymbol method, String name) {
    return method.name.contentEquals(name) && isHandle(method.owner.type);
  }

  public static boolean isClose(MethodSymbol method) {
    return method.name.contentEquals("close")
        && method.getParameters().isEmpty()
        && !method.isStatic();
  }

  /** Whether the caller owns the result. A generic result, like a list's, may be either. */
  public boolean givesOwner(MethodSymbol method) {
    if (method.isConstructor()) {
      return isOwner(method.owner.type);
    }
    return isLibrary(method, "as")
        || ((isOwner(method.getReturnType()) || isContainer(method.getReturnType()))
            && !isLibrary(method, "immortal")
            && !isRecordAccessor(method)
            && !lends(method));
  }

  public boolean lends(MethodSymbol method) {
    return withOverridden(method).anyMatch(Contract::isBorrowed);
  }

  public static boolean isBorrowed(Symbol symbol) {
    return isMarked(symbol, "io.arc4j.Borrowed");
  }

  public Passing passing(MethodSymbol method, int argument) {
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
            .map(each -> elementOf(each, index))
            .allMatch(type -> isOwner(type) && !nameOf(type).equals("io.arc4j.Owner"));
    if (!declaresOwner) {
      return Passing.UNKNOWN;
    }
    Passing inferred =
        isInferred(method) && !method.isVarArgs() ? inference.of(method, index) : null;
    return inferred == null ? Passing.BORROWS : inferred;
  }

  /** The same, for a caller. A record keeps its components, whether or not it says so. */
  public Passing passingAtCall(MethodSymbol method, int argument) {
    Passing declared = passing(method, argument);
    return declared == Passing.BORROWS && Contract.isRecordConstructor(method)
        ? Passing.MAY_KEEP
        : declared;
  }

  /**
   * Tells whether a method needs no annotation, because its own body is the only one that can run.
   */
  boolean isInferred(MethodSymbol method) {
    return (method.isPrivate()
            || method.getModifiers().contains(Modifier.FINAL)
            || (method.isConstructor() && method.owner.isPrivate()))
        && !overrides(method);
  }

  public boolean overrides(MethodSymbol method) {
    return withOverridden(method).count() > 1;
  }

  public boolean endsReceiver(MethodSymbol method) {
    return isClose(method) || table.has(method, Trait.ENDS_RECEIVER);
  }

  /** Whether a lambda in this position is lent its argument. A deinit or a sink is given it. */
  public boolean lendsToFunction(MethodSymbol method, int argument) {
    return table.has(method, Trait.LENDS_TO_FUNCTION)
        && argument >= 0
        && !nameOf(method.getParameters().get(argument).type).equals("io.arc4j.Deinit");
  }

  public boolean returnsValue(Type function) {
    return !ASTHelpers.isVoidType(
        state.getTypes().findDescriptorType(function).getReturnType(), state);
  }

  /** Returns what the close of a try-with-resources statement's resource declares. */
  public List<Type> thrownByClose(Type resource) {
    for (Type level : state.getTypes().closure(resource)) {
      for (Symbol member : level.tsym.members().getSymbols()) {
        if (member instanceof MethodSymbol method && isClose(method)) {
          return state.getTypes().memberType(resource, method).getThrownTypes();
        }
      }
    }
    return List.of();
  }

  public static boolean isLocal(@Nullable Symbol symbol) {
    return symbol instanceof VarSymbol && !symbol.getKind().isField();
  }

  public static boolean isRecordAccessor(MethodSymbol method) {
    return method.enclClass().getRecordComponents().stream()
        .anyMatch(component -> component.name.equals(method.name));
  }

  public static String nameOf(@Nullable Type type) {
    return type == null || type.tsym == null ? "" : type.tsym.getQualifiedName().toString();
  }

  private boolean hasOwningField(Type type) {
    for (Type level : state.getTypes().closure(type)) {
      for (Symbol member : level.tsym.members().getSymbols()) {
        if (member.getKind() == ElementKind.FIELD
            && !ASTHelpers.isStatic(member)
            && !member.name.toString().contains("$") // The compiler's own, for an outer instance.
            && !isBorrowed(member)
            && (isOwnerOrContainer(state.getTypes().memberType(type, member))
                || holdsEntries(member))) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Tells whether a field is a collection of a nested class's objects, each of which has a handle.
   */
  private boolean holdsEntries(Symbol field) {
    List<Type> arguments = field.type.getTypeArguments();
    Symbol entry = arguments.isEmpty() ? null : arguments.get(arguments.size() - 1).tsym;
    return entry != null
        && entry.getKind().isClass()
        && entry.owner.equals(field.owner)
        && entry
            .members()
            .anyMatch(
                it -> it.getKind() == ElementKind.FIELD && isHandle(it.type) && !isBorrowed(it));
  }

  /** Returns a parameter's type, or for varargs that of one argument. */
  private Type elementOf(MethodSymbol method, int index) {
    Type type = method.getParameters().get(index).type;
    return method.isVarArgs()
            && index == method.getParameters().size() - 1
            && isLibraryMethod(method)
        ? state.getTypes().elemtype(type)
        : type;
  }

  /** Tells whether arc4j declares it. Its consuming calls all move what they take. */
  public static boolean isLibraryMethod(MethodSymbol method) {
    return nameOf(method.owner.type).matches("io\\.arc4j\\.((offheap|caffeine|netty)\\.)?[A-Z].*");
  }

  private Stream<MethodSymbol> withOverridden(MethodSymbol method) {
    Stream<MethodSymbol> self = Stream.of(method);
    return method.isStatic() || method.isConstructor()
        ? self
        : Stream.concat(self, ASTHelpers.streamSuperMethods(method, state.getTypes()));
  }

  static boolean isMarked(Symbol symbol, String annotation) {
    return symbol.getAnnotationMirrors().stream()
        .anyMatch(mirror -> nameOf(mirror.type).equals(annotation));
  }

  public static boolean isRecordConstructor(MethodSymbol method) {
    return method.isConstructor() && method.owner.getKind() == ElementKind.RECORD;
  }
}
