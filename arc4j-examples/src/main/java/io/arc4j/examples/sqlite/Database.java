package io.arc4j.examples.sqlite;

import static io.arc4j.examples.sqlite.Sqlite3.CLOSE;
import static io.arc4j.examples.sqlite.Sqlite3.COMMIT_HOOK;
import static io.arc4j.examples.sqlite.Sqlite3.CREATE_FUNCTION_V2;
import static io.arc4j.examples.sqlite.Sqlite3.FINALIZE;
import static io.arc4j.examples.sqlite.Sqlite3.HOOK;
import static io.arc4j.examples.sqlite.Sqlite3.MEMORY;
import static io.arc4j.examples.sqlite.Sqlite3.OPEN;
import static io.arc4j.examples.sqlite.Sqlite3.PREPARE_V2;
import static io.arc4j.examples.sqlite.Sqlite3.RESULT_ERROR_CODE;
import static io.arc4j.examples.sqlite.Sqlite3.RESULT_INT64;
import static io.arc4j.examples.sqlite.Sqlite3.SQL_FUNCTION;
import static io.arc4j.examples.sqlite.Sqlite3.UTF8;
import static io.arc4j.examples.sqlite.Sqlite3.VALUE_INT64;
import static io.arc4j.examples.sqlite.Sqlite3.check;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.ADDRESS;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.examples.CFunction;
import io.arc4j.offheap.NativeRef;
import io.arc4j.offheap.Pointer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A connection. It stays open until it, its statements and its backups are closed, in any order.
 */
public final class Database implements AutoCloseable {
  private static final int ERROR = 1;

  private final Strong<Pointer> connection;
  private final AtomicReference<Runnable> commitHook;

  private Database(@Consumed Strong<Pointer> connection, AtomicReference<Runnable> commitHook) {
    this.connection = connection;
    this.commitHook = commitHook;
  }

  public static Database open(String file) {
    var commitHook = new AtomicReference<Runnable>(() -> {});
    try (Strong<Pointer> hook = hookFor(commitHook);
        Strong<Pointer> connection = connect(file, hook)) {
      Pointer.run(
          connection, db -> Pointer.run(hook, function -> COMMIT_HOOK.call(db, function, NULL)));
      return new Database(connection.move(), commitHook);
    }
  }

  public Statement prepare(String sql) {
    return new Statement(Pointer.use(connection, db -> compile(db, sql)));
  }

  public void execute(String sql) {
    try (Statement statement = prepare(sql)) {
      String row;
      do {
        row = statement.next();
      } while (row != null); // The commit comes with the last step.
    }
  }

  /**
   * Runs a check before each commit. If that throws, the commit rolls back, and its caller gets the
   * failure.
   */
  public void onCommit(Runnable check) {
    commitHook.set(check);
  }

  /**
   * Defines an SQL function of one integer. SQLite keeps it until it is replaced, or the connection
   * ends.
   */
  public void define(String name, LongUnaryOperator body) {
    MethodHandle target =
        CFunction.target(
            SQL_FUNCTION,
            arguments ->
                evaluate(body, (MemorySegment) arguments[0], (MemorySegment) arguments[2]));
    try (Strong<Pointer> function = Pointer.toFunction(target, SQL_FUNCTION);
        Arena scratch = MEMORY.openArena()) {
      MemorySegment text = scratch.allocateFrom(name);
      Pointer.run(connection, db -> register(db, text, function));
    }
  }

  /** Starts to copy this database over a file. */
  public Backup backUpTo(String file) {
    // Only the backup keeps this connection. SQLite crashes if anything else uses it meanwhile.
    try (Database target = open(file)) {
      return Backup.start(connection, target.connection);
    }
  }

  @Override
  public void close() {
    connection.close();
  }

  private static Strong<Pointer> hookFor(AtomicReference<Runnable> commitHook) {
    MethodHandle target =
        CFunction.target(
            HOOK,
            _ -> {
              commitHook.get().run();
              return 0;
            });
    return Pointer.toFunction(target, HOOK, /* onFailure= */ 1); // 1 tells SQLite to roll back.
  }

  /** The hook is a parent, so it stays open for as long as SQLite could call it. */
  private static Strong<Pointer> connect(String file, Strong<Pointer> hook) {
    try (Arena scratch = MEMORY.openArena()) {
      MemorySegment out = scratch.allocate(ADDRESS);
      int status = OPEN.callForInt(scratch.allocateFrom(file), out);
      try (Strong<Pointer> connection =
          Pointer.own("sqlite3", out.get(ADDRESS, 0), db -> check(CLOSE.callForInt(db)), hook)) {
        check(status); // Even an open that fails leaves a connection to close.
        return connection.move();
      }
    }
  }

  /** sqlite3_close refuses a connection that has statements, so the connection is their parent. */
  private Strong<Pointer> compile(MemorySegment db, String sql) {
    try (Arena scratch = MEMORY.openArena()) {
      MemorySegment out = scratch.allocate(ADDRESS);
      check(PREPARE_V2.callForInt(db, scratch.allocateFrom(sql), -1, out, NULL));
      return Pointer.own("sqlite3_stmt", out.get(ADDRESS, 0), FINALIZE::call, connection);
    }
  }

  private static void register(MemorySegment db, MemorySegment name, Strong<Pointer> function) {
    Pointer.run(
        function,
        code -> {
          MemorySegment data = NativeRef.export(function); // SQLite is now an owner,
          MemorySegment destroy = NativeRef.releaseFunction(); // until it calls this.
          check(CREATE_FUNCTION_V2.callForInt(db, name, 1, UTF8, data, code, NULL, NULL, destroy));
        });
  }

  private static @Nullable Void evaluate(
      LongUnaryOperator body, MemorySegment context, MemorySegment values) {
    try {
      RESULT_INT64.call(context, body.applyAsLong(VALUE_INT64.callForLong(values.get(ADDRESS, 0))));
      return null;
    } catch (RuntimeException | Error failure) {
      RESULT_ERROR_CODE.call(
          context, ERROR); // It stops the statement, whose caller gets the failure.
      throw failure;
    }
  }
}
