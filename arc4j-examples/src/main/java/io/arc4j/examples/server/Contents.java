package io.arc4j.examples.server;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.stats.CacheStats;
import io.arc4j.Borrowed;
import io.arc4j.Handoff;
import io.arc4j.Owner;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.caffeine.OwningCache;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.OffHeapLimitException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;

/**
 * Gives the bytes of files. Small ones are cached in whatever memory the uploads leave free, and
 * the rest are mapped.
 */
final class Contents implements Owner {
  static final int MAX_CACHED_BYTES = 256 << 10;

  private final OffHeap memory;
  private final Executor unmapper;
  @Borrowed private final OwningCache<Path, Block> hot;
  private final Scope parts;

  Contents(OffHeap memory, Executor unmapper) {
    this.memory = memory.child("hot files", memory.limit() * 3 / 4);
    this.unmapper = unmapper;
    try (Scope scope = Scope.open()) {
      this.hot = scope.own(OwningCache.of(Caffeine.newBuilder().recordStats()));
      scope.own(this.memory.onPressure(hot::evictOne));
      this.parts = scope.move();
    }
  }

  /** Returns a new owner of the file's bytes. */
  Strong<Block> open(Strong<Path> file) throws IOException {
    if (Files.size(file.get()) > MAX_CACHED_BYTES) {
      return map(file);
    }
    try {
      return hot.acquire(
          file.get(), path -> memory.copyOf(MemorySegment.ofArray(Files.readAllBytes(path))));
    } catch (OffHeapLimitException allInUse) {
      return map(file);
    }
  }

  /** Deletes a file that nobody will open again. */
  void delete(Path file) throws IOException {
    hot.invalidate(file);
    Files.delete(file);
  }

  CacheStats stats() {
    return hot.stats();
  }

  @Override
  public void close() {
    parts.close();
  }

  /** The mapping keeps the file from being deleted. No request has to wait for the unmapping. */
  private Strong<Block> map(Strong<Path> file) throws IOException {
    try (Strong<Block> block = memory.map(file.get(), READ_ONLY)) {
      var _ = Handoff.during(file.retain(), _ -> block.whenFreed());
      return block.deinitOn(unmapper);
    }
  }
}
