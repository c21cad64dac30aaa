package io.arc4j.errorprone;

import static com.google.errorprone.util.ASTHelpers.isSubtype;

import com.google.errorprone.VisitorState;
import com.google.errorprone.util.ASTHelpers;
import com.sun.tools.javac.code.Symbol;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Symbol.VarSymbol;
import com.sun.tools.javac.code.Type;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What types and signatures say about ownership. */
final class Contract {
  // A consuming call moves these, so that the caller's reads as closed. It leaves others as they
  // are.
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

  private static final Set<String> ENDS_RECEIVER = Set.of("close", "move", "transfer", "deinitOn");
  private static final Set<String> ADDS_OWNER =
      Set.of("retain", "tryRetain", "child", "project", "as", "confine", "share");
  private static final Set<String> WORKS_WHEN_CLOSED =
      Set.of(
          "close",
          "isOpen",
          "isClosed",
          "tryRetain",
          "counts",
          "sharesCountsWith",
          "cancel",
          "toString",
          "equals",
          "hashCode",
          "getClass");
  private static final Set<String> RETURNS_ARGUMENT =
      Set.of("requireNonNull", "checkNotNull", "verifyNotNull");
  private static final Set<String> LENDS_TO_FUNCTION =
      Set.of(
          "use", "run", "child", "project", "build", "cyclic", "submit", "read", "lend", "then",
          "during");

  /** What a call does with a handle that it is given. */
  enum Passing {
    BORROWS,
    CONSUMES,
    UNKNOWN
  }

  private Contract() {}

  static boolean isHandle(@Nullable Type type) {
    return isMovable(type) || UNMOVABLE.contains(nameOf(type));
  }

  static boolean isMovable(@Nullable Type type) {
    return MOVABLE.contains(nameOf(type));
  }

  static boolean isScope(@Nullable Type type) {
    return nameOf(type).equals("io.arc4j.Scope");
  }

  static boolean isSegment(@Nullable Type type) {
    return nameOf(type).equals("java.lang.foreign.MemorySegment");
  }

  static boolean isCloseable(@Nullable Type type, VisitorState state) {
    return isSubtype(type, state.getSymtab().autoCloseableType, state);
  }

  static boolean isLibrary(MethodSymbol method, String name) {
    return method.name.contentEquals(name) && isHandle(method.owner.type);
  }

  /**
   * Whether the caller owns a handle afterwards. A generic result, like a list's, may be either.
   */
  static boolean givesHandle(MethodSymbol method, VisitorState state) {
    if (method.isConstructor()) {
      return isHandle(method.owner.type);
    }
    return isLibrary(method, "as")
        || (isHandle(method.getReturnType())
            && !isLibrary(method, "immortal")
            && !isRecordAccessor(method)
            && !lends(method, state));
  }

  static boolean lends(MethodSymbol method, VisitorState state) {
    return withOverridden(method, state).anyMatch(each -> isMarked(each, "io.arc4j.Borrowed"));
  }

  static Passing passing(MethodSymbol method, int argument, VisitorState state) {
    int index = Math.min(argument, method.getParameters().size() - 1);
    if (index < 0) {
      return Passing.UNKNOWN;
    } else if (withOverridden(method, state)
        .anyMatch(each -> isMarked(each.getParameters().get(index), "io.arc4j.Consumed"))) {
      return Passing.CONSUMES;
    }
    // A type variable, here or in what this overrides, was not written with handles in mind.
    boolean declaresHandle =
        withOverridden(method, state)
            .allMatch(each -> isHandle(each.getParameters().get(index).type));
    return declaresHandle ? Passing.BORROWS : Passing.UNKNOWN;
  }

  /**
   * The same, for a caller. Constructors so often keep what they are given that few will say so.
   */
  static Passing passingAtCall(MethodSymbol method, int argument, VisitorState state) {
    Passing declared = passing(method, argument, state);
    boolean mayKeep = method.isConstructor() && !isHandle(method.owner.type);
    return declared == Passing.BORROWS && mayKeep ? Passing.UNKNOWN : declared;
  }

  static boolean endsReceiver(MethodSymbol method) {
    return ENDS_RECEIVER.contains(method.name.toString())
        && (isHandle(method.owner.type) || isClose(method));
  }

  static boolean isClose(MethodSymbol method) {
    return method.name.contentEquals("close") && method.getParameters().isEmpty();
  }

  static boolean addsOwner(MethodSymbol method) {
    return ADDS_OWNER.contains(method.name.toString()) && isHandle(method.owner.type);
  }

  static boolean worksWhenClosed(MethodSymbol method) {
    // A closed variable loads null, and a closed queue is empty.
    return WORKS_WHEN_CLOSED.contains(method.name.toString())
        || (nameOf(method.owner.type).equals("io.arc4j.OwningQueue")
            && !method.name.contentEquals("put"))
        || (method.name.contentEquals("load") && !isMovable(method.owner.type));
  }

  static boolean returnsArgument(MethodSymbol method) {
    return method.isStatic()
        && RETURNS_ARGUMENT.contains(method.name.toString())
        && !method.getParameters().isEmpty();
  }

  /** Whether a lambda in this position is lent its argument. A deinit or a sink is given it. */
  static boolean lendsToFunction(MethodSymbol method, int argument) {
    return (isHandle(method.owner.type) || nameOf(method.owner.type).equals("io.arc4j.Handoff"))
        && LENDS_TO_FUNCTION.contains(method.name.toString())
        && !nameOf(method.getParameters().get(argument).type).equals("io.arc4j.Deinit");
  }

  /**
   * Whether it is one of a test library's, whose lambda is meant to throw before it takes a handle.
   */
  static boolean expectsFailure(MethodSymbol method) {
    return method
        .name
        .toString()
        .matches("(assert|expect)Throws.*|(assertThat|is)ThrownBy|catchThrowable.*");
  }

  static boolean isLocal(@Nullable Symbol symbol) {
    return symbol instanceof VarSymbol && !symbol.getKind().isField();
  }

  private static boolean isRecordAccessor(MethodSymbol method) {
    return method.enclClass().getRecordComponents().stream()
        .anyMatch(component -> component.name.equals(method.name));
  }

  private static Stream<MethodSymbol> withOverridden(MethodSymbol method, VisitorState state) {
    Stream<MethodSymbol> self = Stream.of(method);
    return method.isStatic() || method.isConstructor()
        ? self
        : Stream.concat(self, ASTHelpers.streamSuperMethods(method, state.getTypes()));
  }

  private static boolean isMarked(Symbol symbol, String annotation) {
    return symbol.getAnnotationMirrors().stream()
        .anyMatch(mirror -> nameOf(mirror.type).equals(annotation));
  }

  private static String nameOf(@Nullable Type type) {
    return type == null || type.tsym == null ? "" : type.tsym.getQualifiedName().toString();
  }
}
