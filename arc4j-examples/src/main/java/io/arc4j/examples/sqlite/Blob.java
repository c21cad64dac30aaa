package io.arc4j.examples.sqlite;

import static io.arc4j.examples.sqlite.Sqlite3.MEMORY;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.View;

/** Native bytes, which a statement can use where they are. */
public final class Blob implements AutoCloseable {
  final Strong<Block> bytes;

  public Blob(int size) {
    this.bytes = MEMORY.allocate(size);
  }

  public void fill(byte value) {
    try (View view = View.confined(bytes)) {
      view.segment().fill(value);
    }
  }

  @Override
  public void close() {
    bytes.close();
  }
}
