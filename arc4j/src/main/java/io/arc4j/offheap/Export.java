package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Strong;
import io.arc4j.offheap.pool.Extent;
import org.jspecify.annotations.Nullable;

/**
 * What C's counts keep alive: a handle to the exported object, and the header of an opaque pointer.
 */
final class Export implements AutoCloseable {
  private @Nullable Strong<?> target;
  private long allocated;
  private long pointer;

  private Export() {}

  /** Exports any object, as a pointer to no data that has a header before it. */
  static Strong<Export> opaque(Strong<?> target) {
    try (Strong<Export> handle = at(0, target)) {
      Export export = handle.get();
      export.allocated = Libc.allocate(Extent.HEADER_BYTES, 0, Allocator.DEFAULT_ALIGNMENT);
      export.pointer =
          Extent.alignUp(export.allocated + Extent.HEADER_BYTES, Allocator.DEFAULT_ALIGNMENT);
      return handle.move();
    }
  }

  /** Exports an object whose own memory has room for a header before the pointer. */
  static Strong<Export> at(long pointer, Strong<?> target) {
    try (Strong<Export> handle = Strong.of(new Export())) {
      handle.get().target = target.retain();
      handle.get().pointer = pointer;
      return handle.move();
    }
  }

  long pointer() {
    return pointer;
  }

  Strong<?> load() {
    return requireNonNull(target).retain();
  }

  @Override
  public void close() {
    try {
      if (target != null) {
        target.close();
      }
    } finally {
      if (allocated != 0) {
        Libc.free(allocated);
      }
    }
  }
}
