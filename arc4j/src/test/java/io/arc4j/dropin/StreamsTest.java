package io.arc4j.dropin;

import static io.arc4j.dropin.Comparison.onlyOwner;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.ChildProcess;
import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.Writer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.Pipe;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.ClosedWatchServiceException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.WatchService;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drop-ins for streams, readers, writers and watch services. */
class StreamsTest {
  private static final String TEXT = "0123456789".repeat(20);

  private final Scope scope = Scope.open();

  @TempDir Path directory;

  @AfterEach
  void closeAll() {
    scope.close();
  }

  private Path file() throws IOException {
    return Files.writeString(Files.createTempFile(directory, "file", ""), TEXT);
  }

  /** Returns one end of a loopback connection, whose other end has sent some text. */
  private Socket connect(String text) throws IOException {
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Socket near = scope.own(new Socket(server.getInetAddress(), server.getLocalPort()));
      Socket far = scope.own(server.accept());
      far.getOutputStream().write(text.getBytes(UTF_8));
      if (!text.isEmpty()) {
        far.shutdownOutput();
      }
      return near;
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"channel", "file", "buffered", "socket"})
  void anInputStreamBehavesAsTheResource(String kind) throws Exception {
    Callable<InputStream> open =
        () ->
            switch (kind) {
              case "channel" -> Files.newInputStream(file());
              case "file" -> new FileInputStream(file().toFile());
              case "buffered" -> new BufferedInputStream(Files.newInputStream(file()));
              default -> connect(TEXT).getInputStream();
            };
    new Comparison<>(InputStream.class, open)
        .call("read", (in, random) -> in.read())
        .call("readNBytes", (in, random) -> in.readNBytes(random.nextInt(-1, 30)))
        .call(
            "read into", (in, random) -> in.read(new byte[4], random.nextInt(6), random.nextInt(2)))
        .command("skipNBytes", (in, random) -> in.skipNBytes(random.nextInt(40)))
        .call("markSupported", (in, random) -> in.markSupported())
        .command("mark", (in, random) -> in.mark(100))
        .command("reset", (in, random) -> in.reset())
        .check(15, InputStream::available);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anOutputStreamBehavesAsTheResource(boolean isBuffered) throws Exception {
    var path = new AtomicReference<Path>();
    Callable<OutputStream> open =
        () -> {
          path.set(file());
          OutputStream out = Files.newOutputStream(path.get());
          return isBuffered ? new BufferedOutputStream(out, 16) : out;
        };
    new Comparison<>(OutputStream.class, open)
        .command("write", (out, random) -> out.write(random.nextInt()))
        .command(
            "write some",
            (out, random) ->
                out.write(TEXT.getBytes(UTF_8), random.nextInt(210), random.nextInt(20)))
        .command("flush", (out, random) -> out.flush())
        .call("the file", (out, random) -> Files.readAllBytes(path.get()))
        .check(15, out -> out.write(new byte[20]));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReaderAndAWriterBehaveAsTheResource(boolean isInMemory) throws Exception {
    new Comparison<>(
            Reader.class,
            () -> isInMemory ? new StringReader(TEXT) : Files.newBufferedReader(file()))
        .call("read", (in, random) -> in.read())
        .call(
            "read into",
            (in, random) -> in.read(new char[30], random.nextInt(35), random.nextInt(20)))
        .call("skip", (in, random) -> in.skip(random.nextInt(-1, 30)))
        .call("ready", (in, random) -> in.ready())
        .command("mark", (in, random) -> in.mark(random.nextInt(-1, 3) * 100))
        .command("reset", (in, random) -> in.reset())
        .check(15, Reader::ready);
    new Comparison<>(
            Writer.class, () -> isInMemory ? new StringWriter() : Files.newBufferedWriter(file()))
        .command("write", (out, random) -> out.write(TEXT, random.nextInt(210), random.nextInt(20)))
        .call("append", (out, random) -> out.append('x').equals(out))
        .command("flush", (out, random) -> out.flush())
        .call("toString", (out, random) -> isInMemory ? out.toString() : "")
        .check(15, Writer::flush);
  }

  @Test
  void aWatchServiceBehavesAsTheResource() throws Exception {
    // A deliberate difference: Path.register takes only the file system's own service, from get().
    new Comparison<>(WatchService.class, directory.getFileSystem()::newWatchService)
        .call("poll", (watcher, random) -> watcher.poll())
        .call("poll and wait", (watcher, random) -> watcher.poll(0, MILLISECONDS))
        .check(3, WatchService::poll);

    try (Strong<WatchService> owner = Strong.of(directory.getFileSystem().newWatchService())) {
      WatchService closed = owner.as(WatchService.class);
      closed.close();
      assertThatThrownBy(closed::take).isInstanceOf(ClosedWatchServiceException.class);
    }
  }

  @Test
  void theLastOwnersCloseWakesABlockedCall() throws Exception {
    Pipe pipe = Pipe.open();
    scope.own(pipe.sink());
    InputStream socket = onlyOwner(connect("").getInputStream(), InputStream.class);
    ReadableByteChannel source = onlyOwner(pipe.source(), ReadableByteChannel.class);
    WatchService watcher =
        onlyOwner(directory.getFileSystem().newWatchService(), WatchService.class);

    assertThat(failureOf(socket::read, socket)).isInstanceOf(IOException.class);
    assertThat(failureOf(() -> source.read(ByteBuffer.allocate(1)), source))
        .isInstanceOf(AsynchronousCloseException.class);
    assertThat(failureOf(watcher::take, watcher)).isInstanceOf(ClosedWatchServiceException.class);
  }

  @Test
  void soDoesTheCloseOfALastOwnerThatIsAHandle() throws Exception {
    Strong<InputStream> handle = Strong.of(connect("").getInputStream());
    InputStream dropIn = handle.as(InputStream.class);

    assertThat(failureOf(dropIn::read, () -> Owner.closeAll(handle, dropIn)))
        .isInstanceOf(IOException.class);
  }

  private static Throwable failureOf(Callable<?> blocks, AutoCloseable closer) throws Exception {
    var call = new FutureTask<>(blocks);
    Blocked.await(Threads.startDaemon(call));
    closer.close();
    return catchThrowable(() -> call.get(1, MINUTES)).getCause();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @SuppressWarnings("InputStreamSlowMultibyteRead")
  void aValueWithAParentOrAnotherDeinitIsKeptAliveByItsCall(boolean isChild) throws Exception {
    var events = new CopyOnWriteArrayList<String>();
    var self = new AtomicReference<InputStream>();
    InputStream real =
        new InputStream() {
          @Override
          public int read() throws IOException {
            self.get().close();
            events.add("read");
            return 0;
          }

          @Override
          public void close() {
            events.add("closed");
          }
        };
    try (Strong<String> parent = Strong.of("parent", unused -> {});
        Strong<InputStream> owner =
            isChild ? parent.child(unused -> real) : Strong.of(real, InputStream::close)) {
      self.set(owner.as(InputStream.class));
    }

    assertThat(self.get().read()).isZero();

    assertThat(events).containsExactly("read", "closed");
    assertThatIOException().isThrownBy(self.get()::read).withMessageContaining("after close()");
  }

  @Test
  void theyWorkWithNoModuleButTheBase() throws Exception {
    assertThat(ChildProcess.java(List.of("--limit-modules=java.base"), WithoutSql.class))
        .contains("works");
  }

  static final class WithoutSql {
    public static void main(String[] args) throws IOException {
      try (Strong<Closeable> owner = Strong.of(new StringWriter());
          Closeable dropIn = owner.as(Closeable.class)) {
        System.out.println(dropIn + "works");
      }
    }
  }
}
