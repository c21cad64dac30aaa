package animation;

import io.arc4j.Borrowed;
import io.arc4j.Consumed;
import io.arc4j.Strong;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Shows one animation. All calls come from the UI thread. */
public final class AnimationController implements Closeable {
  private final Pipeline pipeline;
  private final Executor ui;
  private final Supplier<FrameCache> caches;
  private HandleSource<AnimatedResult> request;
  private Strong<AnimatedResult> image;
  private Strong<Bitmap> shown;
  private FrameCache cache;

  public AnimationController(Pipeline pipeline, Executor ui, Supplier<FrameCache> caches) {
    this.pipeline = pipeline;
    this.ui = ui;
    this.caches = caches;
  }

  public void load(String key, boolean allFrames) {
    if (request != null) {
      request.close();
    }
    request = pipeline.fetch(key, allFrames);
    request.subscribe(result -> setImage(result.retain()), ui);
  }

  private void setImage(Strong<AnimatedResult> next) {
    Strong<AnimatedResult> previous = image;
    image = next;
    Handles.closeSafely(previous);
    if (cache != null) {
      cache.close();
    }
    cache = next == null ? null : caches.get();
    show(next == null ? null : next.get().getPreview());
  }

  private void show(Strong<Bitmap> frame) {
    if (shown != null) {
      shown.close();
    }
    shown = frame;
  }

  public void showPlaceholder(@Consumed Strong<Bitmap> placeholder) {
    show(placeholder.move());
  }

  /** Draws a frame. If it cannot be decoded, the previous one stays. */
  public boolean draw(int number) {
    if (image == null) {
      return false;
    }
    Strong<Bitmap> frame = cache.find(number).orElse(null);
    if (frame == null) {
      try {
        frame = pipeline.render(image.get(), number);
      } catch (IOException e) {
        return false;
      }
      cache.onFrameRendered(number, frame);
    }
    show(frame);
    pipeline.prepare(image, number + 1, cache);
    return true;
  }

  @Borrowed
  public Strong<Bitmap> currentFrame() {
    return shown;
  }

  public Optional<Strong<Bitmap>> snapshot() {
    return shown == null ? Optional.empty() : Optional.of(shown.retain());
  }

  @Override
  public void close() {
    if (request != null) {
      request.close();
      request = null;
    }
    setImage(null);
  }
}
