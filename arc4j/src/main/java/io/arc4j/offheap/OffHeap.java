package io.arc4j.offheap;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.internal.Headroom;
import io.arc4j.internal.Suppression;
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
import org.jspecify.annotations.Nullable;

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
    return newBlock(bytes, alignment, /* deinit= */ null);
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
   * open. Unmapping costs what closing a shared arena does.
   *
   * <p>This opens the file and closes it again. On POSIX systems, closing any descriptor of a file
   * drops every lock that the process has on it, SQLite's and {@link FileChannel#lock}'s too. To
   * map a locked file, pass its channel to {@link #map(FileChannel, FileChannel.MapMode, long,
   * long)}.
   *
   * <p>Do not truncate a mapped file. Reading the lost part with a segment's {@code get} throws
   * {@link InternalError}. But if native code reads it, or one of the JVM's own routines such as
   * {@link java.util.zip.CRC32}, the process ends with SIGBUS. If a file may shrink, read it
   * through its channel instead.
   *
   * @param file a regular file, which may be empty
   * @param mode how to map it; any mode but {@code READ_ONLY} needs the right to write
   * @return the block's first owner
   * @throws IOException if the file cannot be opened or mapped
   */
  public Strong<Block> map(Path file, FileChannel.MapMode mode) throws IOException {
    requireNonNull(file, "file");
    requireNonNull(mode, "mode");
    NativeStartup.ensure();
    Headroom.require(Headroom.TO_INITIALIZE);
    // Opening a pipe would block, and a directory fails with a message that explains nothing.
    if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
      throw new FileSystemException(file.toString(), /* other= */ null, "Not a regular file");
    }
    Set<StandardOpenOption> options = mode.equals(READ_ONLY) ? Set.of(READ) : Set.of(READ, WRITE);
    try (FileChannel channel = FileChannel.open(file, options);
        Strong<Block> block = map(channel, mode, 0, channel.size())) {
      channel.close(); // While the block is still guarded.
      return block.move();
    }
  }

  /**
   * Maps a part of a file that is open, and leaves it open, with its locks. The mapping does not
   * depend on the channel afterwards. In all else it is like {@link #map(Path,
   * FileChannel.MapMode)}.
   *
   * @param file the file's channel, which stays the caller's
   * @param mode how to map it, which the channel must allow
   * @param position where in the file the block starts
   * @param bytes the size of the block. A file that is open for writing grows to fit.
   * @return the block's first owner
   * @throws IllegalArgumentException if the position or the size is negative
   * @throws IOException if the file cannot be mapped
   */
  @SuppressWarnings("MustBeClosedChecker") // The block closes it.
  public Strong<Block> map(FileChannel file, FileChannel.MapMode mode, long position, long bytes)
      throws IOException {
    requireNonNull(file, "file");
    requireNonNull(mode, "mode");
    NativeStartup.ensure();
    Headroom.require(Headroom.TO_INITIALIZE);
    Arena arena = Arena.ofShared();
    Storage.Adopted storage;
    try {
      storage = new Storage.Adopted(file.map(mode, position, bytes, arena), _ -> arena.close());
    } catch (IOException | RuntimeException | Error failure) {
      arena.close();
      throw failure;
    }
    return Block.of(storage, storage.address(), bytes, /* deinit= */ null);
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
    boolean isGone = false;
    long bytes;
    Storage storage;
    try {
      isGone = !memory.scope().isAlive();
      if (isGone) {
        throw new IllegalArgumentException("Cannot adopt a segment whose arena is closed.");
      }
      bytes = memory.byteSize();
      NativeStartup.ensure();
      Headroom.require(Headroom.TO_CONTINUE);
      checkAdoptable(memory);
      storage =
          new Storage.Adopted(
              memory,
              original -> {
                try {
                  free.run(original);
                } finally {
                  budget.refund(bytes);
                }
              });
      budget.reserve(bytes);
    } catch (RuntimeException | Error refusal) {
      try {
        if (!isGone) {
          Strong.of(memory, free).close(); // With no room for a handle, it still runs free.
        }
      } catch (RuntimeException | Error later) {
        Suppression.add(refusal, later);
      }
      throw refusal;
    }
    budget.confirm(bytes);
    return Block.of(storage, memory.address(), bytes, /* deinit= */ null);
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

  private Strong<Block> newBlock(long bytes, long alignment, @Nullable Deinit<Block> deinit) {
    NativeStartup.ensure();
    Libc.checkRequest(bytes, alignment);
    var storage = Storage.Allocated.take(bytes, alignment, budget);
    return Block.of(storage, storage.data(alignment), bytes, deinit);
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
