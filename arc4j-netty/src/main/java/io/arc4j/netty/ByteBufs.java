package io.arc4j.netty;

import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.util.IllegalReferenceCountException;
import io.netty.util.ReferenceCounted;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/**
 * Converts between handles and Netty's counted objects. Each result has one count, which is the
 * caller's. A call that consumes one of Netty's counts releases it even if the call throws.
 */
public final class ByteBufs {
  // The JDK makes no ByteBuffer that is larger.
  private static final long MAX_BYTES = Integer.MAX_VALUE - 8;

  private ByteBufs() {}

  /**
   * Returns a buffer over a block's own bytes. The buffer is another owner of the block, until its
   * last {@code release} on any thread.
   *
   * {@snippet class = "io.arc4j.netty.NettySnippets" region = "wrap"}
   *
   * <p>The buffer is readable from 0 to the block's size, and cannot grow. It is read-only if the
   * block is. As with any buffer of Netty's, do not touch what its {@code nioBuffer} returned after
   * the last release.
   *
   * @param block an owner of the block, which stays the caller's
   * @return the buffer
   * @throws IllegalArgumentException if the block is too large for a buffer, at about 2 GiB
   */
  public static ByteBuf wrap(Strong<Block> block) {
    long bytes = requireNonNull(block, "block").get().byteSize();
    if (bytes > MAX_BYTES) {
      throw new IllegalArgumentException(
          "The block is too large for a ByteBuf (byteSize=%s, limit=%s). Wrap each Block.slice of it."
              .formatted(bytes, MAX_BYTES));
    }
    View view = View.unchecked(block);
    try {
      return ViewBuffers.over(view);
    } catch (RuntimeException | Error failure) {
      view.close();
      throw failure;
    }
  }

  /**
   * Makes a block of a buffer's readable bytes, and charges their size to a budget.
   *
   * {@snippet class = "io.arc4j.netty.NettySnippets" region = "adopt"}
   *
   * <p>If the bytes are direct and in one piece, the block is over those same bytes. It is then
   * read-only if the buffer is, and it releases the buffer when it is freed. Until then, nobody who
   * holds another count of the buffer may change its capacity or discard its read bytes, since
   * Netty would move the memory. Any other buffer is copied, and released before this returns.
   *
   * @param budget is charged for the block
   * @param buffer one count of the buffer
   * @return the block's first owner
   * @throws io.arc4j.offheap.OffHeapLimitException if the budget has no room
   * @throws IllegalReferenceCountException if the buffer has been released
   */
  public static Strong<Block> adopt(OffHeap budget, @Consumed ByteBuf buffer) {
    requireNonNull(buffer, "buffer");
    try (Strong<ByteBuf> owner = own(buffer)) {
      requireNonNull(budget, "budget");
      ByteBuffer[] pieces = buffer.isReadable() ? buffer.nioBuffers() : new ByteBuffer[0];
      if (pieces.length == 1 && pieces[0].isDirect()) {
        return share(budget, MemorySegment.ofBuffer(pieces[0]), owner);
      }
      try (Strong<Block> block = budget.allocateUninitialized(buffer.readableBytes())) {
        copy(pieces, block);
        owner.close(); // While the block is still guarded.
        return block.move();
      }
    }
  }

  /**
   * Takes over one of Netty's counts. All the handles hold that one between them, and the last
   * close releases it.
   *
   * {@snippet class = "io.arc4j.netty.NettySnippets" region = "own"}
   *
   * @param counted one count of a buffer, a message or any other counted object
   * @param <T> its type
   * @return the first owner
   * @throws IllegalReferenceCountException if it has been released
   */
  public static <T extends ReferenceCounted> Strong<T> own(@Consumed T counted) {
    if (requireNonNull(counted, "counted").refCnt() == 0) {
      throw new IllegalReferenceCountException(
          counted.getClass().getName() + " was released before arc4j could take it over.");
    }
    return Strong.of(counted, ReferenceCounted::release);
  }

  private static Strong<Block> share(OffHeap budget, MemorySegment bytes, Strong<ByteBuf> owner) {
    Strong<ByteBuf> kept = owner.move();
    return budget.adopt(bytes, _ -> kept.close()); // If it throws, it has run this.
  }

  private static void copy(ByteBuffer[] pieces, Strong<Block> to) {
    try (View view = View.confined(to)) {
      ByteBuffer target = view.segment().asByteBuffer();
      for (ByteBuffer piece : pieces) {
        target.put(piece.duplicate());
      }
    }
  }
}
