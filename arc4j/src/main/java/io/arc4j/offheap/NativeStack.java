package io.arc4j.offheap;

import io.arc4j.Scope;
import io.arc4j.Strong;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * One thread's scratch memory for native calls. Frames are arenas that close last in, first out,
 * and that allocate by moving a pointer.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "stack"}
 *
 * <p>Only the newest frame may allocate or close. Any other throws {@link IllegalStateException},
 * and any other thread {@link WrongThreadException}; neither changes anything. A frame's memory is
 * zeroed, and its segments throw once it has closed. Closing it again does nothing.
 *
 * <p>The stack grows in slabs, and keeps them for reuse until it closes.
 */
public final class NativeStack implements AutoCloseable {
  private static final long FIRST_SLAB_BYTES = 8 * 1024;
  private static final long MAX_DOUBLED_BYTES = 1024 * 1024;

  private final Thread thread = Thread.currentThread();
  private final OffHeap heap = OffHeap.unlimited();

  // Empty once closed. Those after the current one hold nothing.
  private final List<Strong<Block>> slabs = new ArrayList<>();

  // The current slab, and the addresses that bound its free part.
  private int slab;
  private long top;
  private long end;

  // The number of open frames. The stack does not point at them, so the JIT can remove them.
  private int depth;

  private NativeStack() {
    slabs.add(heap.allocate(FIRST_SLAB_BYTES));
    enter(0);
  }

  /**
   * Opens a stack for this thread.
   *
   * @return the stack
   */
  public static NativeStack open() {
    return new NativeStack();
  }

  /**
   * Opens a frame whose memory only this thread may use.
   *
   * @return the frame
   */
  @SuppressWarnings("MustBeClosedChecker") // The frame closes it.
  public Arena push() {
    checkOpen();
    return new Frame(Arena.ofConfined());
  }

  /**
   * Opens a frame whose memory any thread may use, such as the forks of a {@link Scope}. It is
   * still this thread that allocates from it and closes it. That costs what closing a shared arena
   * does.
   *
   * @return the frame
   */
  @SuppressWarnings("MustBeClosedChecker") // The frame closes it.
  public Arena pushShared() {
    checkOpen();
    return new Frame(Arena.ofShared());
  }

  /**
   * Frees the slabs. Does nothing if the stack is already closed.
   *
   * @throws IllegalStateException if a frame is still open, which changes nothing
   */
  @Override
  public void close() {
    checkThread();
    if (depth > 0) {
      throw new IllegalStateException(
          "NativeStack was closed while frame " + depth + " is open. Close its frames first.");
    }
    freeSlabsFrom(0);
  }

  /** For tests. */
  long reservedBytes() {
    return heap.usedBytes();
  }

  private long reserve(long bytes, long alignment) {
    long address = Libc.alignUp(top, alignment);
    if (bytes > end - address) {
      enterSlabWithRoom(bytes, alignment);
      address = Libc.alignUp(top, alignment);
    }
    top = address + bytes;
    return address;
  }

  private void enterSlabWithRoom(long bytes, long alignment) {
    int next = slab + 1;
    if (next == slabs.size() || !fits(slabs.get(next).get(), bytes, alignment)) {
      long doubled = Math.min(2 * slabs.get(slab).get().byteSize(), MAX_DOUBLED_BYTES);
      // Before the smaller ones are freed, so that a failure changes nothing.
      Strong<Block> larger = heap.allocate(Math.max(bytes, doubled), alignment);
      freeSlabsFrom(next);
      slabs.add(larger);
    }
    enter(next);
  }

  private static boolean fits(Block slab, long bytes, long alignment) {
    return bytes <= slab.address + slab.byteSize() - Libc.alignUp(slab.address, alignment);
  }

  private void enter(int index) {
    Block block = slabs.get(index).get();
    slab = index;
    top = block.address;
    end = block.address + block.byteSize();
  }

  private void freeSlabsFrom(int index) {
    while (slabs.size() > index) {
      slabs.removeLast().close();
    }
  }

  private void checkOpen() {
    checkThread();
    if (slabs.isEmpty()) {
      throw new IllegalStateException("NativeStack was used after close(). Open another.");
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void checkThread() {
    if (thread != Thread.currentThread()) {
      throw new WrongThreadException(
          "NativeStack belongs to "
              + thread
              + " but was used by "
              + Thread.currentThread()
              + ". Give each thread its own.");
    }
  }

  private void checkNewest(int frame, String action) {
    if (frame != depth) {
      throw new IllegalStateException(
          "NativeStack's frame "
              + frame
              + " cannot "
              + action
              + " while frame "
              + depth
              + " is open. Close the newer frames first.");
    }
  }

  private final class Frame implements Arena {
    private final Arena lifetime;
    private final int number;
    private final int firstSlab = slab;
    private final long bottom = top;

    Frame(Arena lifetime) {
      this.lifetime = lifetime;
      depth++;
      this.number = depth;
    }

    @Override
    public MemorySegment allocate(long bytes, long alignment) {
      checkThread();
      Libc.checkRequest(bytes, alignment);
      if (!scope().isAlive()) {
        throw new IllegalStateException(
            "NativeStack's frame " + number + " was used after close(). Push another.");
      }
      checkNewest(number, "allocate");
      return Libc.lend(reserve(bytes, alignment), bytes, lifetime).fill((byte) 0);
    }

    @Override
    public MemorySegment.Scope scope() {
      return lifetime.scope();
    }

    @Override
    public void close() {
      checkThread();
      if (scope().isAlive()) {
        checkNewest(number, "close");
        try {
          lifetime.close();
        } finally {
          // A native call may have refused the close, or a clean-up action thrown after it.
          if (!scope().isAlive()) {
            pop();
          }
        }
      }
    }

    private void pop() {
      checkNewest(number, "give its memory back"); // A clean-up action may have pushed a frame.
      if (slab != firstSlab) {
        enter(firstSlab);
      }
      top = bottom;
      depth--;
    }
  }
}
