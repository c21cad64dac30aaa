package io.arc4j.bench;

import io.arc4j.Borrowed;
import io.arc4j.Consumed;
import io.arc4j.Scope;
import io.arc4j.Strong;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.infra.Blackhole;

/** Calls through a drop-in that shares its resource, and the same calls on the resource itself. */
@SuppressWarnings({"NullAway.Init", "UnclosedHandleField"}) // JMH calls open() and close().
public class DropIns extends Defaults {
  private static final int ROWS = 1000;

  @Param({"false", "true"})
  public boolean isDropIn;

  private final ByteBuffer page = ByteBuffer.allocateDirect(4096);
  private final Scope scope = Scope.open();
  private FileChannel file;
  private PreparedStatement query;

  @Setup
  public void open() throws IOException, SQLException {
    Path path = Files.write(Files.createTempFile("drop-in", ""), new byte[4096]);
    file =
        share(
            FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.DELETE_ON_CLOSE),
            FileChannel.class);
    Connection db = share(DriverManager.getConnection("jdbc:h2:mem:"), Connection.class);
    scope
        .own(db.createStatement())
        .execute(
            "create table t as select x, 'row ' || x as name from system_range(1, " + ROWS + ")");
    query = scope.own(db.prepareStatement("select * from t"));
  }

  @TearDown
  public void close() {
    scope.close();
  }

  @Benchmark
  public int read() throws IOException {
    return file.read(page.clear(), 0);
  }

  /** H2 keeps the result of a query that is repeated, so this times little but the three calls. */
  @Benchmark
  @OperationsPerInvocation(ROWS)
  public void row(Blackhole sink) throws SQLException {
    try (ResultSet rows = query.executeQuery()) {
      while (rows.next()) {
        sink.consume(rows.getLong(1));
        sink.consume(rows.getString(2));
      }
    }
  }

  @Borrowed
  private <T extends AutoCloseable> T share(@Consumed T resource, Class<T> type) {
    Strong<T> owner = scope.own(Strong.of(resource));
    return isDropIn ? scope.own(owner.as(type)) : owner.get();
  }
}
