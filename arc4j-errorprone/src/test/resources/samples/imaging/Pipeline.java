package imaging;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.offheap.OffHeap;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

public final class Pipeline implements Closeable {
  private final MemoryCache<String, Image> cache;
  private final StagingArea staging = new StagingArea(2);
  private final Producer<Strong<Image>> sequence;
  private final OffHeap heap;

  public Pipeline(
      OffHeap heap,
      Map<String, byte[]> source,
      MemoryCache.EvictionListener<String, Image> listener) {
    this.heap = heap;
    cache = new MemoryCache<>(4, Image::frameCount, listener);
    Producer<EncodedImage> encoded = Producers.staged(staging, Producers.fetch(heap, source));
    sequence = Producers.cached(cache, Producers.decode(new Decoder(heap), encoded));
  }

  public void load(String uri, Consumer<Strong<Image>> consumer) {
    sequence.produce(uri, consumer);
  }

  public DataSource<Image> fetch(String uri, Producers.Postprocessor postprocessor) {
    Producer<Strong<Image>> producer =
        postprocessor == null ? sequence : Producers.postprocess(heap, postprocessor, sequence);
    DataSource<Image> source = new DataSource<>();
    try {
      producer.produce(uri, source);
    } catch (RuntimeException e) {
      source.close();
      throw e;
    }
    return source;
  }

  public Strong<Image> loadNow(String uri) throws IOException {
    DataSource<Image> source = fetch(uri, null);
    try {
      Strong<Image> image = source.getResult();
      if (image == null) {
        throw new IOException("no result for " + uri);
      }
      return image;
    } finally {
      source.close();
    }
  }

  public CompletableFuture<Strong<Image>> loadAsync(String uri, Executor executor) {
    CompletableFuture<Strong<Image>> future = new CompletableFuture<>();
    executor.execute(() -> {
      try {
        Handoff.complete(future, loadNow(uri));
      } catch (IOException | RuntimeException e) {
        future.completeExceptionally(e);
      }
    });
    return future;
  }

  public Optional<Strong<Image>> findCached(String uri) {
    Strong<Image> image = cache.get(uri);
    if (image == null) {
      return Optional.empty();
    }
    return Optional.of(image);
  }

  public boolean isCached(String uri) {
    Strong<Image> image = cache.get(uri);
    try {
      return Refs.isValid(image);
    } finally {
      Refs.closeSafely(image);
    }
  }

  public void evict(String uri) {
    Refs.closeSafely(cache.remove(uri));
  }

  @Override
  public void close() {
    try {
      cache.close();
    } finally {
      staging.close();
    }
  }
}
