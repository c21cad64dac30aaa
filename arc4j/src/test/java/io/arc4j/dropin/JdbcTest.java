package io.arc4j.dropin;

import static io.arc4j.dropin.Comparison.onlyOwner;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLClientInfoException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import org.h2.jdbc.JdbcConnection;
import org.h2.jdbc.JdbcResultSet;
import org.h2.jdbc.JdbcStatement;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.jdbc4.JDBC4Statement;

/** Drop-ins for connections, on H2, on SQLite and on a lease from HikariCP. */
class JdbcTest {
  private final Scope scope = Scope.open();
  private HikariDataSource pool;

  @AfterEach
  void closeAll() {
    scope.close();
  }

  private Connection connect(String kind) throws SQLException {
    if (kind.equals("hikari") && pool == null) {
      var config = new HikariConfig();
      config.setJdbcUrl("jdbc:h2:mem:");
      config.setMaximumPoolSize(1);
      pool = scope.own(new HikariDataSource(config));
    }
    Connection connection =
        kind.equals("hikari")
            ? pool.getConnection()
            : DriverManager.getConnection(
                kind.equals("h2") ? "jdbc:h2:mem:" : "jdbc:sqlite::memory:");
    try (Statement statement = connection.createStatement()) {
      statement.execute("drop table if exists t");
      statement.execute("create table t (n int primary key)");
    }
    return connection;
  }

  private static List<Integer> rowsOf(ResultSet rows) throws SQLException {
    List<Integer> numbers = new ArrayList<>();
    while (rows.next()) {
      numbers.add(rows.getInt(1));
    }
    return numbers;
  }

  @ParameterizedTest
  @ValueSource(strings = {"h2", "sqlite", "hikari"})
  void aConnectionBehavesAsTheResource(String kind) throws Exception {
    var kept = new AtomicReference<Statement>();
    Callable<Connection> open =
        () -> {
          kept.set(null);
          return connect(kind);
        };
    new Comparison<>(Connection.class, open)
        .call(
            "insert",
            (db, random) -> {
              try (PreparedStatement insert = db.prepareStatement("insert into t values (?)")) {
                insert.setInt(1, random.nextInt(6));
                return List.of(insert.executeUpdate(), insert.getConnection().equals(db));
              }
            })
        .call(
            "select",
            (db, random) -> {
              try (Statement select = db.createStatement();
                  ResultSet rows = select.executeQuery("select n from t order by n")) {
                return List.of(
                    rows.getMetaData().getColumnCount(),
                    rows.getStatement().equals(select),
                    rowsOf(rows));
              }
            })
        .command("keep a statement", (db, random) -> kept.set(db.createStatement()))
        .call(
            "use that statement",
            (db, random) ->
                kept.get() == null
                    ? null
                    : rowsOf(kept.get().executeQuery("select count(*) from t")))
        .call(
            "metadata",
            (db, random) -> {
              DatabaseMetaData about = db.getMetaData();
              try (ResultSet types = about.getTableTypes()) {
                return List.of(types.next(), about.getConnection().equals(db));
              }
            })
        .command("begin", (db, random) -> db.setAutoCommit(false))
        .command("commit", (db, random) -> db.commit())
        .command("roll back", (db, random) -> db.rollback())
        .command("nonsense", (db, random) -> db.prepareStatement("nonsense").close())
        .call("isValid", (db, random) -> db.isValid(1))
        .call("isClosed", (db, random) -> db.isClosed())
        .call("getWarnings", (db, random) -> db.getWarnings())
        .differsAfterClose(
            "getWarnings", "SQLite still answers. JDBC says to throw, as a drop-in does.")
        .treatsAsOne(
            SQLException.class,
            "After the close the driver is not asked, so the subclass is not its own.")
        .check(25, db -> assertThat(db.isValid(1)).isTrue());
  }

  @ParameterizedTest
  @ValueSource(strings = {"h2", "sqlite", "hikari"})
  void everyWayBackLeadsToTheDropInAndEverythingClosesWithIt(String kind) throws SQLException {
    try (Strong<Connection> owner = Strong.of(connect(kind));
        Connection other = owner.as(Connection.class);
        Statement ofOther = other.createStatement()) {
      Connection db = owner.as(Connection.class);
      Statement statement = db.createStatement();
      statement.execute("select 1");
      ResultSet rows = statement.getResultSet();
      ResultSet types = db.getMetaData().getTableTypes();
      Statement real =
          kind.equals("sqlite")
              ? statement.unwrap(JDBC4Statement.class)
              : statement.unwrap(JdbcStatement.class);
      assertThat(types.getStatement() == null ? db : types.getStatement().getConnection())
          .isSameAs(db);

      rows.getStatement().getConnection().close();

      assertThat(
              List.of(
                  db.isClosed(),
                  statement.isClosed(),
                  rows.isClosed(),
                  types.isClosed(),
                  real.isClosed()))
          .containsOnly(true);
      assertThatThrownBy(rows::next)
          .isInstanceOf(SQLException.class)
          .hasMessageContaining("after close()");
      assertThatThrownBy(() -> db.setClientInfo("a", "b"))
          .isInstanceOf(SQLClientInfoException.class);
      assertThat(db.isValid(0)).isFalse();
      Owner.closeAll(rows, statement);
      assertThat(rowsOf(ofOther.executeQuery("select 2"))).containsExactly(2);
    }
  }

  @Test
  void aWrapperIsGivenOnceAndUnwrapGivesTheRealObject() throws SQLException {
    Connection real = connect("h2");
    try (Connection db = onlyOwner(real, Connection.class);
        Statement statement = db.createStatement();
        ResultSet rows = statement.executeQuery("select row(1, 2)")) {
      rows.next();

      assertThat(statement.getResultSet()).isSameAs(rows).isEqualTo(rows).hasSameHashCodeAs(rows);
      assertThat(rows.unwrap(ResultSet.class)).isSameAs(rows);
      assertThat(db.unwrap(JdbcConnection.class)).isSameAs(real);
      assertThat(rows.getObject(1))
          .as("a cursor")
          .isInstanceOf(ResultSet.class)
          .isInstanceOf(Proxy.class);
      assertThat(rows.getObject(1, ResultSet.class)).isInstanceOf(Proxy.class);
    }
  }

  @Test
  void aDropInForAStatementClosesItsOwnResults() throws SQLException {
    try (Strong<Connection> db = Strong.of(connect("h2"));
        Strong<Statement> owner = db.child(Connection::createStatement)) {
      Statement statement = owner.as(Statement.class);
      ResultSet rows = statement.executeQuery("select 1");

      rows.getStatement().close();

      assertThat(List.of(rows.isClosed(), owner.get().isClosed())).containsExactly(true, false);
    }
  }

  @Test
  void aDropInForAResultLeavesTheStatementToItsOwners() throws SQLException {
    try (Connection db = connect("h2");
        Statement statement = db.createStatement();
        Strong<ResultSet> owner = Strong.of(statement.executeQuery("select 1"))) {
      ResultSet rows = owner.as(ResultSet.class);

      rows.getStatement().close();

      assertThat(List.of(rows.isClosed(), statement.isClosed())).containsExactly(true, false);
      assertThat(owner.get().next()).isTrue();
    }
  }

  @Test
  void aStatementThatTheDriverKeepsForMetadataStaysOpen() throws SQLException {
    try (Strong<Connection> owner = Strong.of(connect("sqlite"));
        Connection first = owner.as(Connection.class);
        Connection second = owner.as(Connection.class)) {
      first.getMetaData().getTableTypes().getStatement().close();

      assertThat(second.getMetaData().getTableTypes().next()).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itKeepsNoStatementThatHasBeenClosed(boolean byTheDriver) throws SQLException {
    try (Connection db = onlyOwner(connect("h2"), Connection.class)) {
      var first = new WeakReference<>(query(db, byTheDriver));
      for (int i = 0; byTheDriver && i < 100; i++) {
        query(db, byTheDriver);
      }

      assertThat(Threads.isCollected(first)).isTrue();
    }
  }

  @Test
  void manyOpenStatementsAndResultsAllCloseWithTheirDropIn() throws SQLException {
    List<Statement> statements = new ArrayList<>();
    List<ResultSet> results = new ArrayList<>();
    try (Strong<Connection> owner = Strong.of(connect("h2"))) {
      try (Connection db = owner.as(Connection.class)) {
        for (int i = 0; i < 100; i++) {
          statements.add(db.createStatement().unwrap(JdbcStatement.class));
          results.add(db.getMetaData().getTableTypes().unwrap(JdbcResultSet.class));
        }
      }

      assertThat(statements).allSatisfy(real -> assertThat(real.isClosed()).isTrue());
      assertThat(results).allSatisfy(real -> assertThat(real.isClosed()).isTrue());
      assertThat(owner.get().isClosed()).isFalse();
    }
  }

  private static Statement query(Connection db, boolean isClosedByTheDriver) throws SQLException {
    Statement statement = db.createStatement();
    statement.closeOnCompletion();
    Owner.closeAll(isClosedByTheDriver ? statement.executeQuery("select 1") : statement);
    return statement;
  }

  private static <T> T proxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(JdbcTest.class.getClassLoader(), new Class<?>[] {type}, handler));
  }

  /** Wraps a connection, so that its metadata runs a step at the start of each call. */
  private static Connection withMetadataThat(Executable step, Connection real) throws SQLException {
    DatabaseMetaData ofReal = real.getMetaData();
    DatabaseMetaData about =
        proxy(
            DatabaseMetaData.class,
            (proxy, method, arguments) -> {
              step.execute();
              return method.invoke(ofReal, arguments);
            });
    return proxy(
        Connection.class,
        (proxy, method, arguments) ->
            method.getName().equals("getMetaData") ? about : method.invoke(real, arguments));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPartsCallPutsOffTheLastCloseAndThrowsItsFailure(boolean callFails) throws SQLException {
    Connection real = connect("h2");
    var ofCall = new SQLException("call");
    var ofClose = new SQLException("close");
    var db = new AtomicReference<Connection>();
    Executable closeDuringTheCall =
        () -> {
          db.get().close();
          assertThat(real.isClosed()).isFalse();
          if (callFails) {
            throw ofCall;
          }
        };
    try (Strong<Connection> owner =
        failingToClose(withMetadataThat(closeDuringTheCall, real), ofClose)) {
      db.set(owner.as(Connection.class));
    }
    DatabaseMetaData about = db.get().getMetaData();

    assertThatThrownBy(about::getURL).isSameAs(callFails ? ofCall : ofClose);

    assertThat(real.isClosed()).isTrue();
    assertThat(ofCall.getSuppressed()).hasSize(callFails ? 1 : 0);
  }

  @Test
  void anAbortThrowsTheDriversFailureToClose() throws SQLException {
    var ofClose = new SQLException("close");
    try (Strong<Connection> owner = failingToClose(connect("h2"), ofClose);
        Connection db = owner.as(Connection.class)) {
      owner.close();

      assertThatThrownBy(() -> db.abort(Runnable::run)).isSameAs(ofClose);
    }
  }

  private static Strong<Connection> failingToClose(Connection connection, SQLException failure) {
    return Strong.of(
        connection,
        closing -> {
          closing.close();
          throw failure;
        });
  }

  /** Neither driver does anything for an abort, so this connection records it. */
  private Connection recording(List<String> calls, Runnable duringCommit) throws SQLException {
    Connection real = connect("h2");
    return proxy(
        Connection.class,
        (proxy, method, arguments) -> {
          if (method.getName().equals("commit")) {
            duringCommit.run();
          }
          calls.add(method.getName());
          return method.invoke(real, arguments);
        });
  }

  @Test
  void anAbortReachesTheDriverOnlyFromTheOnlyOwnerEvenDuringACall() throws SQLException {
    List<String> calls = new ArrayList<>();
    var last = new AtomicReference<Connection>();
    Runnable abort =
        () -> assertThat(catchThrowable(() -> last.get().abort(Runnable::run))).isNull();
    try (Strong<Connection> owner = Strong.of(recording(calls, abort))) {
      Connection first = owner.as(Connection.class);
      first.abort(Runnable::run);
      first.abort(Runnable::run);
      try (Strong<Connection> part = owner.project(same -> same)) {
        last.set(part.as(Connection.class));
      }
      abort.run();
      assertThat(first.isClosed()).isTrue();
      assertThat(calls).isEmpty();
      last.set(owner.as(Connection.class));
    }

    last.get().commit();

    assertThat(calls).containsExactly("abort", "commit", "close");
  }
}
