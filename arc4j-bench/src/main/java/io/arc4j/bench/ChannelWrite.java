package io.arc4j.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.arc4j.Strong;
import io.arc4j.netty.ByteBufs;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * Allocate a buffer, write it to a Netty channel on the loopback interface, and read it at the
 * other end. The benchmark's thread is the event loop and the reader, so that no wake-up hides a
 * cost.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls connect().
public class ChannelWrite extends Seasoned {
  @Param({"256", "16384"})
  public int bytes;

  private final OffHeap pool = OffHeap.pooled(16 << 20);
  private final ByteBuffer sink = ByteBuffer.allocateDirect(16384);
  private final ManualIoEventLoop loop =
      new ManualIoEventLoop(Thread.currentThread(), NioIoHandler.newFactory());
  private Channel channel;
  private SocketChannel peer;

  @Setup
  public void connect() throws IOException {
    try (var server = ServerSocketChannel.open()) {
      server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      var connecting =
          new Bootstrap()
              .group(loop)
              .channel(NioSocketChannel.class)
              .handler(new ChannelInboundHandlerAdapter())
              .connect(server.getLocalAddress());
      while (!connecting.isDone()) {
        loop.runNow();
      }
      channel = connecting.syncUninterruptibly().channel();
      peer = server.accept();
    }
  }

  @TearDown
  public void disconnect() throws IOException {
    peer.close();
    var _ = loop.shutdownGracefully(0, 1, SECONDS);
    while (!loop.isTerminated()) {
      loop.runNow();
    }
  }

  @Benchmark
  public void pooled() throws IOException {
    send(PooledByteBufAllocator.DEFAULT.directBuffer(bytes).writerIndex(bytes));
  }

  @Benchmark
  public void wrapped() throws IOException {
    try (Strong<Block> block = pool.allocateUninitialized(bytes)) {
      send(ByteBufs.wrap(block));
    }
  }

  private void send(ByteBuf buffer) throws IOException {
    if (!channel.writeAndFlush(buffer.setLong(0, bytes)).isSuccess()) {
      throw new IOException("The socket did not take the whole buffer.");
    }
    for (sink.clear(); sink.position() < bytes; ) {
      peer.read(sink);
    }
  }
}
