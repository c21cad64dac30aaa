package io.arc4j.netty;

import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.IllegalReferenceCountException;
import io.netty.util.ReferenceCounted;

/**
 * Converts between handles and Netty's counted objects. Each result has one count, which is the
 * caller's. A call that consumes one of Netty's counts releases it even if the call throws.
 */
public final class ByteBufs {
  // The JDK makes no ByteBuffer that is larger.
  private static final long MAX_BYTES = Integer.MAX_VALUE - 8;

  private ByteBufs() {}

  /**
   * Returns an allocator whose direct buffers are charged to a budget, and named in leak reports.
   *
   * {@snippet class = "io.arc4j.netty.NettySnippets" region = "allocator"}
   *
   * <p>A direct buffer is charged for the largest capacity that it has had, and is not zeroed. One
   * that grows needs room for its old and its new bytes at once. Heap buffers are not charged.
   *
   * <p>If the budget has no room, the allocator throws an {@link OutOfMemoryError} whose cause is
   * the {@link io.arc4j.offheap.OffHeapLimitException}. Netty then fails the write, or closes the
   * channel that could not read.
   *
   * @param budget is charged for the buffers, and should as a rule come from {@link OffHeap#pooled}
   * @return the allocator, which any thread may use
   */
  public static ByteBufAllocator allocator(OffHeap budget) {
    return new BudgetAllocator(requireNonNull(budget, "budget"));
  }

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
      var buffer = new WrappedBuffer(view);
      return view.segment().isReadOnly() ? buffer.asReadOnly() : buffer;
    } catch (RuntimeException | Error failure) {
      view.close();
      throw failure;
    }
  }

  /**
   * Makes a block of a buffer's readable bytes, in a budget, and releases the buffer.
   *
   * {@snippet class = "io.arc4j.netty.NettySnippets" region = "adopt"}
   *
   * <p>The bytes are copied, so that no other holder of the buffer can change the block, and so
   * that a few bytes cannot keep a large buffer uncharged. No copy is needed if the buffer itself,
   * and not a slice, came from {@link #allocator} of this budget, and the caller has its only
   * count. The block then keeps the buffer's memory, and its charge.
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
      if (buffer instanceof BudgetBuffer ours && ours.isUniqueIn(budget)) {
        return ours.retainReadable();
      }
      try (Strong<Block> block = budget.allocateUninitialized(buffer.readableBytes())) {
        View.use(block, bytes -> buffer.getBytes(buffer.readerIndex(), bytes.asByteBuffer()));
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
}
