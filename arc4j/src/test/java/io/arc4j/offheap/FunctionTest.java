package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.ChildProcess;
import io.arc4j.Logged;
import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** C calls each function here through a downcall of its address. A fault would end the JVM. */
@SuppressWarnings("restricted")
class FunctionTest {
  private static final FunctionDescriptor GIVES_INT = FunctionDescriptor.of(JAVA_INT);

  private final Scope scope = Scope.open();
  private final Logged logged = new Logged();

  @AfterEach
  void closeAll() {
    Owner.closeAll(logged, scope);
  }

  private static MethodHandle handle(Callable<?> body, FunctionDescriptor descriptor)
      throws Exception {
    MethodType type = descriptor.toMethodType();
    MethodHandle call =
        MethodHandles.publicLookup()
            .findVirtual(Callable.class, "call", MethodType.methodType(Object.class));
    return MethodHandles.dropArguments(call.bindTo(body), 0, type.parameterList()).asType(type);
  }

  private Strong<Pointer> function(
      FunctionDescriptor descriptor, Object onFailure, Callable<?> body) throws Exception {
    return scope.own(Pointer.toFunction(handle(body, descriptor), descriptor, onFailure));
  }

  private static MemorySegment addressOf(Strong<Pointer> function) {
    return MemorySegment.ofAddress(Pointer.use(function, MemorySegment::address));
  }

  private static Object call(
      MemorySegment address, FunctionDescriptor descriptor, Object... arguments) {
    try {
      return Linker.nativeLinker()
          .downcallHandle(address, descriptor)
          .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new AssertionError(e);
    }
  }

  private static Callable<?> throwing(Exception failure) {
    return () -> {
      throw failure;
    };
  }

  @Test
  void qsortSortsWithAJavaComparator() throws Throwable {
    Linker linker = Linker.nativeLinker();
    MethodHandle qsort =
        linker.downcallHandle(
            linker.defaultLookup().find("qsort").orElseThrow(),
            FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG, JAVA_LONG, ADDRESS));
    Comparator<MemorySegment> order =
        Comparator.comparingLong(each -> each.reinterpret(8).get(JAVA_LONG, 0));
    MethodHandle compare =
        MethodHandles.publicLookup()
            .findVirtual(
                Comparator.class,
                "compare",
                MethodType.methodType(int.class, Object.class, Object.class))
            .bindTo(order)
            .asType(MethodType.methodType(int.class, MemorySegment.class, MemorySegment.class));
    MemorySegment longs = Arena.ofAuto().allocateFrom(JAVA_LONG, 3, 1, 2);

    OffHeapSnippets.function(qsort, compare, longs);

    assertThat(longs.toArray(JAVA_LONG)).containsExactly(1, 2, 3);
  }

  @Test
  void eachFailureIsThrownByItsLoanAndOnlyTheFirstIsLogged() throws Exception {
    var failure = new IllegalStateException();
    Strong<Pointer> function = function(GIVES_INT, -1, throwing(failure));
    List<Object> results = new ArrayList<>();

    for (int i = 0; i < 2; i++) {
      assertThatThrownBy(() ->
              Pointer.run(
                  function,
                  address -> {
                    results.add(call(address, GIVES_INT));
                    assertThat(logged.failures()).as("at once").containsExactly(failure);
                    results.add(call(address, GIVES_INT));
                  }))
          .isSameAs(failure)
          .hasNoSuppressedExceptions();
    }

    assertThat(results).containsExactly(-1, -1, -1, -1);
  }

  @Test
  void aCheckedFailureIsWrappedAndAnOwnerThatTheBodyReturnedIsClosed() throws Exception {
    var failure = new IOException();
    Strong<Pointer> function = function(GIVES_INT, -1, throwing(failure));
    Strong<String> result = Strong.of("result", _ -> {});

    assertThatExceptionOfType(UndeclaredThrowableException.class)
        .isThrownBy(() ->
            Pointer.use(function, address -> call(address, GIVES_INT).equals(-1) ? result : null))
        .withCause(failure);

    assertThat(result.isOpen()).isFalse();
  }

  @Test
  void aBodyThatFailsTooIsSuppressedByTheCallbacksFailure() throws Exception {
    var cause = new IllegalStateException();
    var effect = new IOException();
    MemorySegment address = addressOf(function(GIVES_INT, -1, throwing(cause)));

    assertThatThrownBy(() ->
            Pointer.consume(
                Pointer.own("thing", address, _ -> {}),
                _ -> {
                  var _ = call(address, GIVES_INT);
                  throw effect;
                }))
        .isSameAs(cause)
        .hasSuppressedException(effect);
  }

  @Test
  void onlyTheInnermostLoanOnThatThreadThrows() throws Exception {
    var outer = new IllegalStateException("outer");
    var inner = new IllegalStateException("inner");
    Strong<Pointer> failsOutside = function(GIVES_INT, -1, throwing(outer));
    Strong<Pointer> failsInside = function(GIVES_INT, -1, throwing(inner));
    MemorySegment bare = addressOf(failsOutside);
    assertThat(call(bare, GIVES_INT)).as("with no loan").isEqualTo(-1);
    Pointer.run(failsOutside, _ -> Threads.onAnotherThread(() -> call(bare, GIVES_INT)));

    assertThatThrownBy(() ->
            Pointer.run(
                failsOutside,
                address -> {
                  var _ = call(address, GIVES_INT);
                  Pointer.run(failsInside, _ -> {});
                  Threads.onAnotherThread(() -> Pointer.run(failsInside, _ -> {}));
                  assertThatThrownBy(() -> Pointer.use(failsInside, it -> call(it, GIVES_INT)))
                      .isSameAs(inner);
                }))
        .isSameAs(outer)
        .hasNoSuppressedExceptions();

    Pointer.run(failsOutside, _ -> {});
  }

  @Test
  void aFunctionMayCloseItselfAndALateCallGetsOnFailureAndIsLoggedOnce() throws Exception {
    var self = new AtomicReference<Strong<Pointer>>();
    self.set(
        function(
            GIVES_INT,
            -1,
            () -> {
              self.get().close();
              return 7;
            }));
    MemorySegment address = addressOf(self.get());

    assertThat(call(address, GIVES_INT)).isEqualTo(7);
    System.gc();
    Pointer.run(
        function(GIVES_INT, 0, () -> 0),
        _ -> {
          assertThat(call(address, GIVES_INT)).isEqualTo(-1);
          assertThat(call(address, GIVES_INT)).isEqualTo(-1);
        });

    assertThat(logged.messages()).singleElement().asString().contains("closed");
  }

  @Test
  void aVoidFunctionFailsAndClosesAsAnyOther() throws Exception {
    var descriptor = FunctionDescriptor.ofVoid(JAVA_LONG);
    var failure = new IllegalStateException();
    MemorySegment address;
    try (Strong<Pointer> function =
        Pointer.toFunction(handle(throwing(failure), descriptor), descriptor)) {
      address = addressOf(function);
      assertThatThrownBy(() -> Pointer.use(function, it -> call(it, descriptor, 1L)))
          .isSameAs(failure);
    }

    assertThat(call(address, descriptor, 1L)).isNull();
    assertThat(logged.messages()).hasSize(2);
  }

  @Test
  void aStubIsUsedAgainOnlyAfterAThousandNewerCloses() throws Exception {
    var descriptor = FunctionDescriptor.of(JAVA_INT.withName("of this test alone"));
    List<MemorySegment> addresses = new ArrayList<>();
    for (int i = 0; i < 1100; i++) {
      try (Strong<Pointer> function =
          Pointer.toFunction(MethodHandles.constant(int.class, i), descriptor, -1)) {
        addresses.add(addressOf(function));
        assertThat(i % 100 != 1 || call(addresses.getLast(), descriptor).equals(i)).isTrue();
      }
    }

    assertThat(addresses.subList(0, 1001)).doesNotHaveDuplicates();
    assertThat(addresses.subList(1001, 1100)).isEqualTo(addresses.subList(0, 99));
  }

  @Test
  void aClosedFunctionKeepsNothingOfItsTarget() throws Exception {
    List<Object> captured = new ArrayList<>(List.of(new Object()));
    var gone = new WeakReference<>(captured.getFirst());

    function(GIVES_INT, 0, captured.removeFirst()::hashCode).close();

    assertThat(Threads.isCollected(gone)).isTrue();
  }

  @Test
  void anAddressThatCCannotBeGivenIsAFailure() throws Exception {
    var descriptor = FunctionDescriptor.of(ADDRESS);
    MemorySegment fallback = MemorySegment.ofAddress(8);
    MemorySegment dead;
    try (Arena arena = Arena.ofConfined()) {
      dead = arena.allocate(1);
    }
    for (MemorySegment bad : Arrays.asList(null, dead, MemorySegment.ofArray(new byte[1]))) {
      Strong<Pointer> function = function(descriptor, fallback, () -> bad);

      assertThatThrownBy(() ->
              Pointer.run(
                  function, address -> assertThat(call(address, descriptor)).isEqualTo(fallback)))
          .hasMessageStartingWith("C cannot be given")
          .hasNoSuppressedExceptions();
    }
    assertThat(
            call(addressOf(function(descriptor, fallback, () -> MemorySegment.NULL)), descriptor))
        .isEqualTo(MemorySegment.NULL);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 4, 20}) // In one register, in two, and in memory.
  void aStructGoesByValueAndOneThatIsTooSmallIsAFailure(int ints) throws Exception {
    var descriptor =
        FunctionDescriptor.of(
            MemoryLayout.structLayout(MemoryLayout.sequenceLayout(ints, JAVA_INT)));
    Arena arena = Arena.ofAuto();
    MemorySegment fallback = arena.allocate(JAVA_INT, ints).fill((byte) -1);
    MemorySegment larger = arena.allocate(JAVA_INT, ints + 1).fill((byte) 1);
    Strong<Pointer> good = function(descriptor, fallback, () -> larger);
    Strong<Pointer> bad = function(descriptor, fallback, () -> larger.asSlice(0, 4L * ints - 1));
    MemorySegment address = addressOf(good);

    assertThat(((MemorySegment) call(address, descriptor, arena)).toArray(JAVA_BYTE))
        .hasSize(4 * ints)
        .containsOnly(1);
    good.close();
    for (MemorySegment failing : List.of(address, addressOf(bad))) {
      assertThat(((MemorySegment) call(failing, descriptor, arena)).toArray(JAVA_INT))
          .containsOnly(-1);
    }
  }

  @Test
  void aMisalignedArgumentFailsInTheTargetAndNotInTheJdk() throws Exception {
    var descriptor = FunctionDescriptor.of(JAVA_INT, ADDRESS.withTargetLayout(JAVA_INT));
    MethodHandle read =
        MethodHandles.insertArguments(
            JAVA_INT.varHandle().toMethodHandle(VarHandle.AccessMode.GET), 1, 0L);
    MemorySegment address = addressOf(scope.own(Pointer.toFunction(read, descriptor, -1)));
    MemorySegment ints = Arena.ofAuto().allocateFrom(JAVA_INT, 7, 8);

    assertThat(call(address, descriptor, ints)).isEqualTo(7);
    assertThat(call(address, descriptor, ints.asSlice(1))).isEqualTo(-1);
  }

  @Test
  void aTargetThatOverflowsTheStackIsAFailure() throws Exception {
    var recursion = new AtomicReference<Callable<Integer>>();
    recursion.set(() -> 1 + recursion.get().call());
    Strong<Pointer> function = function(GIVES_INT, -1, recursion.get());

    assertThatExceptionOfType(StackOverflowError.class)
        .isThrownBy(() -> Pointer.use(function, it -> call(it, GIVES_INT)));
  }

  @Test
  @Tag("large")
  void aFailureOnAFullHeapIsStillThrownAndCMayCallAgain() throws Exception {
    List<String> options =
        List.of(
            "--enable-native-access=ALL-UNNAMED", "-Xmx24m", "-XX:+UseSerialGC", "-XX:-UseTLAB");

    assertThat(ChildProcess.java(options, FullHeap.class))
        .contains("C got [-1, -1], and the loan threw");
  }

  static final class FullHeap {
    private static final FunctionDescriptor DESCRIPTOR = FunctionDescriptor.of(JAVA_INT, ADDRESS);
    private static final MethodHandle CALL = Linker.nativeLinker().downcallHandle(DESCRIPTOR);
    private static final int[] RESULTS = new int[2];
    private static Object[] ballast;
    private static boolean fills;

    public static void main(String[] args) throws Throwable {
      try (Strong<Pointer> function =
          Pointer.toFunction(handle(FullHeap::fill, DESCRIPTOR), DESCRIPTOR, -1)) {
        for (int i = 0; i < 300; i++) { // The JDK needs heap to link each step.
          Pointer.run(function, FullHeap::callTwice);
        }
        fills = true;
        Pointer.run(function, FullHeap::callTwice);
      } catch (OutOfMemoryError expected) {
        System.out.println("C got " + Arrays.toString(RESULTS) + ", and the loan threw");
      }
    }

    private static void callTwice(MemorySegment function) throws Throwable {
      RESULTS[0] = (int) CALL.invokeExact(function, MemorySegment.NULL);
      RESULTS[1] = (int) CALL.invokeExact(function, MemorySegment.NULL);
      ballast = null;
    }

    private static int fill() {
      while (fills) {
        ballast = new Object[] {ballast};
      }
      return 0;
    }
  }

  @Test
  void aMismatchIsNamed() throws Exception {
    MethodHandle givesInt = MethodHandles.constant(int.class, 1);
    MethodHandle givesNothing = MethodHandles.zero(void.class);
    var givesAddress = FunctionDescriptor.of(ADDRESS);
    Map<String, Callable<?>> mistakes =
        Map.of(
            "the descriptor needs ()int", () -> Pointer.toFunction(givesNothing, GIVES_INT, 0),
            "Pass onFailure", () -> Pointer.toFunction(givesInt, GIVES_INT),
            "takes no onFailure",
                () -> Pointer.toFunction(givesNothing, FunctionDescriptor.ofVoid(), 0),
            "java.lang.Long, but the function returns int",
                () -> Pointer.toFunction(givesInt, GIVES_INT, 0L),
            "java.lang.Integer, but", () -> function(givesAddress, 0, () -> null),
            "heap segment",
                () -> function(givesAddress, MemorySegment.ofArray(new int[1]), () -> null));

    mistakes.forEach((words, mistake) ->
        assertThatIllegalArgumentException()
            .isThrownBy(mistake::call)
            .withMessageContaining(words));

    var givesLong = FunctionDescriptor.of(JAVA_LONG);
    assertThat(call(addressOf(function(givesLong, -1, () -> null)), givesLong)).isEqualTo(-1L);
  }
}
