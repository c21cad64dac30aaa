package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.arc4j.Logged;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousByteChannel;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.CompletionHandler;
import java.nio.channels.FileChannel;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.ReadPendingException;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.io.TempDir;

/** Blocks on asynchronous channels: loopback sockets, and files. */
class ChannelTest {
  private static final Duration FOR_EVER = Duration.ofMinutes(1);
  private static final int LARGE = 16 << 20; // More than the sockets' buffers hold.

  private final OffHeap pool = OffHeap.pooled(2L * LARGE + 4096);
  private final Scope scope = Scope.open();
  private AsynchronousSocketChannel socket;
  private SocketChannel peer;

  @TempDir Path directory;

  @BeforeEach
  void connect() throws Exception {
    try (var server = AsynchronousServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      peer = scope.own(SocketChannel.open(server.getLocalAddress()));
      socket = scope.own(server.accept().get());
    }
  }

  @AfterEach
  void nothingIsLeft() {
    scope.close();
    assertThat(pool.usedBytes() + pool.mappedBytes()).isZero();
  }

  private void reset() throws IOException {
    peer.setOption(StandardSocketOptions.SO_LINGER, 0);
    peer.close();
  }

  private <R> CompletableFuture<R> withOnlyOwner(
      Strong<Block> block, Function<Strong<Block>, CompletableFuture<R>> start) {
    try (block) {
      return start.apply(block);
    }
  }

  private static byte[] randomBytes(int count) {
    var bytes = new byte[count];
    new Random(1).nextBytes(bytes);
    return bytes;
  }

  @Test
  void theManualsEchoReturnsWhatItGot() throws Exception {
    peer.write(ByteBuffer.wrap(new byte[] {1, 2, 3}));

    OffHeapSnippets.echo(socket, pool).get();

    assertThat(peer.socket().getInputStream().readNBytes(3)).containsExactly(1, 2, 3);
    peer.shutdownOutput();
    assertThat(Block.read(socket, scope.own(pool.allocate(8))).get()).isEqualTo(-1);
  }

  @Test
  void aWriteSendsAllOfABlockAndLetsItGoBeforeItsFutureCompletes() throws Exception {
    byte[] bytes = randomBytes(LARGE);
    var usedAtTheEnd =
        withOnlyOwner(
                pool.copyOf(MemorySegment.ofArray(bytes)), block -> Block.write(socket, block))
            .thenApply(_ -> pool.usedBytes());
    assertThat(pool.usedBytes()).isEqualTo(LARGE);

    assertThat(Arrays.equals(peer.socket().getInputStream().readNBytes(LARGE), bytes)).isTrue();

    assertThat(usedAtTheEnd.get()).isZero();
  }

  @Test
  void aResetEndsAReadAndAWriteAndFreesTheirBlocks() throws Exception {
    var read = withOnlyOwner(pool.allocate(8), block -> Block.read(socket, block));
    var write = withOnlyOwner(pool.allocate(LARGE), block -> Block.write(socket, block));

    reset();

    assertThat(write)
        .failsWithin(FOR_EVER)
        .withThrowableThat()
        .withCauseInstanceOf(IOException.class);
    assertThat(read.handle((count, failure) -> failure instanceof IOException || count == -1).get())
        .isTrue();
  }

  @Test
  void aFailedWriteOfAMappedFileStillUnmapsIt() throws Exception {
    Path file = Files.write(directory.resolve("file"), new byte[LARGE]);
    var write =
        withOnlyOwner(
            pool.map(file, FileChannel.MapMode.READ_ONLY), block -> Block.write(socket, block));

    reset();

    assertThat(write).failsWithin(FOR_EVER);
  }

  @Test
  void aCancelledReadKeepsItsBlockUntilTheChannelIsClosed() throws Exception {
    Strong<Block> block = pool.allocate(8);
    var freed = block.whenFreed();

    assertThat(withOnlyOwner(block, into -> Block.read(socket, into)).cancel(true)).isTrue();
    assertThat(freed).isNotDone();
    try (var _ = new Logged()) {
      socket.close();

      assertThat(freed).succeedsWithin(FOR_EVER);
    }
  }

  @Test
  void everyFailureGoesToTheFuture() throws Exception {
    Strong<Block> block = scope.own(pool.allocate(8));
    Strong<Block> readOnly =
        scope.own(
            pool.map(
                Files.writeString(directory.resolve("file"), "abc"),
                FileChannel.MapMode.READ_ONLY));
    var file = scope.own(AsynchronousFileChannel.open(directory.resolve("file"), READ));
    Strong<Block> closed = pool.allocate(8);
    closed.close();

    assertFails(Block.read(socket, readOnly), IllegalArgumentException.class);
    assertFails(Block.read(socket, closed), IllegalStateException.class);
    assertFails(Block.read(file, -1, block), IllegalArgumentException.class);
    assertFails(Block.write(file, 0, block), NonWritableChannelException.class);
    var pending = Block.read(socket, block);
    assertFails(Block.read(socket, block), ReadPendingException.class);
    socket.close();
    assertFails(pending, AsynchronousCloseException.class);
    assertFails(Block.write(socket, block), ClosedChannelException.class);

    assertThat(block.counts().strong()).isOne();
  }

  private static void assertFails(Future<?> future, Class<? extends Throwable> type) {
    assertThat(future).failsWithin(FOR_EVER).withThrowableThat().withCauseInstanceOf(type);
  }

  @Test
  void aFileIsWrittenAndReadAtAPosition() throws Exception {
    var file =
        scope.own(AsynchronousFileChannel.open(directory.resolve("file"), CREATE, READ, WRITE));
    Strong<Block> into = scope.own(pool.allocate(8));

    withOnlyOwner(
            pool.copyOf(MemorySegment.ofArray(new byte[] {1, 2, 3})),
            block -> Block.write(file, 2, block))
        .get();
    withOnlyOwner(pool.allocate(0), block -> Block.write(file, 0, block)).get();

    assertThat(Block.read(file, 1, into).get()).isEqualTo(4);
    assertThat(View.<byte[], RuntimeException>use(into, bytes -> bytes.toArray(JAVA_BYTE)))
        .startsWith(0, 1, 2, 3, 0);
    assertThat(Block.read(file, 5, into).get()).isEqualTo(-1);
  }

  @Test
  void aReadThatTheChannelsExecutorDropsEndsOnceTheCollectorFindsThat() throws Exception {
    var executor =
        new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new ThreadPoolExecutor.DiscardPolicy());
    executor.shutdown();
    var file =
        scope.own(
            AsynchronousFileChannel.open(
                directory.resolve("file"), Set.of(CREATE, READ, WRITE), executor));

    var read = withOnlyOwner(pool.allocate(8), block -> Block.read(file, 0, block));
    Threads.collectUntilDone(read);

    assertFails(read, RejectedExecutionException.class);
  }

  @Test
  void aChannelThatWritesOneByteAtOnceNeedsNoStack() {
    var written = new ByteArrayOutputStream();
    byte[] bytes = randomBytes(50_000);
    var channel =
        (AsynchronousByteChannel)
            Proxy.newProxyInstance(
                null,
                new Class<?>[] {AsynchronousByteChannel.class},
                (_, _, arguments) -> {
                  written.write(((ByteBuffer) arguments[0]).get());
                  @SuppressWarnings("unchecked")
                  var handler = (CompletionHandler<Integer, Object>) arguments[2];
                  handler.completed(1, arguments[1]);
                  return null;
                });

    Threads.onSmallStack(() ->
        withOnlyOwner(
                pool.copyOf(MemorySegment.ofArray(bytes)), block -> Block.write(channel, block))
            .join());

    assertThat(written.toByteArray()).isEqualTo(bytes);
  }

  @Test
  @EnabledForJreRange(minVersion = 25) // An older JDK refuses a shared view's buffer.
  void aSharedViewThatTheJdkHoldsGivesUpItsCountOnlyOnceTheChannelIsUnreachable() throws Exception {
    var freed = new AtomicReference<Future<?>>();
    var channel = new AtomicReference<AsynchronousSocketChannel>();
    try (var server = AsynchronousServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      scope.own(SocketChannel.open(server.getLocalAddress()));
      channel.set(server.accept().get());
    }
    Threads.onAnotherThread(() -> {
      try (Strong<Block> block = pool.allocate(8)) {
        freed.set(block.whenFreed());
        View view = View.shared(block);
        var _ = channel.get().read(view.segment().asByteBuffer());
        assertThatIllegalStateException().isThrownBy(view::close);
      }
    });

    assertThat(Threads.isCollected(new WeakReference<>(new Object()))).isTrue();
    assertThat(freed.get()).as("the read is pending").isNotDone();
    channel.getAndSet(null).close();
    Threads.collectUntilDone(freed.get());
  }
}
