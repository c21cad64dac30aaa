package imaging;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.OffHeap;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

public final class Main {
  private static final Map<String, byte[]> SOURCE =
      Map.of(
          "still", new byte[] {4, 4, 10},
          "spinner", new byte[] {4, 4, 1, 2, 3},
          "blink", new byte[] {2, 2, 7, 8},
          "film", new byte[] {2, 2, 1, 2, 3, 4, 5},
          "corrupt", new byte[] {4, 4, 5, 0},
          "empty", new byte[] {4, 4},
          "short", new byte[] {4},
          "huge", new byte[] {100, 100, 1, 2, 3});

  public static void main(String[] args) throws Exception {
    try (var tracker = LeakTracker.start()) {
      OffHeap heap = OffHeap.withLimit(25_000);
      List<String> evicted = new CopyOnWriteArrayList<>();
      try (Pipeline pipeline =
          new Pipeline(heap, SOURCE, (uri, image) -> evicted.add(uri + image.get().frameCount()))) {
        loads(pipeline);
        views(pipeline, heap);
        postprocessing(pipeline);
        futures(pipeline);
      }
      caches(heap);
      check(evicted.contains("still1"), "eviction");
      check(heap.usedBytes() == 0, "native memory");
      if (!tracker.report().isEmpty()) throw new AssertionError(tracker.report());
    }
    System.out.println("ok");
  }

  private static void loads(Pipeline pipeline) throws IOException {
    Strong<Image> still = pipeline.loadNow("still");
    try {
      for (String uri : List.of("spinner", "blink", "blink", "film", "film")) {
        pipeline.loadNow(uri).close();
      }
      check(!pipeline.isCached("still") && !pipeline.isCached("film"), "cache bounds");
      try (Strong<Bitmap> preview = still.get().preview().orElseThrow()) {
        check(preview.get().pixel(1, 1) == 10, "preview");
      }
    } finally {
      still.close();
    }
    Optional<Strong<Image>> found = pipeline.findCached("blink");
    if (found.isPresent()) {
      found.get().close();
    }
    pipeline.evict("blink");
    pipeline.findCached("blink").ifPresent(Strong::close);
    for (String uri : List.of("missing", "corrupt", "empty", "short", "huge")) {
      try {
        Refs.closeSafely(pipeline.loadNow(uri));
        throw new AssertionError(uri);
      } catch (IOException expected) {
        check(!pipeline.isCached(uri), uri);
      }
    }
  }

  private static void views(Pipeline pipeline, OffHeap heap) {
    try (ImageView view = new ImageView()) {
      check(view.draw() == -1, "blank");
      view.setPlaceholder(Bitmap.create(heap, 1, 1));
      check(view.draw() == 0, "placeholder");
      DataSource<Image> source = new DataSource<>();
      try {
        source.subscribe(view);
        pipeline.load("spinner", source);
      } finally {
        source.close();
      }
      // A closed source drops late results.
      pipeline.load("still", source);
      check(view.draw() + view.draw() + view.draw() == 6, "animation");
      pipeline.load("corrupt", view);
      check(view.draw() == 3, "last frame");
    }
  }

  private static void postprocessing(Pipeline pipeline) throws IOException {
    try (DataSource<Image> source =
            pipeline.fetch("blink", (from, to) -> to.fill(255 - from.pixel(0, 0)));
        Strong<Image> image = source.getResult();
        Strong<Bitmap> frame = image.get().frame(1)) {
      check(frame.get().pixel(0, 0) == 247, "inversion");
    }
    try (DataSource<Image> source =
        pipeline.fetch(
            "blink",
            (from, to) -> {
              throw new IOException("filter");
            })) {
      Refs.closeSafely(source.getResult());
      throw new AssertionError("failed filter");
    } catch (IOException expected) {
      check(expected.getCause().getMessage().equals("filter"), "cause");
    }
    try {
      pipeline
          .fetch(
              "film",
              (from, to) -> {
                throw new IllegalStateException();
              })
          .close();
      throw new AssertionError("broken filter");
    } catch (IllegalStateException expected) {
      check(!pipeline.isCached("film"), "film");
    }
  }

  private static void futures(Pipeline pipeline) throws Exception {
    Duration wait = Duration.ofSeconds(5);
    try (ExecutorService pool = Executors.newFixedThreadPool(2)) {
      Strong<Image> image = Handoff.await(pipeline.loadAsync("spinner", pool), wait);
      int frames = image.get().frameCount();
      image.close();
      check(frames == 3, "await");
      CompletableFuture<Strong<Image>> pending = pipeline.loadAsync("blink", pool);
      check(Handoff.then(pending, pool, lent -> lent.get().frameCount()).get() == 2, "then");
      Handoff.abandon(pipeline.loadAsync("film", pool));
      try {
        Handoff.await(pipeline.loadAsync("corrupt", pool), wait).close();
        throw new AssertionError("corrupt");
      } catch (ExecutionException expected) {
        check(expected.getCause() instanceof IOException, "failure");
      }
    }
  }

  private static void caches(OffHeap heap) {
    try (MemoryCache<Integer, Bitmap> cache = new MemoryCache<>(8, Bitmap::sizeInBytes, null)) {
      for (int key : new int[] {1, 1, 2, 3}) {
        Strong<Bitmap> bitmap = Bitmap.create(heap, 2, 2);
        try {
          Refs.closeSafely(cache.cache(key, bitmap));
        } finally {
          bitmap.close();
        }
        check(!Refs.isValid(bitmap), "closed handle");
      }
      try (Strong<Bitmap> gone = cache.get(1)) {
        check(gone == null, "eldest");
      }
    }
  }

  private static void check(boolean condition, String what) {
    if (!condition) {
      throw new AssertionError(what);
    }
  }
}
