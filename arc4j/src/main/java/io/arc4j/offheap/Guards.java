package io.arc4j.offheap;

import static java.lang.invoke.MethodHandles.catchException;
import static java.lang.invoke.MethodHandles.dropArguments;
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
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Builds the method handles that stand between C and Java, for one type of function. The JDK ends
 * the JVM if such a handle throws, or returns what C cannot be given.
 *
 * <p>A stub lasts for ever. So whatever it keeps after its function has closed is built from the
 * JDK's own handles, or it would keep the library's class loader, or a user's, from being
 * collected.
 */
final class Guards {
  private static final MethodHandle CHECK =
      find(
          MethodHandles.lookup(),
          Guards.class,
          "check",
          methodType(MemorySegment.class, MemorySegment.class));

  final MethodType type;
  private final @Nullable MemoryLayout result;

  // From a function and a failure, to what the one makes of the other.
  private final MethodHandle recover;

  // From a weak reference to an action, a result and C's arguments, to that result.
  private final MethodHandle runAndReturn;

  Guards(FunctionDescriptor descriptor) {
    this.type = descriptor.toMethodType();
    this.result = descriptor.returnLayout().orElse(null);
    this.recover =
        findPublic(Function.class, "apply", methodType(Object.class, Object.class))
            .asType(methodType(type.returnType(), Function.class, Throwable.class));

    MethodHandle action =
        findPublic(Reference.class, "get", methodType(Object.class))
            .asType(methodType(Runnable.class, Reference.class));
    MethodHandle run =
        MethodHandles.filterArguments(
            findPublic(Runnable.class, "run", methodType(void.class)), 0, action);
    MethodHandle ignore = MethodHandles.empty(methodType(void.class, Throwable.class));
    MethodHandle give =
        MethodHandles.identity(Object.class).asType(methodType(type.returnType(), Object.class));
    this.runAndReturn =
        MethodHandles.collectArguments(
            dropArguments(give, 1, type.parameterList()),
            0,
            catchException(run, Throwable.class, ignore));
  }

  /**
   * Returns a handle that calls a target. If that fails, it gives what a function makes of the
   * failure.
   */
  MethodHandle whileOpen(MethodHandle target, Function<Throwable, @Nullable Object> onFailure) {
    MethodHandle checked =
        type.returnType() == MemorySegment.class
            ? MethodHandles.filterReturnValue(target, CHECK.bindTo(this))
            : target;
    return catchException(checked, Throwable.class, recover.bindTo(onFailure));
  }

  /**
   * Returns a handle that gives a result. First it runs an action, unless that has been collected.
   */
  MethodHandle afterClose(Runnable action, @Nullable Object result) {
    return MethodHandles.insertArguments(runAndReturn, 0, new WeakReference<>(action), result);
  }

  /**
   * Returns a handle that gives zeroes if another throws, as its own guard may for lack of stack.
   */
  MethodHandle orZero(MethodHandle handle) {
    MethodHandle zero =
        result == null || type.returnType().isPrimitive()
            ? MethodHandles.zero(type.returnType())
            : MethodHandles.constant(
                MemorySegment.class,
                result instanceof AddressLayout ? MemorySegment.NULL : newStruct(result));
    return catchException(handle, Throwable.class, dropArguments(zero, 0, Throwable.class));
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
