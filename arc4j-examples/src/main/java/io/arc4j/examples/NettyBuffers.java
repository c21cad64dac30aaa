package io.arc4j.examples;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.netty.buffer.ByteBuf;

/** The two crossings between Netty's counts and handles. */
final class NettyBuffers {
  private NettyBuffers() {}

  /** Takes over the caller's Netty count. All the handles hold that one between them. */
  static Strong<ByteBuf> own(@Consumed ByteBuf buffer) {
    return Strong.of(buffer, ByteBuf::release);
  }

  /** Returns a Netty count for a call that will release it, such as a channel's write. */
  static ByteBuf forNetty(Strong<ByteBuf> buffer) {
    return buffer.use(ByteBuf::retainedDuplicate);
  }
}
