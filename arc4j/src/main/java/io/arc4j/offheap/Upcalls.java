package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.LongConsumer;

/** The functions that C calls. They are never freed, since freeing one that is running is fatal. */
final class Upcalls {
  static final MemorySegment RETAIN = stub(pointer -> Exports.adjust(pointer, 1));
  static final MemorySegment RELEASE = stub(pointer -> Exports.adjust(pointer, -1));
  static final MemorySegment LAST_RELEASE = stub(Exports::lastReleased);

  private Upcalls() {}

  @SuppressWarnings("restricted")
  private static MemorySegment stub(LongConsumer function) {
    MethodHandle guarded;
    try {
      MethodType type = MethodType.methodType(void.class, LongConsumer.class, MemorySegment.class);
      guarded = MethodHandles.lookup().findStatic(Upcalls.class, "callGuarded", type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.getMessage(), e);
    }
    return Linker.nativeLinker()
        .upcallStub(guarded.bindTo(function), FunctionDescriptor.ofVoid(ADDRESS), Arena.global());
  }

  /** An exception that escaped into C would end the JVM. */
  @SuppressWarnings("UnusedMethod") // stub() looks it up.
  private static void callGuarded(LongConsumer function, MemorySegment pointer) {
    try {
      if (pointer.address() != 0) {
        function.accept(pointer.address());
      }
    } catch (Throwable failure) {
      try {
        System.getLogger("io.arc4j")
            .log(
                System.Logger.Level.ERROR, "A retain or release from native code failed.", failure);
      } catch (Throwable _) {
        // There is nobody left to tell.
      }
    }
  }
}
