package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Action;
import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.internal.CleanUp;
import io.arc4j.internal.count.Foreign;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.count.Step;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Owners;
import io.arc4j.internal.owner.Results;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/**
 * An object that a C library made, or a function for C to call. Share it through its handles. It
 * shows its address only to {@link #use}, {@link #run} and {@link #consume}, which hold a count
 * meanwhile. So no close, on any thread or in any callback, can destroy it under a native call.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "pointer"}
 */
public final class Pointer {
  private static final String FUNCTION = "C function";

  // The segment as it was given. It has the size, and keeps an automatic arena's memory alive.
  private final MemorySegment original;

  // Null once C has taken the object over.
  private @Nullable Deinit<? super MemorySegment> destroy;

  // What the genuine handles point at. Anyone can wrap what get() lends in a handle with counts of
  // its own, so it is these counts that a loan takes.
  private final Foreign<Pointer> counts;

  private Pointer(
      String type, MemorySegment original, Deinit<? super MemorySegment> destroy, int parents) {
    this.original = original;
    this.destroy = destroy;
    this.counts = new Foreign<>(type, this, Pointer::destroy, parents);
  }

  /**
   * Takes over a C object. If this throws, it has run {@code destroy}, unless there was no object.
   *
   * <p>The first parent that has a {@linkplain Strong#deinitOn deinitOn} executor passes it on.
   *
   * @param type what messages and leak reports call the object, such as {@code "sqlite3_stmt"}
   * @param address the object. The segments that are lent later have this one's size.
   * @param destroy runs once, at the last close, on {@code address}
   * @param parents objects that must outlive this one. Each handle stays the caller's. They are
   *     retained now, and released after {@code destroy}, last first.
   * @return the object's first owner
   * @throws IllegalArgumentException if the address is NULL, on the heap or in a closed arena
   * @throws IllegalStateException if a parent's handle is closed
   */
  public static Strong<Pointer> own(
      String type,
      MemorySegment address,
      Deinit<? super MemorySegment> destroy,
      Strong<?>... parents) {
    checkAddress(type, address);
    requireNonNull(destroy, "destroy");
    Pointer pointer;
    try {
      NativeStartup.ensure();
      pointer =
          new Pointer(
              requireNonNull(type, "type"),
              address,
              destroy,
              requireNonNull(parents, "parents").length);
    } catch (RuntimeException | Error failure) {
      CleanUp.runAfter(failure, destroy, address);
      throw failure;
    }
    try {
      for (Strong<?> parent : parents) {
        pointer.addParent(requireNonNull(parent, "parent"));
      }
      pointer.counts.inheritExecutor();
      return Owners.get().newHandle(pointer.counts);
    } catch (RuntimeException | Error failure) {
      Teardown.releaseAfter(failure, pointer.counts);
      throw failure;
    }
  }

  /**
   * Lends the object's address to a function, and keeps the object alive until that returns.
   *
   * <p>If a {@linkplain #toFunction function} that C calls meanwhile fails on this thread, the
   * innermost such loan throws that failure once its body has ended. It wraps a checked one in
   * {@link java.lang.reflect.UndeclaredThrowableException}, and closes an owner that the body
   * returned.
   *
   * @param pointer an owner of the object, which stays the caller's
   * @param body borrows a segment that is confined to this thread, and is dead afterwards
   * @param <R> what it returns
   * @param <X> what it throws
   * @return what {@code body} returns
   * @throws X if {@code body} does
   * @throws IllegalStateException if the handle is closed
   */
  public static <R extends @Nullable Object, X extends Throwable> R use(
      Strong<Pointer> pointer, Use<? super MemorySegment, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    Use<Pointer, R, X> loan = held -> Loan.lend(held, body); // First, as it needs heap.
    return Results.applyAndRelease(addCount(pointer).counts, loan);
  }

  /**
   * Lends the object's address to a function that has no result. In all else it is like {@link
   * #use}.
   *
   * @param pointer an owner of the object, which stays the caller's
   * @param body borrows a segment that is confined to this thread, and is dead afterwards
   * @param <X> what it throws
   * @throws X if {@code body} does
   * @throws IllegalStateException if the handle is closed
   */
  public static <X extends Throwable> void run(
      Strong<Pointer> pointer, Action<? super MemorySegment, X> body) throws X {
    requireNonNull(body, "body");
    var _ =
        use(
            pointer,
            address -> {
              body.run(address);
              return Boolean.TRUE;
            });
  }

  /**
   * Gives the object to a C function that takes it over, such as one that ends a transaction and
   * frees it. The body runs on this thread, in place of {@code destroy}, and then the parents are
   * released. That is so even if it throws.
   *
   * @param pointer the object's only owner
   * @param body borrows the segment, as for {@link #use}
   * @param <R> what it returns
   * @param <X> what it throws
   * @return what {@code body} returns
   * @throws X if {@code body} does
   * @throws IllegalStateException if the handle is closed, or if there is another owner, such as a
   *     child or a running loan. The handle is then closed, and the last owner runs {@code
   *     destroy}.
   */
  public static <R extends @Nullable Object, X extends Throwable> R consume(
      @Consumed Strong<Pointer> pointer, Use<? super MemorySegment, ? extends R, X> body) throws X {
    if (body == null) {
      throw CleanUp.reject(pointer, new NullPointerException("body"));
    }
    Pointer taken = takeLastCount(pointer);
    taken.destroy = null;
    Step rest = Plan.keepHere(taken.counts);
    R result;
    try {
      result = Loan.lend(taken, body);
    } catch (Throwable failure) {
      Teardown.runAfter(failure, rest);
      throw failure;
    }
    Results.tearDownBeforeReturning(result, rest);
    return result;
  }

  /**
   * Makes a pointer to a void function, through which C calls Java. It is like {@link
   * #toFunction(MethodHandle, FunctionDescriptor, Object)}, with no result to give.
   *
   * @param target what C calls
   * @param descriptor the function's C type, which has no result
   * @return the function's first owner
   * @throws IllegalArgumentException if the descriptor has a result, or the target does not match
   *     it
   */
  public static Strong<Pointer> toFunction(MethodHandle target, FunctionDescriptor descriptor) {
    return toFunction(new Callback(target, descriptor, /* onFailure= */ null));
  }

  /**
   * Makes a pointer to a function, through which C calls Java. Unlike a stub from {@link
   * java.lang.foreign.Linker#upcallStub}, it cannot end the JVM by throwing, and it may be closed
   * at any time, even during its own call.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "function"}
   *
   * <p>The target fails if it throws, or returns what C cannot be given, such as null. C then gets
   * {@code onFailure}. A function's first failure is logged at once, and the innermost {@link
   * #use}, {@link #run} or {@link #consume} on that thread throws each.
   *
   * <p>Keep the function open for as long as C may call it: make it a parent of the object that
   * calls it. A later call is logged once, and gets {@code onFailure}. But after 1,000 newer closes
   * it may reach another function of the same type, because the code is reused.
   *
   * <p>No guard can run if C calls with the stack already full, as in an endless recursion through
   * C. The JDK then ends the JVM.
   *
   * @param target what C calls
   * @param descriptor the function's C type
   * @param onFailure a result of that type: a boxed primitive, or a segment
   * @return the function's first owner
   * @throws IllegalArgumentException if the descriptor has no result, or the target or {@code
   *     onFailure} does not match it
   */
  public static Strong<Pointer> toFunction(
      MethodHandle target, FunctionDescriptor descriptor, Object onFailure) {
    return toFunction(new Callback(target, descriptor, requireNonNull(onFailure, "onFailure")));
  }

  /** Returns the object's type, and not its address. */
  @Override
  public String toString() {
    return "Pointer[type=" + counts.type().getTypeName() + "]";
  }

  /** Returns a segment that dies with the arena. The caller holds a count until then. */
  MemorySegment lend(Arena arena) {
    checkArena();
    MemorySegment lent = Libc.lend(original.address(), original.byteSize(), arena);
    return original.isReadOnly() ? lent.asReadOnly() : lent;
  }

  private static Strong<Pointer> toFunction(Callback callback) {
    return own(FUNCTION, callback.open(), callback);
  }

  private void destroy() throws Exception {
    Deinit<? super MemorySegment> step = destroy;
    destroy = null;
    if (step != null) {
      checkArena();
      step.run(original); // Not a loan, which would need heap.
    }
  }

  private void checkArena() {
    if (!original.scope().isAlive()) {
      throw new IllegalStateException(
          this + " is in an arena that has been closed. Leave that to `destroy`.");
    }
  }

  private void addParent(Strong<?> parent) {
    do {
      var _ = parent.get(); // It throws if the handle is closed, as it must be if the try fails.
    } while (!counts.tryAddParent(Owners.get().objectOf(parent)));
  }

  private static Pointer addCount(Strong<Pointer> handle) {
    Pointer pointer = requireNonNull(handle, "pointer").get();
    if (!pointer.counts.tryIncrement()) {
      throw new IllegalStateException(
          pointer
              + " was used after its last owner closed. Give each owner its own handle with"
              + " retain(), and do not wrap what get() lends.");
    }
    return pointer;
  }

  /**
   * Closes a handle. Returns its pointer if the strong count is now zero, with no teardown begun.
   */
  private static Pointer takeLastCount(@Consumed Strong<Pointer> handle) {
    Pointer pointer = addCount(handle);
    try {
      handle.close();
    } catch (RuntimeException | Error ofAWrapper) {
      Teardown.releaseAfter(ofAWrapper, pointer.counts);
      throw ofAWrapper;
    }
    if (!pointer.counts.decrement()) {
      throw new IllegalStateException(
          pointer
              + " cannot be consumed while it has another owner, such as a child or a running"
              + " use(). This handle has been closed. Close the others first.");
    }
    return pointer;
  }

  private static void checkAddress(@Nullable String type, MemorySegment address) {
    if (!requireNonNull(address, "address").isNative()) {
      throw new IllegalArgumentException("Cannot own a heap segment as a " + type + ".");
    } else if (address.address() == 0) {
      throw new IllegalArgumentException(
          "Cannot own NULL as a " + type + ". Did the call that made it fail?");
    } else if (!address.scope().isAlive()) {
      throw new IllegalArgumentException("Cannot own a " + type + " whose arena is closed.");
    }
  }
}
