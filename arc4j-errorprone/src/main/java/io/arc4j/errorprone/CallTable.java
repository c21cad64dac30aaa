package io.arc4j.errorprone;

import com.google.errorprone.VisitorState;
import com.sun.tools.javac.code.Symbol.MethodSymbol;
import com.sun.tools.javac.code.Type;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** What the JDK's methods and the library's do to ownership, beyond what their signatures say. */
final class CallTable {
  enum Effect {
    /** It keeps none of its arguments. */
    LOOKS,
    /** It returns its first argument. */
    RETURNS_ARGUMENT,
    /** It is there to throw if an argument is wrong. */
    VALIDATES,
    /** It throws if a budget is full. */
    MAY_BE_REFUSED,
    /** It does not return. */
    NEVER_RETURNS,
    /** Its lambda is meant to throw before it takes a handle. */
    EXPECTS_FAILURE,
    /** The receiver keeps the arguments. */
    STORES,
    /** The same, but only if the call returns true. */
    STORES_IF_TRUE,
    /** The same, but only if the call returns null. */
    STORES_IF_NULL,
    /** The caller gets an element that the receiver no longer has. */
    REMOVES,
    /** The caller gets the result of a future. */
    DELIVERS,
    /** The receiver drops elements. */
    CLEARS,
    /** The result works only while the arguments do. */
    WRAPS,
    /** The result is the receiver's own bytes. */
    SAME_BYTES,
    /** The result lives as long as the receiver, which is an arena. */
    ALLOCATES,
    /** It may run its function later, on another thread. */
    RUNS_ELSEWHERE,
    /** Another thread will use or close its argument. */
    SENDS_ELSEWHERE,
    /** It waits for other threads. */
    WAITS,
    /** The result is for this thread alone. */
    CONFINES,
    /** The result is an owner, though its type does not say so. */
    GIVES_OWNER,
    /** Its function borrows what it is passed. */
    LENDS_TO_FUNCTION,
    /** The same, and the function's result outlives that loan. */
    ENDS_LOAN,
    /** The receiver reads as closed afterwards. */
    ENDS_RECEIVER,
    /** It makes another owner of the receiver's value. */
    ADDS_OWNER,
    /** It works on a closed receiver. */
    WORKS_WHEN_CLOSED
  }

  /** A row applies to a method if some supertype of its class matches, and its name does. */
  private record Row(Pattern types, Pattern names, Set<Effect> effects) {}

  private static final String ARC = "io.arc4j.";
  private static final String OFF_HEAP = "io.arc4j.offheap.";
  private static final String UTIL = "java.util.";
  private static final String CONCURRENT = "java.util.concurrent.";
  private static final String HANDLES =
      ARC
          + "(Strong|Weak|Unowned|Confined|Scope|Atomic(Strong|Weak)|OwningQueue|offheap.(View|NativeStack))";
  private static final String CONTAINERS =
      UTIL + "(Collection|Map|concurrent.atomic.AtomicReference(Array)?)";

  private static final List<Row> ROWS =
      List.of(
          // The library
          row(HANDLES, "close|move|offerTo|deinitOn|deinitInBackground", Effect.ENDS_RECEIVER),
          row(HANDLES, "retain|tryRetain|child|project|as|confine|share", Effect.ADDS_OWNER),
          row(
              ".*",
              "close|isOpen|isClosed|tryRetain|counts|sharesCountsWith|cancel|toString|equals|hashCode|getClass",
              Effect.WORKS_WHEN_CLOSED),
          row(ARC + "Atomic(Strong|Weak)", "load", Effect.WORKS_WHEN_CLOSED),
          row(OFF_HEAP + "NativeStack", "reservedBytes", Effect.WORKS_WHEN_CLOSED),
          row(ARC + "OwningQueue", "offer|take|poll|size|finish", Effect.WORKS_WHEN_CLOSED),
          row(HANDLES, "child|project|build|cyclic", Effect.LENDS_TO_FUNCTION),
          row(HANDLES, "use|run|read|update", Effect.LENDS_TO_FUNCTION, Effect.ENDS_LOAN),
          row(
              ARC + "Handoff",
              "submit|lend|then|thenAll",
              Effect.LENDS_TO_FUNCTION,
              Effect.ENDS_LOAN,
              Effect.RUNS_ELSEWHERE),
          row(ARC + "Handoff", "during", Effect.LENDS_TO_FUNCTION),
          row(ARC + "Handoff", "lend|during", Effect.SENDS_ELSEWHERE),
          row(ARC + "Handoff", "await", Effect.GIVES_OWNER, Effect.WAITS),
          row(ARC + "OwningQueue", "put|offer", Effect.SENDS_ELSEWHERE),
          row(ARC + "OwningQueue", "take|poll", Effect.GIVES_OWNER),
          row(ARC + "Scope", "fork", Effect.RUNS_ELSEWHERE),
          row(ARC + "Scope", "close", Effect.WAITS),
          row(ARC + "(Strong|Confined)", "confine", Effect.CONFINES),
          row(ARC + "Confined", "of|retain|move", Effect.CONFINES),
          row(OFF_HEAP + "Pointer", "use|run|consume", Effect.LENDS_TO_FUNCTION, Effect.ENDS_LOAN),
          row(OFF_HEAP + "View", "confined", Effect.CONFINES),
          row(OFF_HEAP + "NativeStack", "open", Effect.CONFINES),
          row(OFF_HEAP + "NativeStack", "push", Effect.GIVES_OWNER, Effect.CONFINES),
          row(OFF_HEAP + "OffHeap", "openArena", Effect.GIVES_OWNER, Effect.CONFINES),
          row(
              OFF_HEAP + "OffHeap",
              "allocate|allocateUninitialized|adopt|copyOf|recharge",
              Effect.MAY_BE_REFUSED),
          row(
              ARC + "caffeine.OwningCache",
              "acquireIfPresent|invalidate|evictOne|stats",
              Effect.WORKS_WHEN_CLOSED),
          // Calls that keep nothing
          row(
              ".*Log[^.]*",
              "trace|debug|info|warn|warning|error|severe|fatal|fine|finer|finest|log",
              Effect.LOOKS),
          row("java.io.Print(Stream|Writer)", "print|println|printf|format", Effect.LOOKS),
          row(
              "java.lang.(String|StringBuilder|StringBuffer)",
              "format|formatted|valueOf|append",
              Effect.LOOKS),
          row(UTIL + "Objects", "toString|hash|hashCode|equals|isNull|nonNull", Effect.LOOKS),
          row("java.lang.(Object|System)", "equals|identityHashCode", Effect.LOOKS),
          row(CONTAINERS, "contains|containsKey|containsValue|indexOf", Effect.LOOKS),
          // Checks and exits
          row(
              ".*",
              "requireNonNull|checkNotNull|verifyNotNull",
              Effect.RETURNS_ARGUMENT,
              Effect.VALIDATES),
          row(
              ".*",
              "check(Argument|State|Index|From.*)|parse(Int|Long|Double)|(toInt|add|multiply)Exact",
              Effect.VALIDATES),
          row("java.lang.(System|Runtime)", "exit|halt", Effect.NEVER_RETURNS),
          row(".*Assert[^.]*", "assert.*", Effect.WRAPS), // As a rule, that an owner is null.
          row(".*Assert[^.]*", "fail", Effect.NEVER_RETURNS),
          row(
              ".*",
              "(assert|expect)Throws.*|(assertThat|is)ThrownBy|catchThrowable.*",
              Effect.EXPECTS_FAILURE),
          // Collections
          row(
              CONTAINERS,
              "add|addFirst|addLast|offer|offerFirst|offerLast|push|put|putIfAbsent|set|getAndSet",
              Effect.STORES),
          row(UTIL + "Queue", "offer|offerFirst|offerLast", Effect.STORES_IF_TRUE),
          row(UTIL + "Map", "putIfAbsent", Effect.STORES_IF_NULL),
          row(
              CONTAINERS,
              "take|takeFirst|takeLast|poll|pollFirst|pollLast|pop|remove|removeFirst|removeLast|put|replace|set|getAndSet",
              Effect.REMOVES),
          row(CONTAINERS, "clear|removeIf", Effect.CLEARS),
          row(
              UTIL + "(Optional|List|Set|Map|Arrays|Collections|stream.Stream)",
              "of|ofNullable|entry|asList|singleton.*",
              Effect.WRAPS),
          // Executors and futures
          row(
              CONCURRENT + "(Executor|CompletionService)",
              "execute|submit|schedule.*",
              Effect.RUNS_ELSEWHERE),
          row(
              CONCURRENT + "CompletionStage",
              "then.*|whenComplete|handle|exceptionally|.*Async",
              Effect.RUNS_ELSEWHERE),
          row(
              "java.lang.Thread(.Builder)?",
              "<init>|start|unstarted|startVirtualThread",
              Effect.RUNS_ELSEWHERE),
          row("java.nio.channels.Asynchronous.*Channel", "read|write", Effect.SENDS_ELSEWHERE),
          row(CONCURRENT + "CompletableFuture", "completedFuture", Effect.WRAPS),
          row(CONCURRENT + "CompletableFuture", "complete", Effect.STORES, Effect.STORES_IF_TRUE),
          row(CONCURRENT + "Future", "get|join", Effect.DELIVERS, Effect.WAITS),
          row(CONCURRENT + "ExecutorService", "close|invokeAll", Effect.WAITS),
          row(
              "java.lang.Thread|" + CONCURRENT + ".*",
              "join|await.*|acquire.*|arriveAndAwaitAdvance|take",
              Effect.WAITS),
          // Streams and segments
          row(
              "java.(io|nio|util.zip|security).*|javax.crypto.*|java.util.Scanner",
              "<init>",
              Effect.WRAPS),
          row("java.nio.channels.Channels", "new.*", Effect.WRAPS),
          row("java.lang.foreign.MemorySegment", "ofBuffer", Effect.WRAPS),
          row(
              "java.lang.foreign.MemorySegment",
              "asSlice|asReadOnly|asByteBuffer|fill|copyFrom|elements",
              Effect.SAME_BYTES),
          row(
              "java.nio.Buffer",
              "slice|duplicate|as.*Buffer|order|flip|clear|rewind|position|limit|mark|reset|compact|put.*",
              Effect.SAME_BYTES),
          row("java.lang.foreign.SegmentAllocator", "allocate.*", Effect.ALLOCATES));

  private final Map<MethodSymbol, Set<Effect>> known = new HashMap<>();
  private final VisitorState state;

  CallTable(VisitorState state) {
    this.state = state;
  }

  boolean has(MethodSymbol method, Effect effect) {
    return known.computeIfAbsent(method, this::lookUp).contains(effect);
  }

  private Set<Effect> lookUp(MethodSymbol method) {
    Set<Effect> effects = EnumSet.noneOf(Effect.class);
    List<Type> types =
        method.isConstructor()
            ? List.of(method.owner.type)
            : state.getTypes().closure(method.owner.type);
    for (Row row : ROWS) {
      if (row.names.matcher(method.name).matches()
          && types.stream().anyMatch(it -> row.types.matcher(Contract.nameOf(it)).matches())) {
        effects.addAll(row.effects);
      }
    }
    return effects;
  }

  private static Row row(String types, String names, Effect... effects) {
    return new Row(Pattern.compile(types), Pattern.compile(names), Set.of(effects));
  }
}
