package io.arc4j.examples.sqlite;

import static io.arc4j.examples.sqlite.Sqlite3.BIND_BLOB64;
import static io.arc4j.examples.sqlite.Sqlite3.COLUMN_TEXT;
import static io.arc4j.examples.sqlite.Sqlite3.DONE;
import static io.arc4j.examples.sqlite.Sqlite3.OK;
import static io.arc4j.examples.sqlite.Sqlite3.ROW;
import static io.arc4j.examples.sqlite.Sqlite3.STEP;
import static io.arc4j.examples.sqlite.Sqlite3.check;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A compiled query. Any thread or callback may close it at any time. */
public final class Statement implements AutoCloseable {
  private final Strong<Pointer> statement;

  // Counts keep the statement alive, but SQLite also forbids two calls of one statement at once.
  private final AtomicBoolean isRunning = new AtomicBoolean();

  Statement(@Consumed Strong<Pointer> statement) {
    this.statement = statement;
  }

  /** Binds the blob's own bytes, with no copy. The caller may close the blob at once. */
  public void bind(int index, Blob blob) {
    check(alone(address -> bind(address, index, blob.bytes)));
  }

  /** Returns the first column of the next row, or null at the end. */
  public @Nullable String next() {
    return this.<@Nullable String>alone(address -> {
      int status = STEP.callForInt(address);
      check(status == ROW || status == DONE ? OK : status);
      return status == ROW ? String.valueOf(COLUMN_TEXT.callForString(address, 0)) : null;
    });
  }

  @Override
  public void close() {
    statement.close();
  }

  private static int bind(MemorySegment address, int index, Strong<Block> blob) {
    long size = blob.get().byteSize();
    MemorySegment data = NativeRef.exportData(blob);
    // SQLite calls the function once it has done with the bytes, even if the bind fails.
    return BIND_BLOB64.callForInt(address, index, data, size, NativeRef.releaseFunction());
  }

  private <R extends @Nullable Object> R alone(Use<MemorySegment, R, RuntimeException> call) {
    if (isRunning.getAndSet(true)) {
      throw new IllegalStateException("The statement is already running.");
    }
    try {
      return Pointer.use(statement, call);
    } finally {
      isRunning.set(false);
    }
  }
}
