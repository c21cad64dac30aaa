package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.invoke.MethodType.methodType;
import static java.util.Objects.requireNonNullElse;

import io.arc4j.Strong;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Log;
import java.lang.System.Logger.Level;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The functions that C calls. They are never freed, since freeing one that is running is fatal.
 *
 * <p>So a stub must not refer to the library's classes, or their loader could never be collected.
 * Each is built from the JDK's own method handles, and holds its Java function weakly. It does hold
 * the map of exports, which keeps the library loaded for just as long as C has a count.
 */
final class Upcalls {
  private static volatile @Nullable Upcalls instance;

  private final LongConsumer onRetain = guarded(pointer -> Exports.adjust(pointer, 1));
  private final LongConsumer onRelease = guarded(pointer -> Exports.adjust(pointer, -1));
  private final LongConsumer onLastRelease = guarded(Exports::lastReleased);

  final MemorySegment retain = stub(onRetain);
  final MemorySegment release = stub(onRelease);
  final MemorySegment lastRelease = stub(onLastRelease);

  private Upcalls() {}

  /** Not a constant, since an initialiser that ran out of stack could never be tried again. */
  static Upcalls get() {
    Upcalls known = instance;
    return known == null ? create() : known;
  }

  private static Upcalls create() {
    NativeStartup.ensure();
    Headroom.requireToInitialize();

    var fresh = new Upcalls();
    // An export and its release, to initialise and link all that they need.
    try (Strong<Export> export = Export.opaque(Strong.immortal(""))) {
      Exports.adjust(Exports.add(export, fresh.lastRelease).address(), -1);
    }
    synchronized (Upcalls.class) {
      Upcalls winner = requireNonNullElse(instance, fresh);
      instance = winner;
      return winner;
    }
  }

  private static LongConsumer guarded(LongConsumer function) {
    return pointer -> {
      try {
        if (pointer != 0) {
          function.accept(pointer);
        }
      } catch (Throwable failure) {
        Log.write(Level.ERROR, "A retain or release from native code failed.", failure);
      }
    };
  }

  @SuppressWarnings("restricted")
  private static MemorySegment stub(LongConsumer function) {
    MethodHandle accept =
        MethodHandles.filterArguments(
            Guards.findPublic(LongConsumer.class, "accept", methodType(void.class, long.class)),
            1,
            Guards.findPublic(MemorySegment.class, "address", methodType(long.class)));
    MethodHandle target =
        Guards.findPublic(Reference.class, "get", methodType(Object.class))
            .bindTo(new WeakReference<>(function))
            .asType(methodType(LongConsumer.class));
    MethodHandle call = MethodHandles.foldArguments(accept, target);
    // An exception that escaped into C would end the JVM. This one also ends a call that comes
    // after the library has been unloaded, when the target is null.
    MethodHandle ignore = MethodHandles.empty(methodType(void.class, Throwable.class));
    MethodHandle safe = MethodHandles.catchException(call, Throwable.class, ignore);
    return Linker.nativeLinker()
        .upcallStub(
            MethodHandles.dropArguments(safe, 0, Object.class).bindTo(Exports.entries()),
            FunctionDescriptor.ofVoid(ADDRESS),
            Arena.global());
  }
}
