package animation;

import io.arc4j.Strong;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Turns encoded images into bitmaps. */
public final class Decoder {
  private final BitmapPool pool;
  private final Postprocessor postprocessor;

  public Decoder(BitmapPool pool, Postprocessor postprocessor) {
    this.pool = pool;
    this.postprocessor = postprocessor;
  }

  public Strong<AnimatedResult> decode(EncodedImage image, boolean allFrames) throws IOException {
    Strong<Bitmap> preview = null;
    List<Strong<Bitmap>> frames = null;
    AnimatedResult.Builder builder = new AnimatedResult.Builder(image);
    try {
      if (allFrames) {
        frames = decodeAll(image);
        if (!frames.isEmpty()) {
          preview = Handles.retainOrNull(frames.get(0));
        }
      }
      if (preview == null) {
        preview = decodeFrame(image, 0);
      }
      return Strong.of(builder.setPreview(preview).setFrames(frames).build());
    } finally {
      Handles.closeSafely(preview);
      Handles.closeSafely(frames);
      builder.close();
    }
  }

  private List<Strong<Bitmap>> decodeAll(EncodedImage image) throws IOException {
    int count = image.toArray().length - 1;
    List<Strong<Bitmap>> frames = new ArrayList<>();
    boolean success = false;
    try {
      for (int i = 0; i < count; i++) {
        frames.add(decodeFrame(image, i));
      }
      success = true;
      return frames;
    } finally {
      if (!success) {
        Handles.closeSafely(frames);
      }
    }
  }

  public Strong<Bitmap> decodeFrame(EncodedImage image, int number) throws IOException {
    byte[] data = image.toArray();
    if (number + 1 >= data.length || data[0] <= 0) {
      throw new EOFException("no frame " + number);
    }
    Strong<Bitmap> bitmap = pool.get(data[0] * data[0]);
    try {
      paint(bitmap.get(), data[number + 1]);
    } catch (IOException | RuntimeException e) {
      bitmap.close();
      throw e;
    }
    return postprocess(bitmap);
  }

  private static void paint(Bitmap bitmap, int color) throws IOException {
    if (color < 0) {
      throw new IOException("corrupt frame");
    }
    bitmap.fill(color);
  }

  private Strong<Bitmap> postprocess(Strong<Bitmap> bitmap) throws IOException {
    if (postprocessor == null) {
      return bitmap;
    }
    try {
      return postprocessor.process(bitmap, pool);
    } finally {
      bitmap.close();
    }
  }
}
