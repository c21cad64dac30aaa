package io.arc4j.examples.sqlite;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.arc4j.examples.CFunction;
import io.arc4j.offheap.OffHeap;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.SymbolLookup;

/** The part of sqlite3.h that the binding uses. */
@SuppressWarnings("restricted")
final class Sqlite3 {
  static final int OK = 0;
  static final int ROW = 100;
  static final int DONE = 101;
  static final int UTF8 = 1;

  /**
   * For blobs, and for the arguments of calls. A library has no place to close anything per thread.
   */
  static final OffHeap MEMORY = OffHeap.pooled(64 << 20);

  private static final SymbolLookup LIBRARY =
      SymbolLookup.libraryLookup("libsqlite3.so.0", Arena.global());

  static final CFunction OPEN =
      link("sqlite3_open", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS));
  static final CFunction CLOSE = link("sqlite3_close", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction ERRCODE =
      link("sqlite3_errcode", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction ERRSTR = link("sqlite3_errstr", FunctionDescriptor.of(ADDRESS, JAVA_INT));
  static final CFunction PREPARE_V2 =
      link(
          "sqlite3_prepare_v2",
          FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, ADDRESS, ADDRESS));
  static final CFunction STEP = link("sqlite3_step", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction COLUMN_TEXT =
      link("sqlite3_column_text", FunctionDescriptor.of(ADDRESS, ADDRESS, JAVA_INT));
  static final CFunction BIND_BLOB64 =
      link(
          "sqlite3_bind_blob64",
          FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT, ADDRESS, JAVA_LONG, ADDRESS));
  static final CFunction FINALIZE =
      link("sqlite3_finalize", FunctionDescriptor.of(JAVA_INT, ADDRESS));
  static final CFunction COMMIT_HOOK =
      link("sqlite3_commit_hook", FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS, ADDRESS));
  static final CFunction CREATE_FUNCTION_V2 =
      link(
          "sqlite3_create_function_v2",
          FunctionDescriptor.of(
              JAVA_INT, ADDRESS, ADDRESS, JAVA_INT, JAVA_INT, ADDRESS, ADDRESS, ADDRESS, ADDRESS,
              ADDRESS));
  static final CFunction VALUE_INT64 =
      link("sqlite3_value_int64", FunctionDescriptor.of(JAVA_LONG, ADDRESS));
  static final CFunction RESULT_INT64 =
      link("sqlite3_result_int64", FunctionDescriptor.ofVoid(ADDRESS, JAVA_LONG));
  static final CFunction RESULT_ERROR_CODE =
      link("sqlite3_result_error_code", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT));
  static final CFunction BACKUP_INIT =
      link(
          "sqlite3_backup_init",
          FunctionDescriptor.of(ADDRESS, ADDRESS, ADDRESS, ADDRESS, ADDRESS));
  static final CFunction BACKUP_STEP =
      link("sqlite3_backup_step", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
  static final CFunction BACKUP_FINISH =
      link("sqlite3_backup_finish", FunctionDescriptor.of(JAVA_INT, ADDRESS));

  // int (*)(void *), and void (*)(sqlite3_context *, int, sqlite3_value **) with one value.
  static final FunctionDescriptor HOOK = FunctionDescriptor.of(JAVA_INT, ADDRESS);
  static final FunctionDescriptor SQL_FUNCTION =
      FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, ADDRESS.withTargetLayout(ADDRESS));

  private Sqlite3() {}

  static void check(int status) {
    if (status != OK) {
      throw new IllegalStateException("SQLite: " + ERRSTR.callForString(status));
    }
  }

  private static CFunction link(String name, FunctionDescriptor descriptor) {
    return new CFunction(LIBRARY, name, descriptor);
  }
}
