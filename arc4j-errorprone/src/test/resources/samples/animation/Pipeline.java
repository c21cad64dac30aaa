package animation;

import io.arc4j.Handoff;
import io.arc4j.Strong;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Fetches and decodes. Its executor must run every task that it accepts. */
public final class Pipeline {
  private final DiskCache disk;
  private final Decoder decoder;
  private final Executor executor;

  public Pipeline(DiskCache disk, Decoder decoder, Executor executor) {
    this.disk = disk;
    this.decoder = decoder;
    this.executor = executor;
  }

  public HandleSource<AnimatedResult> fetch(String key, boolean allFrames) {
    HandleSource<AnimatedResult> source = new HandleSource<>();
    try {
      executor.execute(() -> produce(key, allFrames, source));
    } catch (RejectedExecutionException e) {
      source.fail(e);
    }
    return source;
  }

  private void produce(String key, boolean allFrames, HandleSource<AnimatedResult> source) {
    EncodedImage encoded = null;
    Strong<AnimatedResult> result = null;
    try {
      encoded = disk.get(key);
      if (encoded == null) {
        throw new FileNotFoundException(key);
      }
      result = decoder.decode(encoded, allFrames);
      source.set(result);
    } catch (IOException e) {
      source.fail(e);
    } finally {
      Handles.closeSafely(result);
      EncodedImage.closeSafely(encoded);
    }
  }

  public Strong<Bitmap> render(AnimatedResult image, int number) throws IOException {
    Strong<Bitmap> frame = image.getDecodedFrame(number);
    if (frame == null) {
      frame = decoder.decodeFrame(image.source(), number);
    }
    return frame;
  }

  public CompletableFuture<Strong<Bitmap>> renderAsync(Strong<AnimatedResult> image, int number) {
    return Handoff.submit(executor, image.retain(), result -> render(result, number));
  }

  public boolean prepare(Strong<AnimatedResult> image, int number, FrameCache cache) {
    if (cache.contains(number)) {
      return true;
    }
    PrepareTask task = new PrepareTask(image.retain(), number, cache);
    try {
      executor.execute(task);
      return true;
    } catch (RejectedExecutionException e) {
      task.discard();
      return false;
    }
  }

  private final class PrepareTask implements Runnable {
    private final Strong<AnimatedResult> image;
    private final int number;
    private final FrameCache cache;

    private PrepareTask(Strong<AnimatedResult> image, int number, FrameCache cache) {
      this.image = image;
      this.number = number;
      this.cache = cache;
    }

    @Override
    public void run() {
      try (Strong<Bitmap> frame = render(image.get(), number)) {
        cache.onFrameRendered(number, frame);
      } catch (IOException ignored) {
        // The frame is decoded again, and the failure reported, when it is drawn.
      } finally {
        discard();
      }
    }

    private void discard() {
      image.close();
    }
  }
}
