package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.count.ControlBlock;
import io.arc4j.internal.count.Plan;
import io.arc4j.internal.owner.Owners;
import io.arc4j.offheap.pool.Extent;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.channels.AsynchronousByteChannel;
import java.nio.channels.AsynchronousFileChannel;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A range of native memory, from {@link OffHeap}. Share it through its handles, and reach its bytes
 * through a {@link View}.
 *
 * <p>Its deinit, if it has one, runs at the last strong close. Its bytes are freed once no unowned
 * handle remains either. Weak handles never hold them.
 */
public final class Block {
  static final Deinit<Block> NO_DEINIT = _ -> {};

  // A pool reuses the extent, but never the block or its counts. So a stale handle stays closed.
  final Extent extent;
  private final long bytes;

  // Whose budget is charged for it, or null for a slice or a mapping. The free clears it, so that a
  // stale handle does not keep a pool from trimming itself.
  @NotOwned @Nullable Allocator payer;

  // What the genuine handles point at. Set before the first of them is given out.
  private @Nullable ControlBlock<?> counts;

  private Block(Extent extent, long bytes, @Nullable Allocator payer) {
    this.payer = payer;
    this.extent = extent;
    this.bytes = bytes;
  }

  /** Returns the first handle to memory that an allocator has just given, or gives that back. */
  static Strong<Block> of(Allocator allocator, Extent extent, long bytes, boolean zero) {
    try {
      Block block = zero ? zeroed(allocator, extent, bytes) : unmanaged(allocator, extent, bytes);
      var counts = new Counts(block);
      block.counts = counts;
      return Owners.get().newHandle(counts);
    } catch (RuntimeException | Error failure) {
      allocator.release(extent, bytes);
      throw failure;
    }
  }

  /** Returns a block whose clean-up is the user's. It has no handle until {@link #manage}. */
  static Block unmanaged(@Nullable Allocator payer, Extent extent, long bytes) {
    return new Block(extent, bytes, payer);
  }

  /** Returns an {@linkplain #unmanaged unmanaged} block whose bytes have been cleared. */
  static Block zeroed(Allocator payer, Extent extent, long bytes) {
    long dirty = extent.dirtyBytes(bytes);
    if (dirty != 0) {
      Libc.zero(extent.address(), dirty);
    }
    return unmanaged(payer, extent, bytes);
  }

  /** Returns the first handle, or runs both clean-ups. */
  Strong<Block> manage(Deinit<Block> deinit, Deinit<Block> free) {
    return adoptFirst(Strong.of(this, deinit, free));
  }

  /**
   * Makes a block of a part of another. It keeps the whole alive, and is not charged again. A slice
   * of a slice does not keep memory for those between that nothing else holds.
   *
   * @param block the whole
   * @param offset where the part starts
   * @param bytes the size of the part
   * @return the part's first owner
   * @throws IndexOutOfBoundsException if the part is not within the whole
   */
  public static Strong<Block> slice(Strong<Block> block, long offset, long bytes) {
    Block of = requireNonNull(block, "block").get();
    Objects.checkFromIndexSize(offset, bytes, of.bytes);
    var part = new Block(new Part(of.whole(), of.address() + offset), bytes, /* payer= */ null);
    try (Strong<Block> pin = of.pinIfWrapped(block)) {
      return part.adoptFirst((pin == null ? block : pin).project(_ -> part));
    }
  }

  /**
   * Reads from a channel into the start of a block, and keeps the block alive until the read has
   * really ended.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "echo"}
   *
   * <p>Every failure goes to the future, which completes after the block has been let go.
   * Cancelling the future, or a time-out on it, does not stop the read. To stop it, close the
   * channel.
   *
   * @param from the channel
   * @param into an owner of the block, which stays the caller's
   * @return a future of the number of bytes read, or of -1 at the end
   */
  public static CompletableFuture<Integer> read(AsynchronousByteChannel from, Strong<Block> into) {
    requireNonNull(from, "from");
    return Transfer.once(
        requireNonNull(into, "into"), (buffer, _, handler) -> from.read(buffer, null, handler));
  }

  /**
   * Reads from a file into the start of a block, and keeps the block alive until the read has
   * really ended. Failures and cancellation are as for {@link #read(AsynchronousByteChannel,
   * Strong)}.
   *
   * @param from the channel
   * @param position where in the file to start
   * @param into an owner of the block, which stays the caller's
   * @return a future of the number of bytes read, or of -1 at the end
   */
  public static CompletableFuture<Integer> read(
      AsynchronousFileChannel from, long position, Strong<Block> into) {
    requireNonNull(from, "from");
    return Transfer.once(
        requireNonNull(into, "into"),
        (buffer, _, handler) -> from.read(buffer, position, null, handler));
  }

  /**
   * Writes all of a block to a channel, and keeps the block alive until that has really ended.
   * Failures and cancellation are as for {@link #read(AsynchronousByteChannel, Strong)}.
   *
   * @param to the channel
   * @param bytes an owner of the block, which stays the caller's
   * @return a future that completes once every byte has been written
   */
  public static CompletableFuture<@Nullable Void> write(
      AsynchronousByteChannel to, Strong<Block> bytes) {
    requireNonNull(to, "to");
    return Transfer.untilAllIsDone(
        requireNonNull(bytes, "bytes"), (buffer, _, handler) -> to.write(buffer, null, handler));
  }

  /**
   * Writes all of a block to a file, and keeps the block alive until that has really ended.
   * Failures and cancellation are as for {@link #read(AsynchronousByteChannel, Strong)}.
   *
   * @param to the channel
   * @param position where in the file to start
   * @param bytes an owner of the block, which stays the caller's
   * @return a future that completes once every byte has been written
   */
  public static CompletableFuture<@Nullable Void> write(
      AsynchronousFileChannel to, long position, Strong<Block> bytes) {
    requireNonNull(to, "to");
    return Transfer.untilAllIsDone(
        requireNonNull(bytes, "bytes"),
        (buffer, offset, handler) -> to.write(buffer, position + offset, null, handler));
  }

  /**
   * Returns the block's size.
   *
   * @return the size in bytes, as requested
   */
  public long byteSize() {
    return bytes;
  }

  /** Returns the block's size. */
  @Override
  public String toString() {
    return "Block[byteSize=" + bytes + "]";
  }

  long address() {
    return extent.address();
  }

  /**
   * Given a handle to this block, adds an owner that is sure to keep the bytes alive. Not every
   * {@code Strong<Block>} does: anyone can wrap what {@code get()} lends in a handle with counts of
   * its own. For such a handle this pins the bytes too, or throws if it is too late.
   */
  Strong<Block> own(Strong<Block> handle) {
    return isGenuine(handle) ? handle.retain() : pinned(handle);
  }

  /** Like {@link #own}, but returns null if the handle itself keeps the bytes alive. */
  @Nullable Strong<Block> pinIfWrapped(Strong<Block> handle) {
    return isGenuine(handle) ? null : pinned(handle);
  }

  boolean hasHeader() {
    return extent.hasHeader();
  }

  boolean isSlice() {
    return extent instanceof Part;
  }

  /** Gives back the bytes and their charge. */
  void release() {
    Allocator from = requireNonNull(payer);
    payer = null;
    from.release(extent, bytes);
  }

  /**
   * Returns a segment that dies with the arena, or with the mapping if this maps a file. The caller
   * keeps the bytes alive until the arena is closed.
   */
  MemorySegment lend(Arena arena) {
    return whole().extent instanceof Adopted adopted
        ? adopted.lend(address(), bytes, arena)
        : Libc.lend(address(), bytes, arena);
  }

  /** Returns a segment that nothing ever kills, even if this maps a file. */
  MemorySegment lendUnguarded() {
    MemorySegment lent = lend(Arena.global());
    MemorySegment unguarded = Libc.lend(lent.address(), bytes, Arena.global());
    return lent.isReadOnly() ? unguarded.asReadOnly() : unguarded;
  }

  /** Returns a part of the file's own mapping, for an operation that only a mapping has. */
  MemorySegment mapped(String operation) {
    if (whole().extent instanceof Adopted adopted && adopted.original.isMapped()) {
      return adopted.part(address(), bytes);
    }
    throw new UnsupportedOperationException(operation + "() needs a block that maps a file.");
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isGenuine(Strong<Block> handle) {
    return Owners.get().objectOf(handle) == counts;
  }

  private Block whole() {
    return extent instanceof Part part ? part.whole : this;
  }

  private Strong<Block> adoptFirst(Strong<Block> handle) {
    counts = Owners.get().objectOf(handle);
    VarHandle.storeStoreFence(); // As after a constructor, for a handle that is published racily.
    return handle;
  }

  /** A pin is an unowned count of the whole, which holds back its free but not its deinit. */
  private static Strong<Block> pinned(Strong<Block> handle) {
    try (Strong<Block> pin = handle.child(Block::pin, Block::unpin)) {
      if (!requireNonNull(pin.get().whole().counts).hasOwner()) {
        throw tooLate();
      }
      return pin.move();
    }
  }

  private Block pin() {
    if (!requireNonNull(whole().counts).tryIncrementUnowned()) {
      throw tooLate();
    }
    return this;
  }

  private void unpin() {
    ControlBlock<?> pinned = requireNonNull(whole().counts);
    if (pinned.decrementUnowned()) {
      Plan.lastUnownedLeft(pinned);
    }
  }

  private static IllegalStateException tooLate() {
    return new IllegalStateException(
        "Block was used after its last owner closed, through a handle that did not keep it alive."
            + " Share a block with retain(), and do not wrap what get() lends.");
  }

  /** Where a slice starts, and the block that it is a slice of, at any depth. */
  private static final class Part extends Extent {
    @NotOwned final Block whole;

    Part(Block whole, long address) {
      super(address);
      this.whole = whole;
    }
  }

  /** The control block of an allocated block that has no deinit. */
  private static final class Counts extends ControlBlock<Block> {
    Counts(Block block) {
      super(block);
    }

    @Override
    protected @Nullable Throwable free(Block block) {
      try {
        block.release();
        return null;
      } catch (RuntimeException | Error failure) {
        return failure;
      }
    }

    @Override
    protected Class<?> formerType() {
      return Block.class;
    }
  }
}
