package io.arc4j.examples.gobject;

import static io.arc4j.examples.gobject.GLib.INITIALLY_UNOWNED_GET_TYPE;
import static io.arc4j.examples.gobject.GLib.OBJECT_IS_FLOATING;
import static io.arc4j.examples.gobject.GLib.OBJECT_NEW_WITH_PROPERTIES;
import static io.arc4j.examples.gobject.GLib.OBJECT_SET_DATA_FULL;
import static io.arc4j.examples.gobject.GLib.SCRATCH;
import static java.lang.foreign.MemorySegment.NULL;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;

/** One owner of an object. GLib finalizes that once these and its own references have all gone. */
public class GObject implements AutoCloseable {
  private static final AtomicLong KEYS = new AtomicLong();

  final Strong<Pointer> pointer;

  GObject(@Consumed Strong<Pointer> pointer) {
    this.pointer = pointer;
  }

  /** Makes an object of the type that widgets extend, whose first reference is a floating one. */
  public static GObject initiallyUnowned() {
    long type = INITIALLY_UNOWNED_GET_TYPE.callForLong();
    return new GObject(
        References.share(
            "GInitiallyUnowned", OBJECT_NEW_WITH_PROPERTIES.callForAddress(type, 0, NULL, NULL)));
  }

  public final boolean isFloating() {
    return Pointer.use(pointer, OBJECT_IS_FLOATING::callForInt) != 0;
  }

  public final boolean isSameAs(GObject other) {
    return pointer.sharesCountsWith(other.pointer);
  }

  /** Runs an action when GLib finalizes the object, on that thread. */
  public final void onFinalize(Runnable action) {
    try (Arena scratch = SCRATCH.openArena();
        Strong<Runnable> data = Strong.of(action, Runnable::run)) {
      MemorySegment key = scratch.allocateFrom("java-" + KEYS.incrementAndGet());
      Pointer.run(
          pointer,
          object ->
              OBJECT_SET_DATA_FULL.call(
                  object, key, NativeRef.export(data), NativeRef.releaseFunction()));
    }
  }

  @Override
  public final void close() {
    pointer.close();
  }
}
