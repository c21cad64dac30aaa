package io.arc4j.dropin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.arc4j.ChildProcess;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.FileLockInterruptionException;
import java.nio.channels.Pipe;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Drop-ins for FileChannel and the channel interfaces. */
class ChannelsTest {

  @TempDir Path directory;

  private FileChannel open() throws IOException {
    return FileChannel.open(
        Files.writeString(Files.createTempFile(directory, "file", ""), "0123456789"), READ, WRITE);
  }

  /** Forks a task, and returns what it throws, which the scope then never sees. */
  private static Future<Throwable> failureOfFork(Scope scope, ThrowingCallable task) {
    var failure = new CompletableFuture<Throwable>();
    var unused = scope.fork(() -> failure.complete(catchThrowable(task)));
    return failure;
  }

  private static ByteBuffer bytes(Random random) {
    var bytes = new byte[random.nextInt(8)];
    random.nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private static <T extends SeekableByteChannel> Comparison<T> withSeeking(
      Comparison<T> comparison) {
    return comparison
        .call(
            "read",
            (channel, random) -> {
              ByteBuffer into = bytes(random);
              return new Object[] {channel.read(into), UTF_8.decode(into.clear()).toString()};
            })
        .call("write", (channel, random) -> channel.write(bytes(random)))
        .call("position", (channel, random) -> channel.position())
        .call("seek", (channel, random) -> channel.position(random.nextInt(-1, 20)).equals(channel))
        .call("size", (channel, random) -> channel.size())
        .call(
            "truncate",
            (channel, random) -> channel.truncate(random.nextInt(-1, 30)).equals(channel))
        .call("isOpen", (channel, random) -> channel.isOpen())
        .call(
            "an interrupted read, now and then",
            (channel, random) -> {
              if (random.nextInt(4) == 0) {
                Thread.currentThread().interrupt();
              }
              return new Object[] {
                catchThrowable(() -> channel.read(ByteBuffer.allocate(1)))
                    instanceof ClosedByInterruptException,
                Thread.interrupted()
              };
            })
        .treatsAsOne(
            ClosedChannelException.class, "A drop-in's own is a subclass, which has a message.");
  }

  @Test
  void aChannelInterfaceBehavesAsTheResource() throws Exception {
    withSeeking(new Comparison<>(SeekableByteChannel.class, this::open))
        .check(40, SeekableByteChannel::size);
  }

  @Test
  void aFileChannelBehavesAsTheResource() throws Exception {
    withSeeking(new Comparison<>(FileChannel.class, this::open))
        .call("read at", (file, random) -> file.read(bytes(random), random.nextInt(20)))
        .call("write at", (file, random) -> file.write(bytes(random), random.nextInt(20)))
        .call(
            "scatter", (file, random) -> file.read(new ByteBuffer[] {bytes(random), bytes(random)}))
        .call(
            "gather", (file, random) -> file.write(new ByteBuffer[] {bytes(random), bytes(random)}))
        .command("force", (file, random) -> file.force(false))
        .call(
            "map",
            (file, random) ->
                file.map(FileChannel.MapMode.READ_ONLY, 0, random.nextInt(3)).remaining())
        .call(
            "transferTo",
            (file, random) ->
                file.transferTo(
                    random.nextInt(12), 5, Channels.newChannel(OutputStream.nullOutputStream())))
        .call(
            "transferFrom",
            (file, random) ->
                file.transferFrom(Channels.newChannel(new ByteArrayInputStream(new byte[3])), 0, 5))
        .call(
            "lock",
            (file, random) -> {
              FileLock lock =
                  random.nextBoolean()
                      ? file.lock(random.nextInt(9), 2, false)
                      : file.tryLock(random.nextInt(9), 2, true);
              if (random.nextBoolean()) {
                lock.release();
              }
              return List.of(
                  lock.isValid(), lock.isShared(), lock.position(), lock.channel().equals(file));
            })
        .check(60, file -> file.lock().release());
  }

  @Test
  void aLockGoesWithTheDropInThatTookItAndWithNoOther() throws IOException {
    try (Strong<FileChannel> owner = Strong.of(open());
        FileChannel second = owner.as(FileChannel.class)) {
      FileChannel first = owner.as(FileChannel.class);
      FileLock ofFirst = first.lock(0, 1, false);
      FileLock ofSecond = second.lock(1, 1, false);

      ofFirst.channel().close();

      assertThat(List.of(ofFirst.isValid(), ofSecond.isValid())).containsExactly(false, true);
      assertThatThrownBy(ofFirst::release).isInstanceOf(ClosedChannelException.class);
      assertThat(second.tryLock(0, 1, false)).isNotNull();
    }
  }

  @Test
  @Tag("large")
  void aWaitForAnotherProcessesLockEndsForOneOwnerAlone() throws Exception {
    Path path = Files.createFile(directory.resolve("locked"));
    Process holder =
        new ProcessBuilder(ChildProcess.javaCommand(List.of(), LockHolder.class, path.toString()))
            .start();
    try (Strong<FileChannel> owner = Strong.of(FileChannel.open(path, WRITE));
        FileChannel patient = owner.as(FileChannel.class)) {
      assertThat(holder.getInputStream().read()).isEqualTo('!');
      FileChannel closed = owner.as(FileChannel.class);
      var ofClosed = new FutureTask<>(closed::lock);
      var ofInterrupted = new FutureTask<>(owner.as(FileChannel.class)::lock);

      Threads.startUntilBlocked(ofClosed);
      closed.close();
      assertThatThrownBy(ofClosed::get).hasCauseInstanceOf(ClosedChannelException.class);
      Threads.startUntilBlocked(ofInterrupted).interrupt();
      assertThatThrownBy(ofInterrupted::get)
          .hasCauseInstanceOf(FileLockInterruptionException.class);

      holder.getOutputStream().close();
      assertThat(patient.lock().isValid()).isTrue();
    } finally {
      holder.destroy();
    }
  }

  static final class LockHolder {
    public static void main(String[] args) throws IOException {
      try (FileChannel file = FileChannel.open(Path.of(args[0]), WRITE);
          FileLock lock = file.lock()) {
        System.out.println('!');
        System.in.readAllBytes();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(classes = {FileChannel.class, SeekableByteChannel.class})
  void aCancelledScopeEndsOnlyItsOwnUseOfAFile(Class<? extends SeekableByteChannel> type)
      throws Exception {
    try (Strong<FileChannel> owner = Strong.of(open())) {
      for (int i = 0; i < 200; i++) {
        SeekableByteChannel mine = owner.as(type);
        var isReading = new CountDownLatch(1);
        try (Scope scope = Scope.open()) {
          Future<?> reader =
              scope.fork(() -> {
                while (true) {
                  mine.position(0).read(ByteBuffer.allocate(8));
                  isReading.countDown();
                }
              });
          Threads.await(isReading);
          scope.cancel();
          assertThat(catchThrowable(reader::get)).isNotNull();
        } catch (RuntimeException ofTheFork) {
          assertThat(ofTheFork).hasRootCauseInstanceOf(ClosedByInterruptException.class);
        }

        assertThat(owner.get().isOpen()).isTrue();
        assertThat(mine.isOpen()).isFalse();
      }
    }
  }

  @Test
  void aCancellationDoesNotWaitForATransferToAPeerThatIsStuck() throws Exception {
    Pipe pipe = Pipe.open();
    try (Strong<FileChannel> owner = Strong.of(open());
        FileChannel mine = owner.as(FileChannel.class);
        Pipe.SourceChannel source = pipe.source();
        Scope scope = Scope.open()) {
      mine.write(ByteBuffer.allocate(1), 4 << 20);
      Future<Throwable> outcome =
          failureOfFork(scope, () -> mine.transferTo(0, Long.MAX_VALUE, pipe.sink()));
      source.read(ByteBuffer.allocate(1));

      scope.cancel();

      assertThat(outcome.get(1, MINUTES)).isInstanceOf(ClosedByInterruptException.class);
      assertThat(owner.get().isOpen()).isTrue();
    } finally {
      pipe.sink().close();
    }
  }

  @Test
  void aCancellationDoesNotWaitForATransferFromAPeerThatIsSilent() throws Exception {
    Pipe pipe = Pipe.open();
    try (Strong<FileChannel> owner = Strong.of(open());
        FileChannel mine = owner.as(FileChannel.class);
        Pipe.SourceChannel source = pipe.source();
        Scope scope = Scope.open();
        Pipe.SinkChannel sink = pipe.sink()) {
      Future<Throwable> outcome =
          failureOfFork(scope, () -> mine.transferFrom(source, 0, Long.MAX_VALUE));
      // More than a pipe holds, so this returns only once the transfer is under way.
      sink.write(ByteBuffer.allocate(4 << 20));

      scope.cancel();

      assertThat(outcome.get(1, MINUTES)).isInstanceOf(ClosedByInterruptException.class);
      assertThat(owner.get().isOpen()).isTrue();
    }
  }

  @Test
  void aCancelledTransferBetweenTwoSharedFilesClosesNeither() throws Exception {
    try (Strong<FileChannel> from = Strong.of(open());
        Strong<FileChannel> to = Strong.of(open())) {
      for (int i = 0; i < 200; i++) {
        try (FileChannel source = from.as(FileChannel.class);
            FileChannel target = to.as(FileChannel.class);
            Scope scope = Scope.open()) {
          var isCopying = new CountDownLatch(1);
          Future<Throwable> outcome =
              failureOfFork(
                  scope,
                  () -> {
                    while (true) {
                      source.transferTo(0, 10, target.position(0));
                      isCopying.countDown();
                    }
                  });
          Threads.await(isCopying);

          scope.cancel();

          assertThat(outcome.get(1, MINUTES)).isInstanceOf(ClosedByInterruptException.class);
        }
        assertThat(List.of(from.get().isOpen(), to.get().isOpen())).containsOnly(true);
      }
    }
  }

  @Test
  void aDropInHasTheFilesOwnTextUntilItIsClosed() throws IOException {
    try (Strong<FileChannel> owner = Strong.of(open());
        FileChannel mine = owner.as(FileChannel.class)) {
      assertThat(mine.toString()).isEqualTo(owner.get().toString());

      mine.close();

      assertThat(mine.toString()).contains("FileChannel", "closed");
    }
  }

  @Test
  void aForksTransfersCopyEveryByte() throws Exception {
    var bytes = new byte[200_000];
    new Random(1).nextBytes(bytes);
    var out = new ByteArrayOutputStream();
    try (Strong<FileChannel> owner = Strong.of(open());
        FileChannel mine = owner.as(FileChannel.class);
        Scope scope = Scope.open()) {
      Future<List<Long>> counts =
          scope.fork(() ->
              List.of(
                  mine.transferFrom(
                      Channels.newChannel(new ByteArrayInputStream(bytes)), 5, 150_000),
                  mine.transferTo(5, Long.MAX_VALUE, Channels.newChannel(out))));

      assertThat(counts.get()).containsExactly(150_000L, 150_000L);
      assertThat(out.toByteArray()).isEqualTo(Arrays.copyOf(bytes, 150_000));
    }
  }

  @Test
  void aPendingInterruptSparesASharedPipeAndDoesNotStopOneThatDoesNotBlock() throws IOException {
    Pipe pipe = Pipe.open();
    try (Pipe.SinkChannel sink = pipe.sink();
        Strong<Pipe.SourceChannel> owner = Strong.of(pipe.source());
        ReadableByteChannel first = owner.as(ReadableByteChannel.class);
        ReadableByteChannel second = owner.as(ReadableByteChannel.class)) {
      Thread.currentThread().interrupt();

      assertThatThrownBy(() -> first.read(ByteBuffer.allocate(1)))
          .isInstanceOf(ClosedByInterruptException.class);
      owner.get().configureBlocking(false);
      assertThat(second.read(ByteBuffer.allocate(1))).isZero();

      assertThat(Thread.interrupted()).isTrue();
      assertThat(List.of(first.isOpen(), second.isOpen())).containsExactly(false, true);
    }
  }

  @Test
  void aChannelThatIsOnlyLentIsSparedThoughItsDropInIsTheOnlyOwner() throws IOException {
    try (FileChannel real = open();
        Strong<FileChannel> lease = Strong.of(real, unused -> {});
        FileChannel mine = lease.as(FileChannel.class)) {
      lease.close();
      Thread.currentThread().interrupt();

      assertThatThrownBy(mine::size).isInstanceOf(ClosedByInterruptException.class);

      assertThat(Thread.interrupted() && real.isOpen()).isTrue();
    }
  }
}
