package io.arc4j.offheap;

import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.internal.Suppression;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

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
 * <p>The stack grows in slabs, and keeps them for reuse until it closes. Once its thread has ended,
 * any thread may close it.
 */
public final class NativeStack implements Owner {
  private final Thread thread = Thread.currentThread();

  // Those of the open shared frames, oldest first. Their segments can outlive the thread.
  private final List<Arena> sharedLifetimes = new ArrayList<>();

  private final AtomicInteger orphanClosers = new AtomicInteger();

  private final StackMemory slabs = new StackMemory();

  // A handle, so that leak tracking sees a stack that is never closed.
  private final Strong<StackMemory> owner = Strong.of(slabs);

  // The number of open frames. The stack does not point at them, so the JIT can remove them.
  private int depth;

  private NativeStack() {}

  /**
   * Opens a stack for this thread.
   *
   * @return the stack
   */
  public static NativeStack open() {
    NativeStartup.ensure();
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
    return new Frame(Arena.ofConfined(), /* shared= */ false);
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
    return new Frame(Arena.ofShared(), /* shared= */ true);
  }

  /**
   * Frees the slabs. Does nothing if the stack is already closed. If the stack's thread has ended,
   * this also ends the frames that it left open.
   *
   * @throws IllegalStateException if a frame is still open, which changes nothing
   * @throws WrongThreadException if the stack's thread is another, and is still alive
   */
  @Override
  public void close() {
    if (isOrphan()) {
      closeOrphan();
      return;
    }
    checkThread();
    if (depth > 0) {
      throw new IllegalStateException(
          "NativeStack was closed while frame " + depth + " is open. Close its frames first.");
    }
    owner.close();
  }

  /** Nobody can use a confined frame of a thread that has ended, so only shared ones matter. */
  private void closeOrphan() {
    if (orphanClosers.getAndIncrement() != 0) {
      return; // Only the first knows when the last access to a frame is over.
    }
    Throwable failure = null;
    for (Arena lifetime : sharedLifetimes.reversed()) {
      try {
        if (lifetime.scope().isAlive()) {
          lifetime.close();
        }
      } catch (RuntimeException | Error e) {
        failure = Suppression.first(failure, e);
      }
    }
    // A native call may have refused a close. Its memory must then stay.
    if (sharedLifetimes.stream().noneMatch(lifetime -> lifetime.scope().isAlive())) {
      owner.close();
    } else {
      orphanClosers.set(0);
    }
    Suppression.throwIfAny(failure);
  }

  Strong<?> owner() {
    return owner;
  }

  boolean isOrphan() {
    return !thread.isAlive();
  }

  private void checkOpen() {
    checkThread();
    if (!owner.isOpen()) {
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
    private final int firstSlab = slabs.index();
    private final long bottom = slabs.top();
    private final boolean shared;
    private boolean popped;

    Frame(Arena lifetime, boolean shared) {
      this.lifetime = lifetime;
      this.shared = shared;
      if (shared) {
        sharedLifetimes.add(lifetime);
      }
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
      return Libc.lend(slabs.reserve(bytes, alignment), bytes, lifetime).fill((byte) 0);
    }

    @Override
    public MemorySegment.Scope scope() {
      return lifetime.scope();
    }

    @Override
    public void close() {
      checkThread();
      if (popped) {
        return;
      }
      checkNewest(number, "close");
      try {
        if (scope().isAlive()) {
          lifetime.close();
        }
      } finally {
        // A native call may have refused the close, or a clean-up action thrown after it.
        if (!scope().isAlive()) {
          checkNewest(number, "give its memory back"); // Such an action may have pushed a frame.
          slabs.moveTo(firstSlab, bottom);
          if (shared) {
            sharedLifetimes.removeLast();
          }
          depth--;
          popped = true;
        }
      }
    }
  }
}
