package animation;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import io.arc4j.leaks.LeakTracker;
import io.arc4j.offheap.OffHeap;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** Exercises the library under a leak tracker. */
public final class Main {
  private static final Duration WAIT = Duration.ofSeconds(5);
  private static final Executor REFUSING =
      task -> {
        throw new RejectedExecutionException();
      };

  public static void main(String[] args) throws Exception {
    Path directory = Files.createTempDirectory("animation");
    try (var tracker = LeakTracker.start()) {
      OffHeap heap = OffHeap.withLimit(8192);
      try (BitmapPool pool = new BitmapPool(heap, 3);
          DiskCache disk = new DiskCache(directory, heap, Runnable::run)) {
        store(disk, heap, "good", 4, 10, 20, 30, 40).get();
        store(disk, heap, "corrupt", 4, 10, -1).get();
        store(disk, heap, "bright", 4, 10, 127).get();
        store(disk, heap, "huge", 60, 1, 2, 3).get();
        store(disk, heap, "empty", 4).get();
        check(store(disk, heap, "no/directory", 4, 1).isCompletedExceptionally());
        staging(directory, heap);
        Decoder decoder =
            new Decoder(
                pool,
                Postprocessor.chain(
                    Postprocessor.NONE, Postprocessor.brighten(0), Postprocessor.brighten(1)));
        display(disk, decoder, pool, () -> new LruFrameCache(2));
        display(disk, decoder, pool, KeepLastFrameCache::new);
        futures(disk, new Decoder(pool, null));
      }
      check(heap.usedBytes() == 0);
      if (!tracker.report().isEmpty()) throw new AssertionError(tracker.report());
    } finally {
      for (File file : directory.toFile().listFiles()) {
        Files.delete(file.toPath());
      }
      Files.delete(directory);
    }
    System.out.println("ok");
  }

  private static CompletableFuture<Void> store(
      DiskCache disk, OffHeap heap, String key, int... values) {
    byte[] data = new byte[values.length];
    for (int i = 0; i < data.length; i++) {
      data[i] = (byte) values[i];
    }
    try (EncodedImage image = EncodedImage.of(heap, data)) {
      return disk.put(key, image);
    }
  }

  private static void staging(Path directory, OffHeap heap) throws IOException {
    Deque<Runnable> writes = new ArrayDeque<>();
    try (DiskCache slow = new DiskCache(directory, heap, writes::add);
        DiskCache refusing = new DiskCache(directory, heap, REFUSING)) {
      store(slow, heap, "twice", 2, 1);
      store(slow, heap, "twice", 2, 2);
      writes.remove().run();
      try (EncodedImage staged = slow.get("twice")) {
        check(staged.toArray()[1] == 2);
      }
      check(store(refusing, heap, "refused", 2, 1).isCompletedExceptionally());
    } finally {
      drain(writes);
    }
  }

  private static void display(
      DiskCache disk, Decoder decoder, BitmapPool pool, Supplier<FrameCache> caches)
      throws IOException {
    Deque<Runnable> tasks = new ArrayDeque<>();
    AnimationController controller =
        new AnimationController(new Pipeline(disk, decoder, tasks::add), tasks::add, caches);
    try {
      check(!controller.draw(0) && controller.snapshot().isEmpty());
      controller.showPlaceholder(pool.get(16));
      controller.load("good", true);
      for (String key : List.of("good", "corrupt", "bright", "huge", "empty", "missing")) {
        for (boolean allFrames : new boolean[] {true, false}) {
          controller.load(key, allFrames);
          drain(tasks);
          for (int i = 0; i < 10; i++) {
            controller.draw(i / 2);
            drain(tasks);
          }
        }
      }
      controller.load("good", false);
      drain(tasks);
      check(controller.draw(1) && controller.currentFrame().get().pixel(0) == 21);
      controller.snapshot().ifPresent(Strong::close);
      Strong<Bitmap> snapshot = controller.snapshot().orElseThrow();
      controller.close();
      int color = snapshot.get().pixel(0);
      snapshot.close();
      check(color == 21);
    } finally {
      controller.close();
      drain(tasks);
    }
  }

  private static void futures(DiskCache disk, Decoder decoder) throws Exception {
    try (ExecutorService workers = Executors.newFixedThreadPool(2)) {
      Pipeline pipeline = new Pipeline(disk, decoder, workers);
      Pipeline refusing = new Pipeline(disk, decoder, REFUSING);
      try (HandleSource<AnimatedResult> source = pipeline.fetch("good", false);
          Strong<AnimatedResult> image = Handoff.await(source.toFuture(), WAIT);
          FrameCache cache = new LruFrameCache(1)) {
        Strong<Bitmap> frame = Handoff.await(pipeline.renderAsync(image, 2), WAIT);
        try {
          check(frame.get().pixel(0) == 30);
        } finally {
          frame.close();
        }
        CompletableFuture<Integer> color =
            Handoff.then(pipeline.renderAsync(image, 3), workers, lent -> lent.get().pixel(0));
        check(color.get() == 40);
        Handoff.abandon(pipeline.renderAsync(image, 1));
        check(!refusing.prepare(image, 1, cache));
        check(!source.set(image));
      }
      try (HandleSource<AnimatedResult> source = refusing.fetch("good", true)) {
        Handoff.await(source.toFuture(), WAIT).close();
        throw new AssertionError("the request was not refused");
      } catch (ExecutionException | RejectedExecutionException expected) {
        // The refusal reaches whoever waits.
      }
    }
  }

  private static void drain(Deque<Runnable> tasks) {
    while (!tasks.isEmpty()) {
      tasks.remove().run();
    }
  }

  private static void check(boolean condition) {
    if (!condition) {
      throw new AssertionError();
    }
  }
}
