package io.arc4j.examples;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.NativeRef;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import org.jspecify.annotations.Nullable;

/** A small binding to the system's SQLite, in which no order of closes can upset the C library. */
@SuppressWarnings("restricted")
final class Sqlite {
  private static final int OK = 0;
  private static final int ROW = 100;
  private static final int DONE = 101;

  private final SymbolLookup library;

  Sqlite(SymbolLookup library) {
    this.library = library;
  }

  record Connection(MemorySegment pointer) {}

  record Statement(MemorySegment pointer) {}

  Strong<Connection> open(String file) {
    try (Arena scratch = Arena.ofConfined()) {
      MemorySegment out = scratch.allocate(ADDRESS);
      int status = (int) call("sqlite3_open", JAVA_INT, scratch.allocateFrom(file), out);
      // Even an open that fails leaves a connection to close.
      try (Strong<Connection> connection =
          Strong.of(new Connection(out.get(ADDRESS, 0)), this::close)) {
        check(status);
        return connection.move();
      }
    }
  }

  /** sqlite3_close refuses a connection that has statements, so each statement is its child. */
  Strong<Statement> prepare(Strong<Connection> connection, String sql) {
    return connection.child(db -> compile(db, sql), this::discard);
  }

  /** Binds the block's own bytes. SQLite becomes an owner, and releases when it has done. */
  void bind(Statement statement, int index, Strong<Block> blob) {
    long bytes = blob.get().byteSize();
    MemorySegment data = NativeRef.exportData(blob);
    MemorySegment release = NativeRef.releaseFunction(); // SQLite calls it if the bind fails, too.
    check(
        (int)
            call("sqlite3_bind_blob64", JAVA_INT, statement.pointer, index, data, bytes, release));
  }

  /** Returns the first column of the next row, or null at the end. */
  @Nullable String next(Statement statement) {
    int status = (int) call("sqlite3_step", JAVA_INT, statement.pointer);
    if (status != ROW) {
      check(status == DONE ? OK : status);
      return null;
    }
    return text("sqlite3_column_text", statement.pointer, 0);
  }

  private Statement compile(Connection db, String sql) {
    try (Arena scratch = Arena.ofConfined()) {
      MemorySegment out = scratch.allocate(ADDRESS);
      MemorySegment source = scratch.allocateFrom(sql);
      check(
          (int)
              call(
                  "sqlite3_prepare_v2", JAVA_INT, db.pointer, source, -1, out, MemorySegment.NULL));
      return new Statement(out.get(ADDRESS, 0));
    }
  }

  private void discard(Statement statement) {
    call("sqlite3_finalize", JAVA_INT, statement.pointer); // Its status repeats the last step's.
  }

  private void close(Connection db) {
    check((int) call("sqlite3_close", JAVA_INT, db.pointer));
  }

  private void check(int status) {
    if (status != OK) {
      throw new IllegalStateException("SQLite: " + text("sqlite3_errstr", status));
    }
  }

  private String text(String function, Object... arguments) {
    var string = (MemorySegment) call(function, ADDRESS, arguments);
    return string.address() == 0 ? "NULL" : string.reinterpret(Long.MAX_VALUE).getString(0);
  }

  /** Short rather than fast: a real binding would link each function once. */
  private Object call(String function, MemoryLayout result, Object... arguments) {
    var descriptor = FunctionDescriptor.of(result);
    for (Object argument : arguments) {
      descriptor =
          descriptor.appendArgumentLayouts(
              switch (argument) {
                case Integer _ -> JAVA_INT;
                case Long _ -> JAVA_LONG;
                default -> ADDRESS;
              });
    }
    try {
      return Linker.nativeLinker()
          .downcallHandle(library.find(function).orElseThrow(), descriptor)
          .invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot call " + function, e);
    }
  }
}
