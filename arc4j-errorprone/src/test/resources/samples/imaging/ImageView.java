package imaging;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import java.util.ArrayDeque;
import java.util.Deque;

/** Shows the frames of an image in turn, or else a placeholder. For one thread only. */
public final class ImageView implements Consumer<Strong<Image>>, AutoCloseable {
  private static final int HISTORY = 2;

  private final Deque<Strong<Bitmap>> recent = new ArrayDeque<>();
  private Strong<Image> image;
  private Strong<Bitmap> placeholder;
  private int position;

  public void setPlaceholder(@Consumed Strong<Bitmap> bitmap) {
    Strong<Bitmap> old = placeholder;
    placeholder = bitmap == null ? null : bitmap.move();
    release(old);
  }

  @Override
  public void onResult(Strong<Image> result, boolean isLast) {
    Strong<Image> fresh = Refs.retainOrNull(result);
    release(image);
    image = fresh;
    position = 0;
  }

  @Override
  public void onFailure(Throwable failure) {
    if (image != null) {
      image.close();
      image = null;
    }
  }

  /** Returns the grey level that was drawn, or -1 if there is nothing to draw. */
  public int draw() {
    Strong<Bitmap> frame = null;
    if (Refs.isValid(image)) {
      frame = image.get().frame(position++ % image.get().frameCount());
    }
    if (frame == null) {
      Strong<Bitmap> fallback = lastDrawn();
      return fallback == null ? -1 : fallback.get().pixel(0, 0);
    }
    remember(frame);
    return frame.get().pixel(0, 0);
  }

  private Strong<Bitmap> lastDrawn() {
    return recent.isEmpty() ? placeholder : recent.peekLast();
  }

  private void remember(Strong<Bitmap> frame) {
    recent.addLast(frame);
    if (recent.size() > HISTORY) {
      recent.removeFirst().close();
    }
  }

  private static void release(Strong<?> ref) {
    if (ref != null) {
      ref.close();
    }
  }

  @Override
  public void close() {
    release(image);
    image = null;
    setPlaceholder(null);
    Strong<Bitmap> frame;
    while ((frame = recent.poll()) != null) {
      frame.close();
    }
  }
}
