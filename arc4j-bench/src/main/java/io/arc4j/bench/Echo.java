package io.arc4j.bench;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.arc4j.netty.ByteBufs;
import io.arc4j.offheap.OffHeap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.ManualIoEventLoop;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/**
 * A round trip through a Netty echo server on the loopback interface. The benchmark's thread is the
 * event loop and the client, so that no wake-up hides a cost.
 */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls connect().
public class Echo extends Seasoned {
  @Param({"256", "16384"})
  public int bytes;

  @Param({"false", "true"})
  public boolean isCharged;

  private final ManualIoEventLoop loop =
      new ManualIoEventLoop(Thread.currentThread(), NioIoHandler.newFactory());
  private ByteBuffer message;
  private SocketChannel client;

  @Setup
  public void connect() throws IOException {
    message = ByteBuffer.allocateDirect(bytes);
    var binding =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .childOption(
                ChannelOption.ALLOCATOR,
                isCharged ? ByteBufs.allocator(OffHeap.pooled(16 << 20)) : ByteBufAllocator.DEFAULT)
            .childHandler(
                new ChannelInboundHandlerAdapter() {
                  @Override
                  public void channelRead(ChannelHandlerContext context, Object read) {
                    var _ = context.writeAndFlush(read);
                  }
                })
            .bind(InetAddress.getLoopbackAddress(), 0);
    while (!binding.isDone()) {
      loop.runNow();
    }
    client = SocketChannel.open(binding.syncUninterruptibly().channel().localAddress());
    client.configureBlocking(false);
  }

  @TearDown
  public void disconnect() throws IOException {
    client.close();
    var _ = loop.shutdownGracefully(0, 1, SECONDS);
    while (!loop.isTerminated()) {
      loop.runNow();
    }
  }

  @Benchmark
  public void reply() throws IOException {
    if (client.write(message.clear()) < bytes) {
      throw new IOException("The socket did not take the whole message.");
    }
    for (message.clear(); message.hasRemaining(); client.read(message)) {
      loop.runNow();
    }
  }
}
