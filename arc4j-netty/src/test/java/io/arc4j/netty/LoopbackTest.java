package io.arc4j.netty;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.arc4j.OwningQueue;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ClosedChannelException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** A Netty channel against a plain socket. Tracking changes the kind of view, so both are tried. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
@ExtendWith(NettyLeaks.class)
@Timeout(60)
class LoopbackTest {
  private static final int MORE_THAN_A_SOCKET_HOLDS = 16 << 20;

  @Parameter boolean isTracked;

  private final OffHeap heap = OffHeap.pooled(64 << 20);

  @SuppressWarnings("deprecation") // Its successor is not in Netty 4.1.
  private final EventLoopGroup loop = new NioEventLoopGroup(1);

  private LeakTracker tracker;
  private Channel channel;
  private Socket peer;

  @BeforeEach
  void connect() throws Exception {
    tracker = isTracked ? LeakTracker.start() : null;
    try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      server.setReceiveBufferSize(64 << 10);
      channel =
          new Bootstrap()
              .group(loop)
              .channel(NioSocketChannel.class)
              .option(ChannelOption.SO_SNDBUF, 64 << 10)
              .handler(
                  new ChannelInboundHandlerAdapter() {
                    @Override
                    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                      var _ = context.close();
                    }
                  })
              .connect(server.getLocalSocketAddress())
              .sync()
              .channel();
      peer = server.accept();
    }
  }

  @AfterEach
  void nothingIsLeft() throws Exception {
    try (LeakTracker tracked = tracker) {
      peer.close();
      loop.shutdownGracefully(0, 30, SECONDS).sync();
      assertThat(heap.usedBytes() + heap.mappedBytes()).isZero();
      assertThat(tracked == null ? List.of() : tracked.report().leaks()).isEmpty();
    }
  }

  @Test
  void blocksArriveWholeThoughTheirHandlesCloseAtOnce(@TempDir Path directory) throws Exception {
    var expected = new ByteArrayOutputStream();
    List<ChannelFuture> writes = new ArrayList<>();
    for (int size : new int[] {1, 0, 300, 1 << 20}) {
      byte[] bytes = randomBytes(size);
      Path file = Files.write(directory.resolve("file" + size), bytes);
      try (Strong<Block> mapped = heap.map(file, READ_ONLY);
          Strong<Block> pooled = heap.allocate(size);
          View view = View.confined(pooled)) {
        view.segment().copyFrom(MemorySegment.ofArray(bytes));
        writes.add(channel.write(ByteBufs.wrap(mapped)));
        writes.add(NettySnippets.send(channel, pooled));
      }
      expected.writeBytes(bytes);
      expected.writeBytes(bytes);
    }

    assertThat(peer.getInputStream().readNBytes(expected.size())).isEqualTo(expected.toByteArray());
    assertThat(writes).allMatch(write -> write.awaitUninterruptibly().isSuccess());
  }

  @Test
  void aPeerThatResetsFailsTheWritesInFlightAndFreesTheirBlocks() throws Exception {
    List<ChannelFuture> writes = List.of(sendLarge(), sendLarge());
    assertThat(peer.getInputStream().read()).isZero();
    assertThat(heap.usedBytes()).as("Netty did not copy").isEqualTo(2L * MORE_THAN_A_SOCKET_HOLDS);

    peer.setSoLinger(true, 0);
    peer.close();

    for (ChannelFuture write : writes) {
      assertThat(write.await().cause()).isInstanceOf(IOException.class);
    }
  }

  @Test
  void aWriteThatIsCutShortOrComesAfterTheCloseFreesItsBlock() throws Exception {
    ChannelFuture cutShort = sendLarge();
    channel.close().sync();
    ChannelFuture late = sendLarge();

    assertThat(cutShort.await().cause()).isInstanceOf(ClosedChannelException.class);
    assertThat(late.await().cause()).isInstanceOf(ClosedChannelException.class);
  }

  @Test
  void aWriteThatIsCancelledFreesItsBlock() throws Exception {
    try (Strong<Block> block = heap.allocate(8)) {
      assertThat(channel.write(ByteBufs.wrap(block)).cancel(false)).isTrue();
      var freed = block.whenFreed();
      block.close();
      channel.flush();
      freed.get();
    }
  }

  @Test
  void aWriteToALoopThatHasStoppedFreesItsBlock() throws Exception {
    loop.shutdownGracefully(0, 30, SECONDS).sync();

    assertThat(sendLarge().isSuccess()).isFalse();
  }

  @Test
  void whatAChannelReadsOutlivesItAsBlocks() throws Exception {
    byte[] sent = randomBytes(1 << 20);
    var arrived = new ByteArrayOutputStream();
    try (var received = new OwningQueue<Strong<Block>>(sent.length)) {
      var receiver = new NettySnippets.Receiver(heap, received);
      loop.submit(() -> channel.pipeline().addLast(receiver)).sync(); // Before any read.
      peer.getOutputStream().write(sent);
      peer.close();
      channel.closeFuture().sync();
      assertThat(heap.usedBytes()).isEqualTo(sent.length);

      while (received.size() > 0) {
        try (Strong<Block> block = received.take();
            View view = View.confined(block)) {
          arrived.writeBytes(view.segment().toArray(JAVA_BYTE));
        }
      }
    }
    assertThat(arrived.toByteArray()).isEqualTo(sent);
  }

  @Test
  void aReadThatTheBudgetRefusesIsReleasedAndClosesTheChannel() throws Exception {
    try (var received = new OwningQueue<Strong<Block>>(1)) {
      var receiver = new NettySnippets.Receiver(heap.child("full", 0), received);
      loop.submit(() -> channel.pipeline().addLast(receiver)).sync();

      peer.getOutputStream().write(1);

      assertThat(peer.getInputStream().read()).isEqualTo(-1);
      assertThat(received.take()).isNull();
    }
  }

  private ChannelFuture sendLarge() {
    try (Strong<Block> block = heap.allocate(MORE_THAN_A_SOCKET_HOLDS)) {
      return NettySnippets.send(channel, block);
    }
  }

  private static byte[] randomBytes(int size) {
    var bytes = new byte[size];
    new Random(size).nextBytes(bytes);
    return bytes;
  }
}
