package io.arc4j.offheap;

import static io.arc4j.offheap.Allocator.DEFAULT_ALIGNMENT;
import static java.util.Objects.requireNonNull;

import io.arc4j.Consumed;
import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.internal.NotOwned;
import io.arc4j.internal.Suppression;
import io.arc4j.offheap.pool.Extent;
import io.arc4j.offheap.pool.Pool;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * An allocator of native memory, with a budget and gauges. It needs no closing: each block is freed
 * by its own last close.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "allocate"}
 *
 * <p>{@link #pooled} is the fastest, and its limit bounds real memory. {@link #unlimited} and
 * {@link #withLimit} call {@code malloc} for each block, and count only the bytes that were asked
 * for. A {@link #child} is a budget within any of them.
 *
 * <p>Before any request is refused or waits, the {@linkplain #onPressure evictors} of the budget
 * that is full are asked to make room.
 *
 * <p>Any thread may use it. A call that throws has charged nothing. The budget is apart from the
 * JVM's {@code MaxDirectMemorySize}.
 */
public final class OffHeap {
  private static final String ROOT = "root";

  @NotOwned private final Allocator allocator;

  private OffHeap(Allocator allocator) {
    this.allocator = allocator;
  }

  /**
   * Makes an allocator that reuses memory, and never holds more of it than a limit.
   *
   * <p>The limit bounds {@link #reservedBytes}, which includes headers, rounding and caches, and so
   * it bounds resident memory. Before the pool refuses a request, it takes back all that it caches
   * for any thread. From a limit of 16 MiB up, blocks of any one size from 256 bytes to a sixteenth
   * of the limit fill at least 70% of it. That holds for aligned blocks too, if the size is a
   * multiple of the alignment. Room that blocks of one size have left serves blocks of another.
   *
   * <p>With no block out, the pool keeps at most 32 MiB. It gives that back at a {@link #trim}, or
   * once it is unreachable.
   *
   * @param limit the most that {@link #reservedBytes} may be
   * @return the allocator
   * @throws IllegalArgumentException if the limit is negative
   */
  public static OffHeap pooled(long limit) {
    checkLimit("limit", limit);
    NativeStartup.ensureForPool();
    var root = new Budget(ROOT, limit, /* parent= */ null, /* isInPool= */ true);
    return new OffHeap(new Allocator(root, new Pool(Pages.ofThisSystem(), limit, root)));
  }

  /**
   * Makes an allocator with gauges of its own, and no limit.
   *
   * @return the allocator
   */
  public static OffHeap unlimited() {
    return withLimit(Budget.NO_LIMIT);
  }

  /**
   * Makes an allocator that refuses to pass a limit.
   *
   * @param bytes the most that {@link #usedBytes} may be
   * @return the allocator
   * @throws IllegalArgumentException if the limit is negative
   */
  public static OffHeap withLimit(long bytes) {
    checkLimit("bytes", bytes);
    var root = new Budget(ROOT, bytes, /* parent= */ null, /* isInPool= */ false);
    return new OffHeap(new Allocator(root, /* pool= */ null));
  }

  /**
   * Makes a budget within this one, on the same memory: for one connection or one tenant, say. A
   * request charges the child and each of its ancestors, or none of them. A child sets no room
   * aside, and needs no closing: once it and its blocks have been dropped, it is forgotten.
   *
   * <p>With their headers and rounding, the blocks of a pool's child take at most twice its limit
   * plus 4 KiB. So blocks of a few bytes may be refused below the limit.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "child"}
   *
   * @param name names the child in a refusal
   * @param limit the most that the child's {@link #usedBytes} may be
   * @return the child
   * @throws IllegalArgumentException if the limit is negative
   */
  public OffHeap child(String name, long limit) {
    requireNonNull(name, "name");
    checkLimit("limit", limit);
    return new OffHeap(allocator.child(name, limit));
  }

  /**
   * Allocates zeroed bytes, aligned to 16.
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
    return Block.of(allocator, take(bytes, alignment), bytes, /* zero= */ true);
  }

  /**
   * Allocates bytes that a pool does not clear, aligned to 16. They are then zeroes, or what
   * earlier blocks of the same pool held, those of its other children too. They are never other
   * memory of the process, so an allocator that has no pool still clears them.
   *
   * @param bytes the size
   * @return the block's first owner
   */
  public Strong<Block> allocateUninitialized(long bytes) {
    return Block.of(allocator, take(bytes, DEFAULT_ALIGNMENT), bytes, /* zero= */ false);
  }

  /**
   * Allocates zeroed bytes, aligned to 16, or returns null if the budget has no room.
   *
   * @param bytes the size
   * @return the block's first owner, or null
   */
  public @Nullable Strong<Block> tryAllocate(long bytes) {
    checkRequest(bytes, DEFAULT_ALIGNMENT);
    Extent extent = allocator.take(bytes, DEFAULT_ALIGNMENT, Allocator.OnFull.EVICT_OR_NULL);
    return extent == null ? null : Block.of(allocator, extent, bytes, /* zero= */ true);
  }

  /**
   * Allocates zeroed bytes, aligned to 16, and waits for room if necessary.
   *
   * <p>Those who wait for one budget are served in order, so small requests do not starve a large
   * one. A request that waits for a full child does not delay that child's siblings. Calls that do
   * not wait take any room that there is, so that work which holds a block can finish.
   *
   * @param bytes the size
   * @param wait how long to wait; zero or less only looks
   * @return the block's first owner
   * @throws InterruptedException if this thread is interrupted before it has the block
   * @throws OffHeapLimitException if the time runs out, or at once if the request could never fit
   */
  public Strong<Block> allocate(long bytes, Duration wait) throws InterruptedException {
    requireNonNull(wait, "wait");
    checkRequest(bytes, DEFAULT_ALIGNMENT);
    var demand = new Demand.Allocating(allocator, bytes, DEFAULT_ALIGNMENT);
    Suppression.throwIfAny(demand.refusalForGood());
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return allocator.waiters.isEmpty() && demand.tryAgain() == null
        ? Block.of(allocator, requireNonNull(demand.extent()), bytes, /* zero= */ true)
        : new Request.Blocking(demand).await(wait);
  }

  /**
   * Allocates zeroed bytes once there is room, with no thread waiting. The request takes its turn
   * with those of {@link #allocate(long, Duration)}.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "allocateWhenAvailable"}
   *
   * <p>If there is room, the future is complete already. Otherwise it completes on the executor,
   * and never inside the close that made room, unless the executor runs its tasks there. If the
   * executor refuses, the future fails with the refusal. A callback that does run inside a close
   * delays the waiters after it, and must not wait for their futures.
   *
   * <p>To withdraw the request, cancel or complete the future, as {@code orTimeout} does. It has
   * then charged nothing. {@link io.arc4j.Handoff#abandon} also closes a block that has arrived.
   *
   * @param bytes the size
   * @param executor completes the future
   * @return a future of the block's first owner. If the request could never fit, it has failed
   *     already with an {@link OffHeapLimitException}.
   * @throws IllegalArgumentException if the size is negative
   */
  public CompletableFuture<Strong<Block>> allocateWhenAvailable(long bytes, Executor executor) {
    requireNonNull(executor, "executor");
    checkRequest(bytes, DEFAULT_ALIGNMENT);
    var demand = new Demand.Allocating(allocator, bytes, DEFAULT_ALIGNMENT);
    OffHeapLimitException never = demand.refusalForGood();
    return never == null
        ? new Request.Promised(demand, executor).start()
        : CompletableFuture.failedFuture(never);
  }

  /**
   * Allocates zeroed bytes with a layout's size and alignment.
   *
   * @param layout the layout
   * @return the block's first owner
   */
  public Strong<Block> allocate(MemoryLayout layout) {
    return allocate(requireNonNull(layout, "layout").byteSize(), layout.byteAlignment());
  }

  /**
   * Allocates zeroed bytes for a structure that needs a destructor.
   *
   * @param layout the layout
   * @param deinit runs at the last strong close, on a segment that is confined to that call
   * @return the block's first owner
   */
  public Strong<Block> allocate(MemoryLayout layout, Deinit<MemorySegment> deinit) {
    requireNonNull(layout, "layout");
    requireNonNull(deinit, "deinit");
    long bytes = layout.byteSize();
    checkRequest(bytes, layout.byteAlignment());
    Deinit<Block> destroy =
        block -> {
          try (Arena arena = Arena.ofConfined()) {
            deinit.run(block.lend(arena));
          }
        };
    Extent extent = take(bytes, layout.byteAlignment());
    Block block;
    Deinit<Block> free;
    try {
      block = Block.zeroed(allocator, extent, bytes);
      free = Block::release;
    } catch (OutOfMemoryError noRoom) {
      allocator.release(extent, bytes);
      throw noRoom;
    }
    return block.manage(destroy, free);
  }

  /**
   * Allocates a block that holds a copy of some bytes, aligned to 16.
   *
   * @param bytes a heap or native segment, such as {@code MemorySegment.ofArray(array)}
   * @return the block's first owner
   * @throws OffHeapLimitException if the budget has no room
   */
  public Strong<Block> copyOf(MemorySegment bytes) {
    try (Strong<Block> block = allocateUninitialized(requireNonNull(bytes, "bytes").byteSize());
        View view = View.confined(block)) {
      view.segment().copyFrom(bytes);
      return block.move();
    }
  }

  /**
   * Opens an arena whose memory is charged to this budget, and is freed by the arena's close. Like
   * {@link Arena#ofConfined}, it belongs to this thread and gives zeroed segments. Its {@code
   * allocate} throws {@link OffHeapLimitException} if the budget has no room.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "arena"}
   *
   * @return the arena
   */
  public Arena openArena() {
    NativeStartup.ensure();
    return new BudgetArena(this);
  }

  /**
   * Maps the whole of a file. The mapping counts in {@link #mappedBytes}, and not against the
   * limit. It keeps no descriptor open. Unmapping costs what closing a shared arena does. If a
   * native call or a channel is still using the mapping at the last close, it is unmapped once that
   * has ended.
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
    NativeStartup.ensureForMapping();
    return Mapping.of(allocator.budget, file, mode);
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
  public Strong<Block> map(FileChannel file, FileChannel.MapMode mode, long position, long bytes)
      throws IOException {
    requireNonNull(file, "file");
    requireNonNull(mode, "mode");
    NativeStartup.ensureForMapping();
    return Mapping.of(allocator.budget, file, mode, position, bytes);
  }

  /**
   * Takes over memory that something else allocated, and charges its size to the budget. If this
   * throws, it has run {@code free}, unless the memory was gone already.
   *
   * <p>The block is only as safe as this promise of the caller's: the memory is as large as the
   * segment says, and from now on nothing but {@code free} releases it. If it maps a file, write it
   * with {@link View#force}: the JDK knows a view's segment as mapped only if it came from {@code
   * map}.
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
    Block block;
    Deinit<Block> freeAndRefund;
    try {
      isGone = !memory.scope().isAlive();
      if (isGone) {
        throw new IllegalArgumentException("Cannot adopt a segment whose arena is closed.");
      }
      long bytes = memory.byteSize();
      NativeStartup.ensure();
      Adopted.check(memory);
      var extent = new Adopted(memory, /* isOwnMapping= */ false);
      block = Block.unmanaged(allocator, extent, bytes);
      freeAndRefund =
          adopted -> {
            try {
              free.run(memory);
            } finally {
              adopted.release();
            }
          };
      new Demand.Adopting(allocator, extent, bytes).meet();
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
    return block.manage(Block.NO_DEINIT, freeAndRefund);
  }

  /**
   * Moves a block's charge to this budget, as when one stage hands its work to the next. The bytes
   * stay where they are. A budget that the block is in both before and after needs no room.
   *
   * @param block an owner of a whole block, allocated or adopted, which stays the caller's
   * @throws IllegalArgumentException for a slice, a mapping, or a block whose budget has another
   *     root
   * @throws OffHeapLimitException if there is no room. The charge then stays where it was.
   */
  public void recharge(Strong<Block> block) {
    try (Strong<Block> owner = requireNonNull(block, "block").get().own(block)) {
      new Recharge(allocator, owner.get()).meet();
    }
  }

  /**
   * Registers an evictor, which gives up memory when someone needs it.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "pressure"}
   *
   * <p>Before a request is refused or waits, the evictors of the budget that is full and of its
   * descendants are called in turn. That ends when the request fits, when all have returned false,
   * or when 100 calls in a row have returned true and freed nothing. While a request waits, they
   * are asked again at least every 50 ms. None is called for a request that could never fit, or for
   * an evictor's own request. In a pool, a large request may evict much more than its size.
   *
   * <p>An evictor should be quick. It may run on any thread, and on several at once, but under none
   * of arc4j's locks. What it throws goes to the requester, or to the log if that has left.
   *
   * @param evictOne closes something that it can do without, or returns false if it has nothing
   *     left
   * @return a handle whose last close ends the registration. That does not wait for a call that has
   *     begun.
   */
  public Strong<BooleanSupplier> onPressure(BooleanSupplier evictOne) {
    var entry = new Evictors.Entry(allocator.budget, requireNonNull(evictOne, "evictOne"));
    try (Strong<BooleanSupplier> registration = Strong.of(evictOne, entry)) {
      entry.register();
      allocator.pressure.keepAsking();
      return registration.move();
    }
  }

  /**
   * Reads the gauge of allocated and adopted blocks that have not been freed, its children's among
   * them.
   *
   * @return the sum of their sizes, as requested: without headers or padding
   */
  public long usedBytes() {
    return allocator.budget.used();
  }

  /**
   * Reads the gauge's high-water mark.
   *
   * @return the most that {@link #usedBytes} has been
   */
  public long peakBytes() {
    return allocator.budget.peak();
  }

  /**
   * Reads the gauge of real memory. For a pool, that is all that it holds from the system, with
   * headers, rounding and caches, and all that it has adopted. A child, or an allocator with no
   * pool, holds only what it uses.
   *
   * @return at least {@link #usedBytes}, and at most {@link #limit} unless that has been lowered
   */
  public long reservedBytes() {
    return allocator.reservedBy(allocator.budget);
  }

  /**
   * Reads the gauge of files that this allocator and its children have mapped.
   *
   * @return the sum of the sizes of the mappings that have not been unmapped
   */
  public long mappedBytes() {
    return allocator.budget.mapped();
  }

  /**
   * Returns this budget's own limit. An ancestor's may be lower.
   *
   * @return the limit in bytes, or {@code Long.MAX_VALUE} if there is none
   */
  public long limit() {
    return allocator.budget.limit;
  }

  /**
   * Changes this budget's own limit. Open blocks stay, so the gauges may exceed it until they are
   * closed. A pool gives what is over the limit back to the system as soon as it is free.
   *
   * <p>Requests that are waiting here or in a descendant fail if they can now never fit. So a limit
   * of 0 shuts a budget down: it refuses all but empty requests.
   *
   * @param bytes the new limit
   * @throws IllegalArgumentException if the limit is negative
   */
  public void setLimit(long bytes) {
    checkLimit("bytes", bytes);
    allocator.setLimit(bytes);
  }

  /**
   * Gives all that the pool caches back to the system. A child trims the whole of its pool. With no
   * pool, this does nothing.
   */
  public void trim() {
    allocator.trim();
  }

  /** Returns the budget's name and its gauges. */
  @Override
  public String toString() {
    return "OffHeap[name=%s, used=%s, peak=%s, reserved=%s, mapped=%s, limit=%s]"
        .formatted(
            allocator.budget.name,
            usedBytes(),
            peakBytes(),
            reservedBytes(),
            mappedBytes(),
            limit());
  }

  private Extent take(long bytes, long alignment) {
    checkRequest(bytes, alignment);
    return requireNonNull(allocator.take(bytes, alignment, Allocator.OnFull.EVICT_OR_THROW));
  }

  private static void checkRequest(long bytes, long alignment) {
    NativeStartup.ensure();
    Libc.checkRequest(bytes, alignment);
  }

  private static void checkLimit(String parameter, long limit) {
    if (limit < 0) {
      throw new IllegalArgumentException(
          "The limit must not be negative (" + parameter + "=" + limit + ").");
    }
  }
}
