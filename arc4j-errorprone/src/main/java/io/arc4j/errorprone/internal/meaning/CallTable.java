package io.arc4j.errorprone.internal.meaning;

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
public final class CallTable {
  public enum Trait {
    /** It keeps none of its arguments. */
    LOOKS,
    /** It returns its first argument. */
    RETURNS_ARGUMENT,
    /** It is there to throw if an argument is wrong. */
    VALIDATES,
    /** It is one of a test's assertions. */
    ASSERTS,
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
    /** The caller gets what a future or an optional holds. */
    DELIVERS,
    /** It tests whether the receiver has nothing in it. */
    TRUE_IF_EMPTY,
    FALSE_IF_EMPTY,
    /** It neither takes an element from the receiver nor shows one. */
    LEAVES_CONTENTS,
    /** It returns an element, which stays in the receiver. */
    SHOWS_ELEMENT,
    /** It passes elements to its function, as that function's last argument. */
    PASSES_ELEMENTS,
    /** The result is a view of the receiver's elements. */
    VIEWS_CONTENTS,
    /** It changes the receiver, which is an atomic variable. */
    UPDATES,
    /** It closes each of its arguments. */
    CLOSES_ARGUMENTS,
    /** It takes over the result of the future that is its first argument. */
    TAKES_FUTURE,
    /** Its function may never run, and the caller is not told by an exception. */
    MAY_DROP_TASK,
    /** It gives up one of Netty's counts. */
    RELEASES,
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
  private record Row(Pattern types, Pattern names, Set<Trait> traits) {}

  private static final String ARC = "io.arc4j.";
  private static final String OFF_HEAP = "io.arc4j.offheap.";
  private static final String UTIL = "java.util.";
  private static final String CONCURRENT = "java.util.concurrent.";
  private static final String HANDLES =
      ARC
          + "(Strong|Weak|Unowned|Confined|Scope|Atomic(Strong|Weak)|OwningQueue|offheap.(View|NativeStack))";
  private static final String CONTAINERS =
      UTIL + "(Collection|Map|concurrent.atomic.AtomicReference(Array)?)";

  private static final String CHECKERS =
      UTIL + "Objects|com.google.common.base.(Preconditions|Verify)";
  private static final String ASSERTIONS =
      "(org.(junit|assertj|testng)|com.google.common.truth)\\..*";

  private static final List<Row> ROWS =
      List.of(
          // The library
          row(HANDLES, "close|move|offerTo|deinitOn|deinitInBackground", Trait.ENDS_RECEIVER),
          row(HANDLES, "retain|tryRetain|child|project|as|confine|share", Trait.ADDS_OWNER),
          row(HANDLES, "isOpen|tryRetain|counts|sharesCountsWith|cancel", Trait.WORKS_WHEN_CLOSED),
          row(
              "java.lang.(Object|AutoCloseable)",
              "close|toString|equals|hashCode|getClass",
              Trait.WORKS_WHEN_CLOSED),
          row("java.(nio|sql).*", "isOpen|isClosed|isValid", Trait.WORKS_WHEN_CLOSED),
          row(
              CONCURRENT + "ExecutorService",
              "isShutdown|isTerminated|awaitTermination",
              Trait.WORKS_WHEN_CLOSED),
          row(ARC + "Owner", "closeAll", Trait.CLOSES_ARGUMENTS),
          row(ARC + "Handoff", "then|abandon", Trait.TAKES_FUTURE),
          row(ARC + "Handoff", "submit|lend|then|thenAll", Trait.GIVES_OWNER, Trait.MAY_DROP_TASK),
          row(ARC + "netty.ByteBufs", "wrap", Trait.GIVES_OWNER),
          row(ARC + "netty.ByteBufs", "adopt", Trait.MAY_BE_REFUSED),
          row("io.netty.util.ReferenceCounted", "release", Trait.RELEASES),
          row("com.github.benmanes.caffeine.cache.Cache", "put", Trait.STORES),
          row(ARC + "Atomic(Strong|Weak)", "load", Trait.WORKS_WHEN_CLOSED),
          row(OFF_HEAP + "NativeStack", "reservedBytes", Trait.WORKS_WHEN_CLOSED),
          row(ARC + "OwningQueue", "offer|take|poll|size|finish", Trait.WORKS_WHEN_CLOSED),
          row(HANDLES, "child|project|build|cyclic", Trait.LENDS_TO_FUNCTION),
          row(HANDLES, "use|run|call|read|update", Trait.LENDS_TO_FUNCTION, Trait.ENDS_LOAN),
          row(
              ARC + "Handoff",
              "submit|lend|then|thenAll",
              Trait.LENDS_TO_FUNCTION,
              Trait.ENDS_LOAN,
              Trait.RUNS_ELSEWHERE),
          row(ARC + "Handoff", "during", Trait.LENDS_TO_FUNCTION),
          row(ARC + "Handoff", "lend|during", Trait.SENDS_ELSEWHERE),
          row(ARC + "Handoff", "await", Trait.GIVES_OWNER, Trait.WAITS),
          row(ARC + "OwningQueue", "put|offer", Trait.SENDS_ELSEWHERE),
          row(ARC + "OwningQueue", "take|poll", Trait.GIVES_OWNER),
          row(ARC + "Scope", "fork", Trait.RUNS_ELSEWHERE),
          row(ARC + "Scope", "close", Trait.WAITS),
          row(ARC + "(Strong|Confined)", "confine", Trait.CONFINES),
          row(ARC + "Confined", "of|retain|move", Trait.CONFINES),
          row(OFF_HEAP + "Pointer", "use|run|consume", Trait.LENDS_TO_FUNCTION, Trait.ENDS_LOAN),
          row(OFF_HEAP + "View", "confined", Trait.CONFINES),
          row(OFF_HEAP + "NativeStack", "open", Trait.CONFINES),
          row(OFF_HEAP + "NativeStack", "push", Trait.GIVES_OWNER, Trait.CONFINES),
          row(OFF_HEAP + "OffHeap", "openArena", Trait.GIVES_OWNER, Trait.CONFINES),
          row(
              OFF_HEAP + "OffHeap",
              "allocate|allocateUninitialized|adopt|copyOf|recharge",
              Trait.MAY_BE_REFUSED),
          row(
              ARC + "caffeine.OwningCache",
              "acquireIfPresent|invalidate|evictOne|stats",
              Trait.WORKS_WHEN_CLOSED),
          // Calls that keep nothing
          row(
              "java.lang.System.Logger|java.util.logging.Logger|org.slf4j.Logger|org.apache.(logging.log4j.Logger|commons.logging.Log)",
              "trace|debug|info|warn|warning|error|severe|fatal|fine|finer|finest|log",
              Trait.LOOKS),
          row("java.io.Print(Stream|Writer)", "print|println|printf|format", Trait.LOOKS),
          row(
              "java.lang.(String|StringBuilder|StringBuffer)",
              "format|formatted|valueOf|append",
              Trait.LOOKS),
          row(UTIL + "Objects", "toString|hash|hashCode|equals|isNull|nonNull", Trait.LOOKS),
          row("java.lang.(Object|System)", "equals|identityHashCode", Trait.LOOKS),
          row(CONTAINERS, "contains|containsKey|containsValue|indexOf", Trait.LOOKS),
          row("java.nio.channels.(Readable|Writable)ByteChannel", "read|write", Trait.LOOKS),
          row("java.lang.foreign.MemorySegment", "copy|copyFrom|mismatch", Trait.LOOKS),
          row(UTIL + "zip.Checksum|java.security.MessageDigest", "update", Trait.LOOKS),
          // Checks and exits
          row(
              CHECKERS,
              "requireNonNull|checkNotNull|verifyNotNull",
              Trait.RETURNS_ARGUMENT,
              Trait.VALIDATES),
          row(
              CHECKERS + "|java.lang.(Integer|Long|Double|Math)",
              "check(Argument|State|Index|From.*)|parse(Int|Long|Double)|(toInt|add|multiply)Exact",
              Trait.VALIDATES),
          row("java.lang.(System|Runtime)", "exit|halt", Trait.NEVER_RETURNS),
          // It is given an owner, as a rule, to assert that there is none.
          row(ASSERTIONS, "assert.*", Trait.ASSERTS, Trait.WRAPS),
          row(ASSERTIONS, "fail", Trait.NEVER_RETURNS),
          row(
              ASSERTIONS,
              "(assert|expect)Throws.*|(assertThat|is)ThrownBy|catchThrowable.*",
              Trait.EXPECTS_FAILURE),
          // Collections
          row(
              CONTAINERS,
              "add|addFirst|addLast|offer|offerFirst|offerLast|push|put|putIfAbsent|set|getAndSet",
              Trait.STORES),
          row(UTIL + "Queue", "offer|offerFirst|offerLast", Trait.STORES_IF_TRUE),
          row(UTIL + "Map", "putIfAbsent", Trait.STORES_IF_NULL),
          row(
              CONTAINERS,
              "take|takeFirst|takeLast|poll|pollFirst|pollLast|pop|remove|removeFirst|removeLast|put|replace|set|getAndSet",
              Trait.REMOVES),
          row(CONTAINERS, "clear|removeIf", Trait.CLEARS),
          row(CONTAINERS + "|" + UTIL + "Optional", "isEmpty", Trait.TRUE_IF_EMPTY),
          row(UTIL + "Optional", "isPresent", Trait.FALSE_IF_EMPTY),
          row(UTIL + "Optional", "get|orElse|orElseThrow|orElseGet", Trait.DELIVERS),
          row(
              CONTAINERS + "|" + CONCURRENT + "Future",
              "size|isDone|contains.*|indexOf",
              Trait.LEAVES_CONTENTS),
          row(CONTAINERS, "get|getFirst|getLast|peek.*", Trait.SHOWS_ELEMENT),
          row(
              "java.lang.Iterable|" + UTIL + "(Map|Optional)|" + CONCURRENT + "CompletionStage",
              "forEach|ifPresent|map|then(Apply|Accept)(Async)?",
              Trait.PASSES_ELEMENTS),
          row(UTIL + "Map", "values|entrySet", Trait.VIEWS_CONTENTS),
          row(CONCURRENT + "atomic\\..*", "set|lazySet|.*And[A-Z].*", Trait.UPDATES),
          row(
              UTIL + "(Optional|List|Set|Map|Arrays|Collections|stream.Stream)",
              "of|ofNullable|entry|asList|singleton.*",
              Trait.WRAPS),
          // Executors and futures
          row(
              CONCURRENT + "(Executor|CompletionService)",
              "execute|submit|schedule.*",
              Trait.RUNS_ELSEWHERE),
          row(
              CONCURRENT + "CompletionStage",
              "then.*|whenComplete|handle|exceptionally|.*Async",
              Trait.RUNS_ELSEWHERE),
          row(
              "java.lang.Thread(.Builder)?",
              "<init>|start|unstarted|startVirtualThread",
              Trait.RUNS_ELSEWHERE),
          row("java.nio.channels.Asynchronous.*Channel", "read|write", Trait.SENDS_ELSEWHERE),
          row(CONCURRENT + "CompletableFuture", "completedFuture", Trait.WRAPS),
          row(CONCURRENT + "CompletableFuture", "complete", Trait.STORES, Trait.STORES_IF_TRUE),
          row(CONCURRENT + "Future", "get|join", Trait.DELIVERS, Trait.WAITS),
          row(CONCURRENT + "ExecutorService", "close|invokeAll", Trait.WAITS),
          row(
              "java.lang.Thread|" + CONCURRENT + ".*",
              "join|await.*|acquire.*|arriveAndAwaitAdvance|take",
              Trait.WAITS),
          // Streams and segments
          row(
              "java.(io|nio|util.zip|security).*|javax.crypto.*|java.util.Scanner",
              "<init>",
              Trait.WRAPS),
          row("java.nio.channels.Channels", "new.*", Trait.WRAPS),
          row("java.lang.foreign.MemorySegment", "ofBuffer", Trait.WRAPS),
          row(
              "java.lang.foreign.MemorySegment",
              "asSlice|asReadOnly|asByteBuffer|fill|copyFrom|elements",
              Trait.SAME_BYTES),
          row(
              "java.nio.Buffer",
              "slice|duplicate|as.*Buffer|order|flip|clear|rewind|position|limit|mark|reset|compact|put.*",
              Trait.SAME_BYTES),
          row("java.lang.foreign.SegmentAllocator", "allocate.*", Trait.ALLOCATES));

  private final Map<MethodSymbol, Set<Trait>> looked = new HashMap<>();
  private final VisitorState state;

  CallTable(VisitorState state) {
    this.state = state;
  }

  public boolean has(MethodSymbol method, Trait trait) {
    return looked.computeIfAbsent(method, this::lookUp).contains(trait);
  }

  private Set<Trait> lookUp(MethodSymbol method) {
    Set<Trait> traits = EnumSet.noneOf(Trait.class);
    List<Type> types =
        method.isConstructor()
            ? List.of(method.owner.type)
            : state.getTypes().closure(method.owner.type);
    for (Row row : ROWS) {
      if (row.names.matcher(method.name).matches()
          && types.stream().anyMatch(it -> row.types.matcher(Contract.nameOf(it)).matches())) {
        traits.addAll(row.traits);
      }
    }
    return traits;
  }

  private static Row row(String types, String names, Trait... traits) {
    return new Row(Pattern.compile(types), Pattern.compile(names), Set.of(traits));
  }
}
