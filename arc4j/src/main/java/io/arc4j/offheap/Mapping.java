package io.arc4j.offheap;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.arc4j.Deinit;
import io.arc4j.Strong;
import io.arc4j.internal.NotOwned;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** Makes the block of a mapped file, and is that block's clean-up. */
final class Mapping implements Deinit<Block> {
  private static final long FIRST_PAUSE_NANOS = 1_000_000;

  @NotOwned private final Budget budget;
  private final Arena arena;
  private final long bytes;

  private Mapping(Budget budget, Arena arena, long bytes) {
    this.budget = budget;
    this.arena = arena;
    this.bytes = bytes;
  }

  static Strong<Block> of(Budget budget, Path file, FileChannel.MapMode mode) throws IOException {
    // Opening a pipe would block, and a directory fails with a message that explains nothing.
    if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
      throw new FileSystemException(file.toString(), /* other= */ null, "Not a regular file");
    }
    Set<StandardOpenOption> options = mode.equals(READ_ONLY) ? Set.of(READ) : Set.of(READ, WRITE);
    try (FileChannel channel = FileChannel.open(file, options);
        Strong<Block> block = of(budget, channel, mode, 0, channel.size())) {
      channel.close(); // While the block is still guarded.
      return block.move();
    }
  }

  @SuppressWarnings("MustBeClosedChecker") // The block closes it.
  static Strong<Block> of(
      Budget budget, FileChannel file, FileChannel.MapMode mode, long position, long bytes)
      throws IOException {
    Arena arena = Arena.ofShared();
    Block block;
    Mapping unmap;
    try {
      var extent = new Adopted(file.map(mode, position, bytes, arena), /* isOwnMapping= */ true);
      block = Block.unmanaged(/* payer= */ null, extent, bytes);
      unmap = new Mapping(budget, arena, bytes);
    } catch (IOException | RuntimeException | Error failure) {
      arena.close();
      throw failure;
    }
    budget.addMapped(bytes);
    return block.manage(Block.NO_DEINIT, unmap);
  }

  @Override
  public void run(Block block) {
    if (!tryUnmap()) {
      Thread.ofVirtual().inheritInheritableThreadLocals(false).start(this::unmapWhenLetGo);
    }
  }

  /**
   * A view lends the real mapping, and so may close while a native call or a channel is still using
   * it. The JDK does not say when that ends. It may never end, so the pauses double.
   */
  private void unmapWhenLetGo() {
    long pause = FIRST_PAUSE_NANOS;
    do {
      LockSupport.parkNanos(pause);
      pause *= 2;
    } while (!tryUnmap() && pause > 0);
  }

  private boolean tryUnmap() {
    try {
      arena.close();
    } catch (IllegalStateException inUse) {
      return false;
    }
    budget.addMapped(-bytes);
    return true;
  }
}
