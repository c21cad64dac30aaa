package io.arc4j.examples.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.examples.Abuse;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SqliteTest {
  @ParameterizedTest
  @EnumSource
  void noAbuseCrashesIt(Abuse abuse) throws Exception {
    abuse.commitIn(SqliteTest.class, "libsqlite3.so.0");
  }

  @Test
  void itsUsersSeeNoTypeOfTheLibrarys() {
    assertThat(
            Stream.of(Database.class, Statement.class, Blob.class, Backup.class)
                .flatMap(type -> Stream.of(type.getMethods()))
                .map(Method::toGenericString))
        .isNotEmpty()
        .noneMatch(signature -> signature.replace("io.arc4j.examples", "").contains("io.arc4j"));
  }

  public static void main(String[] args) throws Exception {
    Abuse.commit(
        args[0],
        abuse -> {
          switch (abuse) {
            case NONE -> useProperly();
            case CLOSE_DURING_A_CALL -> closeInsideAQuery(Abuse::onAnotherThread);
            case CLOSE_FROM_A_CALLBACK -> closeInsideAQuery(Runnable::run);
            case CLOSE_TWICE -> closeTwice();
            case RACE_A_CLOSE -> raceAClose();
            case CLOSE_THE_PARENT_FIRST -> closeTheParentsFirst();
            case THROW_FROM_A_CALLBACK -> throwFromCallbacks();
            case FORGET_A_CLOSE -> forgetAClose();
          }
          assertThat(Sqlite3.MEMORY.usedBytes()).isZero();
        });
  }

  private static Database open() {
    return Database.open(":memory:");
  }

  private static String query(Database db, String sql) {
    try (Statement statement = db.prepare(sql)) {
      return statement.next();
    }
  }

  private static void useProperly() {
    assertThatIllegalStateException()
        .isThrownBy(() -> Database.open("/"))
        .withMessageContaining("unable to open");
    try (Database db = open();
        Statement hex = db.prepare("select hex(?)")) {
      assertThatIllegalStateException().isThrownBy(() -> db.prepare("nonsense"));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> db.prepare(""))
          .withMessageContaining("NULL as a sqlite3_stmt");
      assertThatIllegalStateException().isThrownBy(() -> db.backUpTo("/"));
      try (var blob = new Blob(2)) {
        assertThatIllegalStateException().isThrownBy(() -> hex.bind(9, blob));
        hex.bind(1, blob);
        blob.fill((byte) 0xAB); // After the bind, so a copy would miss it.
      }
      assertThat(hex.next()).isEqualTo("ABAB");
      assertThat(hex.next()).isNull();

      db.define("twice", number -> number);
      db.define("twice", number -> 2 * number);
      assertThat(query(db, "select twice(21)")).isEqualTo("42");
    }
  }

  private static void closeInsideAQuery(Executor closer) {
    Database db = open();
    var self = new AtomicReference<Statement>();
    db.define(
        "sabotage",
        number -> {
          assertThatIllegalStateException()
              .isThrownBy(self.get()::next)
              .withMessageContaining("already running");
          closer.execute(self.get()::close);
          closer.execute(db::close);
          return number;
        });
    self.set(db.prepare("select sabotage(1) + sabotage(2)"));

    assertThat(self.get().next()).isEqualTo("3");

    assertThatIllegalStateException()
        .isThrownBy(self.get()::next)
        .withMessageContaining("sqlite3_stmt");
    assertThatIllegalStateException()
        .isThrownBy(() -> db.execute("select 1"))
        .withMessageContaining("sqlite3");
  }

  private static void closeTwice() throws Exception {
    Database db = open();
    Backup backup = db.backUpTo(":memory:");
    backup.finish();
    assertThatIllegalStateException().isThrownBy(backup::finish);
    for (AutoCloseable each : List.of(db.prepare("select 1"), new Blob(1), backup, db)) {
      each.close();
      each.close();
    }
  }

  private static void raceAClose() throws Exception {
    for (int i = 0; i < 300; i++) {
      Database db = open();
      db.define("same", number -> number);
      Statement endless =
          db.prepare(
              "with recursive n(i) as (select 1 union all select same(i + 1) from n) select i from"
                  + " n");
      Abuse.race(
          () -> {
            while (endless.next() != null) {
              db.execute("select 1");
            }
          },
          () -> {
            db.close();
            endless.close();
          });
    }
  }

  private static void closeTheParentsFirst() throws IOException {
    Path copy = Files.createTempFile("backup", ".db");
    var commits = new AtomicInteger();
    Database source = open();

    source.execute("create table t as select 7");
    source.onCommit(commits::incrementAndGet);
    try (Statement insert = source.prepare("insert into t values (8)");
        Backup backup = source.backUpTo(copy.toString())) {
      source.close();

      assertThat(insert.next()).isNull();
      assertThat(backup.step(-1)).isFalse();
      backup.finish();
    }
    assertThat(commits).hasValue(1);
    try (Database restored = Database.open(copy.toString())) {
      assertThat(query(restored, "select count(*) from t")).isEqualTo("2");
    } finally {
      Files.delete(copy);
    }
  }

  private static void throwFromCallbacks() {
    var failure = new ArithmeticException();
    try (Database db = open()) {
      db.execute("create table t (n)");
      db.define(
          "fails",
          _ -> {
            throw failure;
          });
      assertThatThrownBy(() -> db.execute("insert into t values (fails(1))")).isSameAs(failure);
      db.onCommit(() -> {
        throw failure;
      });
      assertThatThrownBy(() -> db.execute("insert into t values (1) returning n"))
          .isSameAs(failure);

      assertThat(query(db, "select count(*) from t")).isEqualTo("0");
    }
  }

  private static void forgetAClose() {
    try (Database db = open()) {
      Abuse.onAnotherThread(() -> assertThat(db.prepare("select 1").next()).isEqualTo("1"));
    }
    Abuse.awaitLeakOf("sqlite3_stmt");
  }
}
