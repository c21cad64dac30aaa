package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.invoke.MethodHandles.catchException;
import static java.lang.invoke.MethodHandles.dropArguments;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.insertArguments;
import static java.lang.invoke.MethodType.methodType;
import static java.util.Objects.requireNonNull;

import io.arc4j.internal.Suppression;
import java.lang.foreign.AddressLayout;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Builds the method handles that stand between C and Java, for one type of function. The JDK ends
 * the JVM if such a handle throws, or returns what C cannot be given.
 *
 * <p>A stub lasts for ever. So whatever it keeps after its function has closed is built from the
 * JDK's own handles, or it would keep the library's class loader, or a user's, from being
 * collected.
 */
@SuppressWarnings("restricted")
final class Guards {
  private static final MethodHandle CHECK =
      find(
          MethodHandles.lookup(),
          Guards.class,
          "check",
          methodType(MemorySegment.class, MemorySegment.class));
  private static final MethodHandle TO_SEGMENT =
      find(
          MethodHandles.lookup(),
          Guards.class,
          "toSegment",
          methodType(MemorySegment.class, long.class, long.class));
  private static final MethodHandle IGNORE =
      MethodHandles.empty(methodType(void.class, Throwable.class));

  /** The type of a user's target. */
  final MethodType type;

  /**
   * What the stub is linked as. It takes each pointer as a number, as every 64-bit ABI allows. The
   * JDK would make its segment outside any guard, and that fails on a full heap or a misaligned
   * pointer.
   */
  final FunctionDescriptor linkedAs;

  private final @Nullable MemoryLayout result;

  // For each argument, what makes its segment, or null if it is no pointer.
  private final @Nullable MethodHandle[] toSegments;

  // These two run something of ours, ignore its failure, and return a result. They take
  // (Consumer, Object result, Throwable), and (Reference<Runnable>, Object result, C's arguments).
  private final MethodHandle reportAndReturn;
  private final MethodHandle runAndReturn;

  Guards(FunctionDescriptor descriptor) {
    this.type = descriptor.toMethodType();
    this.result = descriptor.returnLayout().orElse(null);
    MemoryLayout[] arguments = descriptor.argumentLayouts().toArray(MemoryLayout[]::new);
    this.toSegments = new MethodHandle[arguments.length];
    for (int i = 0; i < arguments.length; i++) {
      if (arguments[i] instanceof AddressLayout pointer) {
        toSegments[i] =
            insertArguments(
                TO_SEGMENT, 0, this, pointer.targetLayout().map(MemoryLayout::byteSize).orElse(0L));
        arguments[i] = JAVA_LONG;
      }
    }
    this.linkedAs =
        result == null
            ? FunctionDescriptor.ofVoid(arguments)
            : FunctionDescriptor.of(result, arguments);

    MethodHandle give =
        MethodHandles.identity(Object.class).asType(methodType(type.returnType(), Object.class));
    MethodHandle report =
        findPublic(Consumer.class, "accept", methodType(void.class, Object.class))
            .asType(methodType(void.class, Consumer.class, Throwable.class));
    this.reportAndReturn =
        MethodHandles.foldArguments(
            dropArguments(dropArguments(give, 0, Consumer.class), 2, Throwable.class),
            dropArguments(catchException(report, Throwable.class, IGNORE), 1, Object.class));

    MethodHandle action =
        findPublic(Reference.class, "get", methodType(Object.class))
            .asType(methodType(Runnable.class, Reference.class));
    MethodHandle run =
        filterArguments(findPublic(Runnable.class, "run", methodType(void.class)), 0, action);
    this.runAndReturn =
        MethodHandles.collectArguments(
            dropArguments(give, 1, linkedAs.toMethodType().parameterList()),
            0,
            catchException(run, Throwable.class, IGNORE));
  }

  /**
   * Returns a handle that calls a target. If that fails, it reports the failure and gives a result.
   */
  MethodHandle whileOpen(
      MethodHandle target, Consumer<Throwable> report, @Nullable Object onFailure) {
    MethodHandle call = filterArguments(target, 0, toSegments);
    if (type.returnType() == MemorySegment.class) {
      call = MethodHandles.filterReturnValue(call, CHECK.bindTo(this));
    }
    return catchException(
        call, Throwable.class, insertArguments(reportAndReturn, 0, report, onFailure));
  }

  /**
   * Returns a handle that gives a result. First it runs an action, unless that has been collected.
   */
  MethodHandle afterClose(Runnable action, @Nullable Object result) {
    return insertArguments(runAndReturn, 0, new WeakReference<>(action), result);
  }

  /** Returns the same result, in a form that will stay valid. */
  Object checkOnFailure(Object onFailure) {
    try {
      Object converted =
          MethodHandles.identity(type.returnType()).invoke(onFailure); // 0 may become 0L.
      return converted instanceof MemorySegment segment ? check(segment) : converted;
    } catch (ClassCastException mismatch) {
      throw new IllegalArgumentException(
          "onFailure is a %s, but the function returns %s."
              .formatted(onFailure.getClass().getName(), type.returnType().getName()),
          mismatch);
    } catch (Throwable unchecked) {
      throw Suppression.rethrow(unchecked);
    }
  }

  /** Returns a copy, which no arena's close can kill on its way to C. */
  private MemorySegment check(@Nullable MemorySegment given) {
    if (given == null) {
      throw new NullPointerException("C cannot be given null. Return MemorySegment.NULL.");
    } else if (!given.scope().isAlive()) {
      throw new IllegalArgumentException("C cannot be given a segment whose arena is closed.");
    } else if (result instanceof AddressLayout) {
      if (!given.isNative()) {
        throw new IllegalArgumentException("C cannot be given the address of a heap segment.");
      }
      return MemorySegment.ofAddress(given.address());
    }
    MemorySegment copy = newStruct(requireNonNull(result));
    if (given.byteSize() < copy.byteSize()) {
      throw new IllegalArgumentException(
          "C cannot be given a segment that is too small for its struct (byteSize=%s, needed=%s)."
              .formatted(given.byteSize(), copy.byteSize()));
    }
    return copy.copyFrom(given.asSlice(0, copy.byteSize()));
  }

  @SuppressWarnings("UnusedMethod") // Called through TO_SEGMENT.
  private MemorySegment toSegment(long bytes, long address) {
    MemorySegment pointer = MemorySegment.ofAddress(address);
    return bytes == 0 ? pointer : pointer.reinterpret(bytes);
  }

  private static MemorySegment newStruct(MemoryLayout layout) {
    var words = new long[Math.toIntExact(Math.ceilDiv(layout.byteSize(), Long.BYTES))];
    return MemorySegment.ofArray(words).asSlice(0, layout.byteSize());
  }

  static MethodHandle findPublic(Class<?> type, String name, MethodType signature) {
    return find(MethodHandles.publicLookup(), type, name, signature);
  }

  private static MethodHandle find(
      MethodHandles.Lookup lookup, Class<?> type, String name, MethodType signature) {
    try {
      return lookup.findVirtual(type, name, signature);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
  }
}
