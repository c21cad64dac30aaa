package io.arc4j.examples;

import static java.util.Objects.requireNonNull;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jspecify.annotations.Nullable;

/** A C function, linked by hand. This is short rather than fast: it boxes its arguments. */
@SuppressWarnings("restricted")
public final class CFunction {
  private final MethodHandle handle;

  public CFunction(SymbolLookup library, String name, FunctionDescriptor descriptor) {
    this.handle =
        Linker.nativeLinker().downcallHandle(library.find(name).orElseThrow(), descriptor);
  }

  public void call(Object... arguments) {
    var _ = invoke(arguments);
  }

  public int callForInt(Object... arguments) {
    return (int) requireNonNull(invoke(arguments));
  }

  public long callForLong(Object... arguments) {
    return (long) requireNonNull(invoke(arguments));
  }

  public MemorySegment callForAddress(Object... arguments) {
    return (MemorySegment) requireNonNull(invoke(arguments));
  }

  /** Copies the string that the function returns, or returns null for NULL. */
  public @Nullable String callForString(Object... arguments) {
    MemorySegment string = callForAddress(arguments);
    return string.address() == 0 ? null : string.reinterpret(Long.MAX_VALUE).getString(0);
  }

  /** Java code for C to call. It gets C's arguments, boxed. */
  public interface Body {
    @Nullable Object run(Object... arguments);
  }

  /** Returns a method handle of a descriptor's type that runs a body. */
  public static MethodHandle target(FunctionDescriptor descriptor, Body body) {
    try {
      return MethodHandles.lookup()
          .findVirtual(Body.class, "run", MethodType.methodType(Object.class, Object[].class))
          .bindTo(body)
          .asCollector(Object[].class, descriptor.argumentLayouts().size())
          .asType(descriptor.toMethodType());
    } catch (ReflectiveOperationException impossible) {
      throw new LinkageError(impossible.getMessage(), impossible);
    }
  }

  private @Nullable Object invoke(Object... arguments) {
    try {
      return handle.invokeWithArguments(arguments);
    } catch (RuntimeException | Error unchecked) {
      throw unchecked;
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }
}
