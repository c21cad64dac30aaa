package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.internal.Counted;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Inspector;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A range of native memory, from {@link OffHeap}. Share it through its handles, and reach its bytes
 * through a {@link View}.
 *
 * <p>Its deinit, if it has one, runs at the last strong close. Its bytes are freed once no unowned
 * handle remains either. Weak handles never hold them.
 */
public final class Block {
  private static final Deinit<Block> NO_DEINIT = _ -> {};
  private static final Deinit<Block> FREE = block -> block.storage.free();

  final Storage storage;
  final long address;
  private final long bytes;

  // The block that this is a slice of, at any depth, or null.
  private final transient @Nullable Block whole;

  // The first handle, open or not, by which own() knows the others. Transient tells a leak report
  // that it owns nothing.
  private transient @Nullable Strong<Block> first;

  private Block(Storage storage, long address, long bytes, @Nullable Block whole) {
    this.storage = storage;
    this.address = address;
    this.bytes = bytes;
    this.whole = whole;
  }

  /** Returns the first handle to the whole of some storage, or gives the storage back. */
  static Strong<Block> of(
      Storage storage, long address, long bytes, @Nullable Deinit<Block> deinit) {
    Block block;
    try {
      block = new Block(storage, address, bytes, /* whole= */ null);
    } catch (VirtualMachineError noRoom) {
      storage.giveBackAfter(noRoom);
      throw noRoom;
    }
    return block.adoptFirst(Strong.of(block, deinit == null ? NO_DEINIT : deinit, FREE));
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
    var part = new Block(of.storage, of.address + offset, bytes, of.whole());
    try (Strong<Block> pin = of.isGenuine(block) ? null : pinned(block)) {
      return part.adoptFirst((pin == null ? block : pin).project(_ -> part));
    }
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

  /**
   * Given a handle to this block, adds an owner that is sure to keep the bytes alive. Not every
   * {@code Strong<Block>} does: anyone can wrap what {@code get()} lends in a handle with counts of
   * its own. For such a handle this pins the storage too, or throws if it is too late.
   */
  Strong<Block> own(Strong<Block> handle) {
    return isGenuine(handle) ? handle.retain() : pinned(handle);
  }

  boolean hasHeader() {
    return whole == null && storage instanceof Storage.Allocated;
  }

  MemorySegment lend(Arena arena) {
    return storage.lend(address, bytes, arena);
  }

  MemorySegment mapped(String operation) {
    return storage.mapped(address, bytes, operation);
  }

  private boolean isGenuine(Strong<Block> handle) {
    return handle.sharesCountsWith(requireNonNull(first));
  }

  private Block whole() {
    return whole == null ? this : whole;
  }

  private Strong<Block> adoptFirst(Strong<Block> handle) {
    first = handle;
    VarHandle.storeStoreFence(); // As after a constructor, for a handle that is published racily.
    return handle;
  }

  private static Strong<Block> pinned(Strong<Block> handle) {
    Headroom.require(Headroom.TO_START);
    try (Strong<Block> pin = handle.child(Block::pin, block -> block.storage.unpin())) {
      Counted whole = Inspector.targetOf(requireNonNull(pin.get().whole().first));
      if (!requireNonNull(whole).hasOwner()) {
        throw tooLate();
      }
      return pin.move();
    }
  }

  private Block pin() {
    if (!storage.tryPin()) {
      throw tooLate();
    }
    return this;
  }

  private static IllegalStateException tooLate() {
    return new IllegalStateException(
        "Block was used after its last owner closed, through a handle that did not keep it alive."
            + " Share a block with retain(), and do not wrap what get() lends.");
  }
}
