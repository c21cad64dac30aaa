package io.arc4j.offheap;

import static java.util.Objects.requireNonNull;

import io.arc4j.Borrowed;
import io.arc4j.Consumed;
import io.arc4j.Owner;
import io.arc4j.Strong;
import io.arc4j.Use;
import io.arc4j.internal.Collected;
import io.arc4j.internal.Platform;
import io.arc4j.internal.count.Teardown;
import io.arc4j.internal.owner.Owners;
import io.arc4j.internal.trace.Tracking;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * An owner of a block, and the only way to its bytes. Once the view is closed, its segment throws,
 * and so does every slice and buffer that was made from that. There are two exceptions. One is an
 * {@link #unchecked} view. The other is a view of a mapped file, which lends the real mapping: that
 * segment throws once the file has been unmapped.
 *
 * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "view"}
 *
 * <p>To use a block on several threads, pass handles around and let each thread open a {@link
 * #confined} view. Views do not order their threads' accesses to the bytes, but every access
 * through a view <i>happens-before</i> the block's deinit. (A view of a handle that someone wrapped
 * around a borrowed block keeps the bytes, but not the deinit, waiting.)
 */
public final class View implements Owner {
  // The count keeps the bytes alive while the arena is, and the arena kills the segment. That is a
  // shared arena's safety, and for a confined view it needs no handshake with the other threads.
  private final Strong<Block> owner;
  private final @Nullable Arena arena; // Null if it is unchecked.
  private final MemorySegment segment;

  private final boolean isConfined;
  private boolean isWatched; // A race only watches twice.

  private View(
      @Nullable Arena arena,
      MemorySegment segment,
      boolean isConfined,
      @Consumed Strong<Block> owner) {
    this.isConfined = isConfined;
    this.arena = arena;
    this.segment = segment;
    this.owner = owner;
  }

  /**
   * Lends a block's bytes to a function, as a confined view would. The block stays alive until the
   * function returns, and the segment is dead afterwards.
   *
   * {@snippet class = "io.arc4j.offheap.OffHeapSnippets" region = "use"}
   *
   * @param block an owner of the block, which stays the caller's
   * @param body borrows the segment
   * @param <R> what it returns
   * @param <X> what it throws
   * @return what {@code body} returns
   * @throws X if {@code body} does
   */
  public static <R extends @Nullable Object, X extends Throwable> R use(
      Strong<Block> block, Use<? super MemorySegment, ? extends R, X> body) throws X {
    requireNonNull(body, "body");
    try (Strong<Block> pin = requireNonNull(block, "block").get().pinIfWrapped(block)) {
      return (pin == null ? block : pin)
          .use(of -> {
            try (Arena arena = Arena.ofConfined()) {
              return body.apply(of.lend(arena));
            }
          });
    }
  }

  /**
   * Opens a view that only this thread can use or close, and that is cheap to do both with. For an
   * asynchronous channel, use {@link Block#read} and {@link Block#write} instead.
   *
   * @param block an owner of the block, which stays the caller's
   * @return the view
   */
  @SuppressWarnings("MustBeClosedChecker") // The view closes it.
  public static View confined(Strong<Block> block) {
    Block of = requireNonNull(block, "block").get();
    Arena arena = Arena.ofConfined();
    MemorySegment segment = of.lend(arena);
    Strong<Block> owner = of.own(block);
    // Allocated last, so that its stores need no GC barriers. With them this method compiles to
    // more than the JIT will inline, and then nothing that it allocates can be optimised away.
    try {
      return new View(arena, segment, /* isConfined= */ true, owner);
    } catch (OutOfMemoryError noRoom) {
      owner.close();
      throw noRoom;
    }
  }

  /**
   * Opens a view that any thread can use or close. Closing it takes tens of microseconds, and
   * briefly stops every other thread.
   *
   * <p>For an asynchronous channel, use {@link Block#read} and {@link Block#write} instead. After
   * an operation that fails, the JDK may never let go of a shared segment.
   *
   * @param block an owner of the block, which stays the caller's
   * @return the view
   */
  @SuppressWarnings("MustBeClosedChecker") // The view closes it.
  public static View shared(Strong<Block> block) {
    Block of = requireNonNull(block, "block").get();
    Arena arena = Arena.ofShared();
    try (Strong<Block> owner = of.own(block)) {
      return new View(arena, of.lend(arena), /* isConfined= */ false, owner.move());
    }
  }

  /**
   * Opens a view whose segment is <b>not killed by the close</b>, so that a late access reads or
   * corrupts whatever has those bytes by then, or crashes the process. Any thread can use or close
   * it, as cheaply as a confined view, and it keeps the block alive while it is open.
   *
   * <p>It is for code that guards its own buffers, such as Netty. Close it only after the last
   * access, on whichever thread, has ended.
   *
   * <p>From Java 25 on, while every handle is tracked, by a {@link io.arc4j.leaks.LeakTracker} or
   * by {@code -Darc4j.leaks=all}, this returns a {@link #shared} view instead. So a test catches a
   * late access.
   *
   * @param block an owner of the block, which stays the caller's
   * @return the view
   */
  public static View unchecked(Strong<Block> block) {
    if (Platform.TAKES_SHARED_BUFFERS && Tracking.followsAll()) {
      return shared(block);
    }
    Block of = requireNonNull(block, "block").get();
    MemorySegment segment = of.lend(Arena.global());
    Strong<Block> owner = of.own(block);
    try {
      return new View(/* arena= */ null, segment, /* isConfined= */ false, owner);
    } catch (OutOfMemoryError noRoom) {
      owner.close();
      throw noRoom;
    }
  }

  /**
   * Lends the block's bytes.
   *
   * <p>If the block came from {@code map}, this is a part of the real mapping, so {@code force()}
   * works on the segment and on its buffer.
   *
   * @return a segment that is alive while this view is open, and read-only if the block is
   */
  @Borrowed
  public MemorySegment segment() {
    checkOpen();
    return segment;
  }

  /**
   * Writes the changes in a mapped block to its file.
   *
   * @throws UnsupportedOperationException if the block does not map a file
   * @throws java.io.UncheckedIOException if the write fails
   */
  public void force() {
    checkOpen();
    owner.run(block -> block.mapped("force").force());
  }

  /**
   * Reads the pages of a mapped block into memory, as far as the system allows.
   *
   * @throws UnsupportedOperationException if the block does not map a file
   */
  public void load() {
    checkOpen();
    owner.run(block -> block.mapped("load").load());
  }

  /**
   * Tells the system that the pages of a mapped block may leave memory. In a {@code PRIVATE}
   * mapping, that can discard the changes.
   *
   * @throws UnsupportedOperationException if the block does not map a file
   */
  public void unload() {
    checkOpen();
    owner.run(block -> block.mapped("unload").unload());
  }

  /**
   * Kills the segment, unless the view is unchecked, and then gives up this view's count. Does
   * nothing if the view is already closed.
   *
   * @throws IllegalStateException if a native call or a channel is using the segment. The view
   *     stays open, and may be closed once that has ended. Otherwise it gives up its count once it,
   *     its segment, its buffers and the channel have been collected.
   * @throws WrongThreadException if the view is confined to another thread; it stays open
   */
  @Override
  public void close() {
    if (!owner.isOpen()) {
      return;
    }
    if (arena != null) {
      try {
        arena.close();
      } catch (IllegalStateException refusal) {
        if (arena.scope().isAlive()) {
          closeWhenUnreachable(arena.scope());
          throw new IllegalStateException(
              "View cannot close while a native call or I/O is using its segment."
                  + " It stays open: close it again once that has ended.",
              refusal);
        }
        return; // A racing close won. Only that one knows when the last access is over.
      }
    }
    Teardown.runOutOfLine(Owners.get().release(owner));
  }

  /**
   * The JDK may never let go of a segment. Each segment and buffer of this view refers to its
   * scope, and so does a channel that is using one. So once that has been collected, no access can
   * come.
   */
  private void closeWhenUnreachable(MemorySegment.Scope scope) {
    if (!isWatched) {
      isWatched = true;
      Collected.closeAfter(scope, owner);
    }
  }

  Strong<Block> owner() {
    return owner;
  }

  boolean isConfined() {
    return isConfined;
  }

  private void checkOpen() {
    if (!owner.isOpen()) {
      throw usedAfterClose(owner);
    }
  }

  private static IllegalStateException usedAfterClose(Strong<Block> closed) {
    var failure =
        new IllegalStateException(
            "View of a Block was used after close(). Give each user a view of its own.");
    try {
      var _ = closed.get();
    } catch (IllegalStateException e) {
      failure.initCause(e.getCause()); // While leaks are tracked, that is the stack of the close.
    }
    return failure;
  }
}
