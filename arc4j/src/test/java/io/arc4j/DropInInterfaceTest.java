package io.arc4j;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractInterruptibleChannel;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.sqlite.SQLiteConnection;

/** {@link Strong#as} with an interface. */
class DropInInterfaceTest {
  @TempDir Path directory;

  private FileChannel openChannel() throws IOException {
    return FileChannel.open(directory.resolve("data"), CREATE, READ, WRITE);
  }

  private Connection connect() throws SQLException {
    return DriverManager.getConnection("jdbc:sqlite:" + directory.resolve("test.db"));
  }

  @Test
  void aChannelThatReturnsItselfGivesUpOneCountAndNoMore() throws IOException {
    FileChannel real = openChannel();
    try (Strong<FileChannel> owner = Strong.of(real)) {
      SeekableByteChannel channel = owner.as(SeekableByteChannel.class);
      channel.write(ByteBuffer.wrap("hello".getBytes(UTF_8)));
      assertThat(channel.isOpen()).isTrue();
      assertThat(owner.counts().strong()).isEqualTo(2);

      channel.position(0).close();
      channel.close();

      assertThat(owner.counts().strong()).isOne();
      assertThat(channel.isOpen()).isFalse();
      assertThat(real.size()).isEqualTo(5);
      assertThatThrownBy(channel::size)
          .isInstanceOf(ClosedChannelException.class)
          .hasMessageContainingAll("SeekableByteChannel<", "FileChannelImpl", "as()");
    }
    assertThat(real.isOpen()).isFalse();
  }

  @Test
  void aConnectionThatUnwrapsToItselfGivesUpOneCountAndNoMore() throws SQLException {
    Connection real = connect();
    try (Strong<Connection> owner = Strong.of(real)) {
      Connection connection = owner.as(Connection.class);
      assertThat(connection.isClosed()).isFalse();

      connection.unwrap(Connection.class).close();
      connection.close();

      assertThat(owner.counts().strong()).isOne();
      assertThat(connection.isClosed()).isTrue();
      assertThat(real.isClosed()).isFalse();
      assertThatThrownBy(connection::createStatement)
          .isInstanceOf(SQLException.class)
          .hasMessageContainingAll("Connection<org.sqlite", "after close()");
    }
    assertThat(real.isClosed()).isTrue();
  }

  @Test
  void aConnectionWorksAsTheLastOwner() throws SQLException {
    Connection real = connect();
    try (Connection connection = soleDropIn(real, Connection.class);
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("select 6 * 7")) {
      assertThat(rows.getInt(1)).isEqualTo(42);
      assertThatThrownBy(() -> connection.prepareStatement("not sql"))
          .isInstanceOf(SQLException.class);
      assertThat(statement.getConnection()).isSameAs(connection);
      assertThat(connection.unwrap(SQLiteConnection.class)).as("asked for by class").isSameAs(real);
    }
    assertThat(real.isClosed()).isTrue();
  }

  @Test
  void anOpenDropInTellsWhenTheResourceWasClosedBehindIt() throws IOException {
    FileChannel real = openChannel();
    try (SeekableByteChannel channel = soleDropIn(real, SeekableByteChannel.class)) {
      real.close();
      assertThat(channel.isOpen()).isFalse();
    }
  }

  @Test
  void aStreamIsRefusedSinceItCanBeUsedOnlyOnce() {
    var probe = new Probe();
    try (Strong<IntStream> stream = Strong.of(IntStream.of(1).onClose(probe::close))) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> stream.as(IntStream.class))
          .withMessageContainingAll("only once", "onClose");
    }
    probe.assertClosedOnce();
  }

  /** Not public, on purpose. */
  private interface Service extends AutoCloseable {
    void call(Runnable task) throws SQLException;

    default String name() {
      return "default";
    }

    FakeService concrete();

    void close(String reason);

    @Override
    void close() throws SQLException;
  }

  private static final class FakeService implements Service {
    final Probe probe = new Probe();
    SQLException closeFailure;
    String reason;

    @Override
    public void call(Runnable task) {
      task.run();
      probe.use();
    }

    @Override
    public String name() {
      return "override";
    }

    @Override
    public String toString() {
      return "fake";
    }

    @Override
    public FakeService concrete() {
      return this;
    }

    @Override
    public void close(String reason) {
      this.reason = reason;
    }

    @Override
    public void close() throws SQLException {
      probe.close();
      if (closeFailure != null) {
        throw closeFailure;
      }
    }
  }

  @Test
  void callsReachTheResourcesOwnMethods() throws SQLException {
    var real = new FakeService();
    try (Service service = soleDropIn(real, Service.class)) {
      service.close("an overload");
      assertThat(real.reason).isEqualTo("an overload");
      assertThat(service.name()).isEqualTo("override");
      assertThat(service.concrete()).isSameAs(real);
      real.probe.assertOpen();
    }
  }

  @Test
  void aCallKeepsTheResourceAliveAndInheritsItsClose() {
    var real = new FakeService();
    real.closeFailure = new SQLException();
    Service service = soleDropIn(real, Service.class);
    Runnable close = Strong.of(service)::close;

    assertThatThrownBy(() -> service.call(() -> Threads.onAnotherThread(close)))
        .isSameAs(real.closeFailure);
    real.probe.assertClosedOnce();
  }

  @Test
  void closeThrowsWhatItDeclaresUnwrappedAndKeepsLaterFailures() throws SQLException {
    var real = new FakeService();
    real.closeFailure = new SQLException();
    var later = new IllegalStateException();
    Service service;
    try (Strong<Service> owner =
        Strong.of(
            real,
            Service::close,
            unused -> {
              throw later;
            })) {
      service = owner.as(Service.class);
    }

    assertThatThrownBy(service::close).isSameAs(real.closeFailure).hasSuppressedException(later);
    service.close();
    real.probe.assertClosedOnce();
  }

  private interface Boxed extends AutoCloseable {
    Boolean isOpen();

    String isClosed();
  }

  @Test
  void aClosedDropInAnswersOnlyQuestionsOfYesOrNo() throws Exception {
    record Real() implements Boxed {
      @Override
      public Boolean isOpen() {
        return true;
      }

      @Override
      public String isClosed() {
        return "no";
      }

      @Override
      public void close() {}
    }
    Boxed dropIn = soleDropIn(new Real(), Boxed.class);

    dropIn.close();

    assertThat(dropIn.isOpen()).isFalse();
    assertThatIllegalStateException().isThrownBy(dropIn::isClosed);
  }

  private interface Quiet extends AutoCloseable {
    @Override
    void close();
  }

  private interface QuietCloseable extends Closeable, Quiet {}

  @Test
  void closeWrapsWhatItDoesNotDeclare() {
    var failure = new IOException();
    QuietCloseable dropIn;
    try (Strong<QuietCloseable> owner =
        Strong.<QuietCloseable>of(
            () -> {},
            unused -> {
              throw failure;
            })) {
      dropIn = owner.as(QuietCloseable.class);
    }

    assertThatThrownBy(dropIn::close).isInstanceOf(DeinitException.class).hasCause(failure);
  }

  @Test
  void objectMethodsWorkBeforeAndAfterClose() throws SQLException {
    var real = new FakeService();
    try (Strong<Service> owner = Strong.of(real);
        Service other = owner.as(Service.class)) {
      Service service = owner.as(Service.class);
      var set = new HashSet<>(List.of(service));
      assertThat(service).hasToString("fake").isNotEqualTo(other);

      service.close();
      assertThat(set.remove(service)).isTrue();
      assertThat(service.equals(List.of(service).get(0))).isTrue();
      assertThat(service.toString()).startsWith("Service<").endsWith("[closed]");
    }
  }

  @Test
  void aClosedDropInDoesNotKeepTheResourceReachable() throws SQLException {
    Service service = soleDropIn(new FakeService(), Service.class);
    var real = new WeakReference<>(service.concrete());

    service.close();
    assertThat(Threads.isCollected(real)).isTrue();
    assertThatIllegalStateException().isThrownBy(service::name);
  }

  @Test
  void aDropInOfAnImmortalValueClosesByItself() throws SQLException {
    var real = new FakeService();
    Service service = Strong.immortal(real).as(Service.class);

    service.close();
    assertThatIllegalStateException().isThrownBy(service::name);
    real.probe.assertOpen();
  }

  private sealed interface Sealed extends AutoCloseable {
    record Only() implements Sealed {
      @Override
      public void close() {}
    }
  }

  @Test
  void anUnsuitableTypeIsRefusedAndCostsNoCount() throws IOException {
    try (Strong<FileChannel> channel = Strong.of(openChannel());
        Strong<Sealed> sealed = Strong.of(new Sealed.Only())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> channel.as(AbstractInterruptibleChannel.class))
          .withMessageContainingAll("AbstractInterruptibleChannel", "is a class", "interface");
      assertThatIllegalArgumentException()
          .isThrownBy(() -> channel.as(Connection.class))
          .withMessageContainingAll("java.sql.Connection", "FileChannelImpl");
      assertThatIllegalArgumentException().isThrownBy(() -> channel.as(InputStream.class));
      assertThatIllegalArgumentException()
          .isThrownBy(() -> sealed.as(Sealed.class))
          .withMessageContaining("sealed");

      assertThat(List.of(channel.counts().strong(), sealed.counts().strong())).containsOnly(1L);
    }
  }

  @Test
  void anInterfaceThatItsModuleHidesIsRefusedWithTheMend() throws Exception {
    var hidden = Class.forName("sun.nio.ch.SelChImpl").asSubclass(AutoCloseable.class);
    try (var owner = Strong.of(SocketChannel.open())) {
      assertThatIllegalArgumentException()
          .isThrownBy(() -> owner.as(hidden))
          .withMessageContainingAll("java.base", "opens sun.nio.ch");
    }
  }

  static <I extends AutoCloseable> I soleDropIn(AutoCloseable resource, Class<I> type) {
    try (Strong<AutoCloseable> owner = Strong.of(resource)) {
      return owner.as(type);
    }
  }

  interface Callback extends AutoCloseable {
    void call(Runnable body);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCallThatOutlivesTheLastCloseRunsTheDeinitAndThrowsOnlyWhatItMay(boolean callFails) {
    var checked = new IOException();
    Callback last;
    try (Strong<Callback> owner =
        Strong.of(
            new Callback() {
              @Override
              public void call(Runnable body) {
                body.run();
              }

              @Override
              public void close() throws IOException {
                throw checked;
              }
            })) {
      last = owner.as(Callback.class);
    }

    Throwable thrown =
        catchThrowable(() ->
            last.call(() -> {
              assertThatCode(last::close).doesNotThrowAnyException();
              if (callFails) {
                throw new IllegalStateException();
              }
            }));

    assertThat(callFails ? thrown.getSuppressed()[0] : thrown)
        .isInstanceOf(DeinitException.class)
        .hasCause(checked);
  }
}
