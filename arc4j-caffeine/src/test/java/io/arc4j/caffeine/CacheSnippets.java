package io.arc4j.caffeine;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.arc4j.Handoff;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The examples in the Javadoc and the manual. */
final class CacheSnippets {
  private CacheSnippets() {}

  static long sizeOf(Path path) throws IOException {
    // @start region="cache"
    try (OwningCache<Path, FileChannel> files =
            OwningCache.of(Caffeine.newBuilder().maximumSize(100));
        Strong<FileChannel> file = files.acquire(path, key -> Strong.of(FileChannel.open(key)))) {
      return file.get().size(); // It stays open here, even if the cache evicts it.
    }
    // @end
  }

  static OwningCache<Long, Block> underPressure(OffHeap budget, Scope server) {
    OwningCache<Long, Block> pages =
        server.own(
            OwningCache.of(
                Caffeine.newBuilder()
                    .maximumWeight(budget.limit() * 3 / 4)
                    .weigher((Long _, Strong<Block> page) -> (int) page.get().byteSize())));
    server.own(budget.onPressure(pages::evictOne));
    return pages;
  }

  static CompletableFuture<Strong<Block>> page(
      OwningCache<Long, Block> pages,
      long offset,
      OffHeap budget,
      FileChannel file,
      Executor disk) {
    // @start region="async"
    return pages.acquireAsync(
        offset,
        position ->
            Handoff.then(
                budget.allocateWhenAvailable(4096, disk),
                disk,
                page -> {
                  View.use(page, bytes -> file.read(bytes.asByteBuffer(), position));
                  return page.retain();
                }));
    // @end
  }
}
