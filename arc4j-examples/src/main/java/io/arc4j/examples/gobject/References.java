package io.arc4j.examples.gobject;

import static io.arc4j.examples.gobject.GLib.OBJECT_REF_SINK;
import static io.arc4j.examples.gobject.GLib.OBJECT_UNREF;

import io.arc4j.SharedMap;
import io.arc4j.Strong;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.MemorySegment;

/**
 * Turns each of GObject's kinds of reference into an owner. One object has one pointer at a time.
 */
final class References {
  // A new pointer need not wait for the old one's destroy, since each has a reference of its own.
  private static final SharedMap<Long, Pointer> BY_ADDRESS = SharedMap.overlapping();

  private References() {}

  /** For a reference that is borrowed ("transfer none") or floating. The one call serves both. */
  static Strong<Pointer> share(String type, MemorySegment address, Strong<?>... parents) {
    return BY_ADDRESS.acquire(
        address.address(),
        _ ->
            Pointer.own(
                type, OBJECT_REF_SINK.callForAddress(address), OBJECT_UNREF::call, parents));
  }

  /**
   * For a reference that is the caller's ("transfer full"). The object may have a pointer already.
   */
  static Strong<Pointer> take(String type, MemorySegment address, Strong<?>... parents) {
    try (Strong<Pointer> _ = Pointer.own(type, address, OBJECT_UNREF::call)) {
      return share(type, address, parents);
    }
  }
}
