package io.arc4j.examples.server;

import static java.nio.channels.FileChannel.MapMode.READ_ONLY;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.concurrent.Executor;

/** Keeps the most used files mapped. An evicted one stays mapped until its last reader is done. */
final class Mappings {
  private final OffHeap heap;
  private final Cache<Path, Strong<Block>> cache;
  private final Executor unmapper;

  Mappings(OffHeap heap, int size, Executor unmapper) {
    this.heap = heap;
    this.unmapper = unmapper;
    this.cache =
        Caffeine.newBuilder()
            .maximumSize(size)
            .executor(Runnable::run)
            .<Path, Strong<Block>>removalListener((_, block, _) -> {
              if (block != null) {
                block.close();
              }
            })
            .build();
  }

  /** Returns a new owner of the file's mapping. */
  Strong<Block> open(Strong<Path> file) {
    Strong<Block> block;
    do {
      block = cache.get(file.get(), _ -> map(file)).tryRetain(); // Null if it was just evicted.
    } while (block == null);
    return block;
  }

  void forget(Path file) {
    cache.invalidate(file);
  }

  /** The mapping keeps the file from being deleted. No request has to wait for the unmapping. */
  private Strong<Block> map(Strong<Path> file) {
    try (Strong<Block> block = heap.map(file.get(), READ_ONLY)) {
      var _ = Handoff.during(file.retain(), _ -> block.whenFreed());
      return block.deinitOn(unmapper);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
