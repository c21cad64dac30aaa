package io.arc4j.offheap;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.Strong;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;

/**
 * An allocator of native memory, with a budget and gauges. It needs no closing: each block is freed
 * by its own last close.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "allocate"}
 *
 * <p>Any thread may use it. A call that throws has charged nothing. The budget is apart from the
 * JVM's {@code MaxDirectMemorySize}.
 */
public final class OffHeap {
  private static final long DEFAULT_ALIGNMENT = 16;

  private static final Deinit<Block> NO_DEINIT = _ -> {};

  private final Budget budget;

  private OffHeap(long limit) {
    this.budget = new Budget(limit);
  }

  /**
   * Makes an allocator with gauges of its own, and no limit.
   *
   * @return the allocator
   */
  public static OffHeap unlimited() {
    return new OffHeap(Budget.NO_LIMIT);
  }

  /**
   * Makes an allocator that refuses to pass a limit.
   *
   * @param bytes the most that {@link #usedBytes} may be
   * @return the allocator
   * @throws IllegalArgumentException if the limit is negative
   */
  public static OffHeap withLimit(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("The limit must not be negative (bytes=" + bytes + ").");
    }
    return new OffHeap(bytes);
  }

  /**
   * Does as {@link #allocate(long, long)}, with an alignment of 16.
   *
   * @param bytes the size
   * @return the block's first owner
   */
  public Strong<Block> allocate(long bytes) {
    return allocate(bytes, DEFAULT_ALIGNMENT);
  }

  /**
   * Allocates zeroed memory.
   *
   * @param bytes the size, which may be zero
   * @param alignment a power of two
   * @return the block's first owner
   * @throws IllegalArgumentException if the size is negative or the alignment is not such a power
   * @throws OffHeapLimitException if the budget has no room
   * @throws OutOfMemoryError if the system has none
   */
  public Strong<Block> allocate(long bytes, long alignment) {
    return newBlock(bytes, alignment, NO_DEINIT);
  }

  /**
   * Does as {@link #allocate(long, long)}, with a layout's size and alignment.
   *
   * @param layout the layout
   * @return the block's first owner
   */
  public Strong<Block> allocate(MemoryLayout layout) {
    return allocate(requireNonNull(layout, "layout").byteSize(), layout.byteAlignment());
  }

  /**
   * Does as {@link #allocate(MemoryLayout)}, for a structure that needs a destructor.
   *
   * @param layout the layout
   * @param deinit runs at the last strong close, on a segment that is confined to that call
   * @return the block's first owner
   */
  public Strong<Block> allocate(MemoryLayout layout, Deinit<MemorySegment> deinit) {
    requireNonNull(layout, "layout");
    requireNonNull(deinit, "deinit");
    return newBlock(
        layout.byteSize(),
        layout.byteAlignment(),
        block -> {
          try (Arena arena = Arena.ofConfined()) {
            deinit.run(block.lend(arena));
          }
        });
  }

  /**
   * Maps the whole of a file. The mapping is not charged to the budget, and keeps no descriptor
   * open. Unmapping costs what closing a shared arena does. If the file is truncated meanwhile,
   * reading what it lost throws {@link InternalError}.
   *
   * @param file a regular file, which may be empty
   * @param mode how to map it; any mode but {@code READ_ONLY} needs the right to write
   * @return the block's first owner
   * @throws IOException if the file cannot be opened or mapped
   */
  @SuppressWarnings("MustBeClosedChecker") // The block closes it.
  public Strong<Block> map(Path file, FileChannel.MapMode mode) throws IOException {
    requireNonNull(file, "file");
    requireNonNull(mode, "mode");
    Libc.checkAccess();
    // Opening a pipe would block, and a directory fails with a message that explains nothing.
    if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
      throw new FileSystemException(file.toString(), /* other= */ null, "Not a regular file");
    }
    Set<StandardOpenOption> options = mode.equals(READ_ONLY) ? Set.of(READ) : Set.of(READ, WRITE);
    Arena arena = Arena.ofShared();
    MemorySegment mapping;
    try (FileChannel channel = FileChannel.open(file, options)) {
      mapping = channel.map(mode, 0, channel.size(), arena);
    } catch (IOException | RuntimeException | Error failure) {
      arena.close();
      throw failure;
    }
    return wrap(mapping, _ -> arena.close());
  }

  /**
   * Takes over memory that something else allocated, and charges its size to the budget. If this
   * throws, it has run {@code free}, unless the memory was gone already.
   *
   * <p>The block is only as safe as this promise of the caller's: the memory is as large as the
   * segment says, and from now on nothing but {@code free} releases it.
   *
   * @param memory a native segment; give a bare pointer its size with {@code reinterpret} first
   * @param free is given {@code memory} once, on whichever thread closes last
   * @return the block's first owner
   * @throws IllegalArgumentException if the segment is on the heap, null, dead or without a size
   * @throws OffHeapLimitException if the budget has no room
   */
  public Strong<Block> adopt(@Consumed MemorySegment memory, Deinit<MemorySegment> free) {
    requireNonNull(memory, "memory");
    requireNonNull(free, "free");
    if (!memory.scope().isAlive()) {
      throw new IllegalArgumentException("Cannot adopt a segment whose arena is closed.");
    }
    try {
      Libc.checkAccess();
      checkAdoptable(memory);
      budget.charge(memory.byteSize());
    } catch (RuntimeException refusal) {
      try (Strong<MemorySegment> _ = Strong.of(memory, free)) {
        throw refusal;
      }
    }
    return wrap(
        memory,
        original -> {
          try {
            free.run(original);
          } finally {
            budget.refund(original.byteSize());
          }
        });
  }

  /**
   * Reads the gauge of allocated and adopted blocks that have not been freed.
   *
   * @return the sum of their sizes, as requested: without headers or padding
   */
  public long usedBytes() {
    return budget.used();
  }

  /**
   * Reads the gauge's high-water mark.
   *
   * @return the most that {@link #usedBytes} has been
   */
  public long peakBytes() {
    return budget.peak();
  }

  private Strong<Block> newBlock(long bytes, long alignment, Deinit<Block> deinit) {
    Libc.checkRequest(bytes, alignment);
    budget.checkLimit(bytes);
    long start = Libc.allocate(ExportHeader.BYTES, bytes, alignment);
    // Only now, so that a request which the system refuses never crowds out another thread's.
    try {
      budget.charge(bytes);
    } catch (OffHeapLimitException overtaken) {
      Libc.free(start);
      throw overtaken;
    }
    long data = Libc.alignUp(start + ExportHeader.BYTES, alignment);
    return Block.of(new Storage.Allocated(start, bytes, budget), data, bytes, deinit);
  }

  private static Strong<Block> wrap(MemorySegment memory, Deinit<MemorySegment> free) {
    return Block.of(
        new Storage.Adopted(memory, free), memory.address(), memory.byteSize(), NO_DEINIT);
  }

  private static void checkAdoptable(MemorySegment memory) {
    if (!memory.isNative()) {
      throw new IllegalArgumentException("Cannot adopt a heap segment. Copy it into a new block.");
    } else if (memory.address() == 0) {
      throw new IllegalArgumentException("Cannot adopt a null pointer. Did its allocation fail?");
    } else if (memory.byteSize() == 0 || memory.byteSize() == Long.MAX_VALUE) {
      throw new IllegalArgumentException(
          "Cannot adopt a segment without a size (byteSize="
              + memory.byteSize()
              + "). Give it one with reinterpret().");
    }
  }
}
