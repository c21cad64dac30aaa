package io.arc4j.offheap;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.channels.FileChannel.MapMode.READ_WRITE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.arc4j.AsyncSnippets;
import io.arc4j.ChildProcess;
import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Where the JDK or the system has a trap, follows the Javadoc's advice and shows that it works. */
class PlatformAdviceTest {
  private static final int SIZE = 64 * 1024;

  private final OffHeap heap = OffHeap.unlimited();
  private Path file;

  @BeforeEach
  void makeFile(@TempDir Path directory) throws IOException {
    file = Files.write(directory.resolve("file"), new byte[SIZE]);
  }

  /** Says whether another process can lock a file. */
  public static void main(String[] args) throws IOException {
    try (FileChannel channel = FileChannel.open(Path.of(args[0]), WRITE)) {
      System.out.print(channel.tryLock() == null ? "locked" : "free");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void mappingAChannelKeepsTheLockThatMappingAPathDrops() throws Exception {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE);
        FileLock _ = channel.lock()) {
      heap.map(channel, READ_ONLY, 0, SIZE).close();
      assertThat(ChildProcess.java(getClass(), file.toString())).isEqualTo("locked");

      heap.map(file, READ_ONLY).close();
      assertThat(ChildProcess.java(getClass(), file.toString())).isEqualTo("free");
    }
  }

  @Test
  void aPartOfAChannelIsMappedAndOutlivesIt() throws Exception {
    Strong<Block> part;
    try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
      assertThatIllegalArgumentException().isThrownBy(() -> heap.map(channel, READ_ONLY, -1, 1));
      assertThatIllegalArgumentException().isThrownBy(() -> heap.map(channel, READ_ONLY, 0, -1));
      part = heap.map(channel, READ_WRITE, 5001, 3);
      assertThat(channel.isOpen()).isTrue();
    }
    try (part;
        View view = View.confined(part)) {
      view.segment().set(JAVA_BYTE, 2, (byte) 7);
      view.force();
    }
    assertThat(Files.readAllBytes(file)[5003]).isEqualTo((byte) 7);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aViewLoadsAndUnloadsTheMappingsPages() throws Exception {
    try (Strong<Block> block = heap.map(file, READ_ONLY);
        View view = View.confined(block)) {
      view.load();
      assertThat(residentKib()).isEqualTo(SIZE / 1024);
      view.unload();
      assertThat(residentKib()).isZero();
    }
    try (Strong<Block> block = heap.allocate(8);
        View view = View.confined(block)) {
      assertThatThrownBy(view::load).isInstanceOf(UnsupportedOperationException.class);
      assertThatThrownBy(view::unload).hasMessageStartingWith("unload() needs");
    }
  }

  private long residentKib() throws IOException {
    String maps = Files.readString(Path.of("/proc/self/smaps"));
    String rest = maps.substring(maps.indexOf(file.toRealPath().toString()));
    return Long.parseLong(rest.replaceFirst("(?s).*?Rss:\\s*(\\d+).*", "$1"));
  }

  @Test
  void aFileThatShrinksIsSafeToReadThroughItsChannel() throws Exception {
    try (FileChannel channel = FileChannel.open(file, READ, WRITE);
        Strong<Block> block = heap.allocate(channel.size());
        View view = View.confined(block)) {
      channel.truncate(10);

      assertThat(channel.read(view.segment().asByteBuffer(), 0)).isEqualTo(10);
    }
  }

  @Test
  void aQueuedReadCompletesIfTheViewIsClosedAfterIt() throws Exception {
    var busy = new CountDownLatch(1);
    try (var pool = Executors.newSingleThreadExecutor();
        var channel = AsynchronousFileChannel.open(file, Set.of(READ), pool);
        Strong<Block> block = heap.allocate(SIZE);
        View view = View.shared(block)) {
      var _ =
          pool.submit(() -> {
            Threads.await(busy);
            return null;
          });
      Future<Integer> read = channel.read(view.segment().asByteBuffer(), 0);
      busy.countDown();

      assertThat(Threads.join(read)).isEqualTo(SIZE);
    }
    assertThat(heap.usedBytes()).isZero();
  }

  @Test
  void duringKeepsAViewOpenForAQueuedReadThoughItsFutureIsCancelled() throws Exception {
    var busy = new CountDownLatch(1);
    try (var pool = Executors.newSingleThreadExecutor();
        var channel = AsynchronousFileChannel.open(file, Set.of(READ), pool);
        Strong<Block> block = heap.allocate(SIZE)) {
      var _ = pool.submit(() -> busy.await(2, TimeUnit.MINUTES));
      Future<Void> freed = block.whenFreed();

      Handoff.during(
              View.shared(block),
              view -> AsyncSnippets.readAsync(channel, view.segment().asByteBuffer()))
          .cancel(true);
      block.close();

      assertThat(heap.usedBytes()).isEqualTo(SIZE);
      busy.countDown();
      Threads.join(freed);
      assertThat(heap.usedBytes()).isZero();
    }
  }

  @Test
  void shuttingDownTheInputEndsAPendingReadAndLetsTheViewClose() throws Exception {
    var loopback = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    try (var server = AsynchronousServerSocketChannel.open().bind(loopback);
        SocketChannel _ = SocketChannel.open(server.getLocalAddress());
        AsynchronousSocketChannel channel = server.accept().get();
        Strong<Block> block = heap.allocate(8);
        View view = View.shared(block)) {
      Future<Integer> read = channel.read(view.segment().asByteBuffer());

      channel.shutdownInput();

      assertThat(Threads.join(read)).isEqualTo(-1);
    }
    assertThat(heap.usedBytes()).isZero();
  }
}
