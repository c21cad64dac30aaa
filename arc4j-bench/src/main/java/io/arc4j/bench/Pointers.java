package io.arc4j.bench;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.TearDown;

/** C objects and callbacks, beside the JDK's own safe way to do each thing. */
@SuppressWarnings({
  "restricted",
  "MustBeClosedChecker",
  "UnclosedHandleField"
}) // JMH calls close().
public class Pointers extends Seasoned {
  private static final Linker LINKER = Linker.nativeLinker();
  private static final FunctionDescriptor COMPARATOR =
      FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS);
  private static final MethodHandle STRLEN =
      link("strlen", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
  private static final MethodHandle CALL = LINKER.downcallHandle(COMPARATOR);
  private static final MethodHandle COMPARE = findCompare();

  private final Arena shared = Arena.ofShared();
  private final MemorySegment text = shared.allocateFrom("");
  private final MemorySegment address = MemorySegment.ofAddress(text.address());
  private final MemorySegment plainStub = LINKER.upcallStub(COMPARE, COMPARATOR, Arena.global());
  private final Strong<Pointer> pointer = Pointer.own("char", address, _ -> {});
  private final Strong<Pointer> function = Pointer.toFunction(COMPARE, COMPARATOR, 0);
  private final MemorySegment ourStub =
      MemorySegment.ofAddress(Pointer.use(function, MemorySegment::address));

  @TearDown
  public void close() {
    Owner.closeAll(shared, pointer, function);
  }

  @Benchmark
  public long downcallShared() throws Throwable {
    return (long) STRLEN.invokeExact(text);
  }

  @Benchmark
  public long downcallUse() throws Throwable {
    return Pointer.use(pointer, string -> (long) STRLEN.invokeExact(string));
  }

  @Benchmark
  public long ownShared() {
    try (Arena arena = Arena.ofShared()) {
      return address.reinterpret(arena, _ -> {}).address();
    }
  }

  @Benchmark
  public boolean ownPointer() {
    try (Strong<Pointer> owned = Pointer.own("char", address, _ -> {})) {
      return owned.isOpen();
    }
  }

  @Benchmark
  public long makeStub() {
    try (Arena arena = Arena.ofShared()) {
      return LINKER.upcallStub(COMPARE, COMPARATOR, arena).address();
    }
  }

  @Benchmark
  public boolean makeFunction() {
    try (Strong<Pointer> made = Pointer.toFunction(COMPARE, COMPARATOR, 0)) {
      return made.isOpen();
    }
  }

  @Benchmark
  public int callStub() throws Throwable {
    return (int) CALL.invokeExact(plainStub, address, address);
  }

  @Benchmark
  public int callFunction() throws Throwable {
    return (int) CALL.invokeExact(ourStub, address, address);
  }

  @SuppressWarnings("UnusedMethod") // Called through COMPARE.
  private static int compare(MemorySegment left, MemorySegment right) {
    return Long.compare(left.address(), right.address());
  }

  private static MethodHandle findCompare() {
    try {
      return MethodHandles.lookup()
          .findStatic(Pointers.class, "compare", COMPARATOR.toMethodType());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }

  private static MethodHandle link(String name, FunctionDescriptor descriptor) {
    return LINKER.downcallHandle(LINKER.defaultLookup().find(name).orElseThrow(), descriptor);
  }
}
