package io.arc4j.netty;

import io.arc4j.Handoff;
import io.arc4j.OwningQueue;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The examples in the Javadoc and the manual. The tests run them. */
final class NettySnippets {
  private NettySnippets() {}

  static ServerBootstrap chargeTo(OffHeap tenant, ServerBootstrap server) {
    // @start region="allocator"
    server.childOption(ChannelOption.ALLOCATOR, ByteBufs.allocator(tenant));
    // @end
    return server;
  }

  // @start region="wrap"
  static ChannelFuture send(Channel channel, Strong<Block> block) {
    // The channel releases the buffer, whether or not the write succeeds.
    return channel.writeAndFlush(ByteBufs.wrap(block));
  }

  // @end

  static final class Receiver extends ChannelInboundHandlerAdapter {
    private final OffHeap budget;
    private final OwningQueue<Strong<Block>> received;

    Receiver(OffHeap budget, OwningQueue<Strong<Block>> received) {
      this.budget = budget;
      this.received = received;
    }

    // @start region="adopt"
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      if (!received.offer(ByteBufs.adopt(budget, (ByteBuf) message))) {
        var _ = context.close(); // The queue was full, and has closed the block.
      }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      var _ = context.close(); // If the budget was full, the stream now has a gap.
    }

    // @end

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      received.finish();
    }
  }

  // @start region="own"
  static CompletableFuture<Integer> parse(Executor workers, ByteBuf message) {
    // Released once, whether the task runs, fails, is rejected or is cancelled.
    return Handoff.submit(workers, ByteBufs.own(message), ByteBuf::readInt);
  }
  // @end
}
