package io.arc4j.examples;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** A mapped file that is replaced while threads read it. */
final class MappedIndex implements AutoCloseable {
  private final OffHeap heap = OffHeap.unlimited();
  private final AtomicStrong<Block> current = new AtomicStrong<>();

  /** The old file is unmapped here, or by the last reader that is still in it. */
  void replace(Path file) throws IOException {
    current.store(heap.map(file, READ_ONLY));
  }

  /** A reader sees one version from start to end. */
  <R, X extends Throwable> R read(Use<MemorySegment, R, X> reader) throws X {
    try (Strong<Block> index = current.load()) {
      if (index == null) {
        throw new IllegalStateException("The index has no file, or is closed.");
      }
      try (View view = View.confined(index)) {
        return reader.apply(view.segment());
      }
    }
  }

  @Override
  public void close() {
    current.close();
  }
}
