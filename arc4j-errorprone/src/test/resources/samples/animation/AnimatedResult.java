package animation;

import io.arc4j.Borrowed;
import io.arc4j.Strong;
import java.io.Closeable;
import java.util.List;

/** The encoded source, with an optional preview and any frames decoded ahead. */
public final class AnimatedResult implements AutoCloseable {
  private final EncodedImage source;
  private Strong<Bitmap> preview;
  private List<Strong<Bitmap>> frames;

  private AnimatedResult(Builder builder) {
    source = EncodedImage.copyOrNull(builder.source);
    preview = Handles.retainOrNull(builder.preview);
    frames = Handles.retainAllOrNull(builder.frames);
  }

  @Borrowed
  public EncodedImage source() {
    return source;
  }

  public synchronized Strong<Bitmap> getPreview() {
    return Handles.retainOrNull(preview);
  }

  public synchronized Strong<Bitmap> getDecodedFrame(int number) {
    if (frames != null && number < frames.size()) {
      return Handles.retainOrNull(frames.get(number));
    }
    return null;
  }

  @Override
  public synchronized void close() {
    Handles.closeSafely(preview);
    preview = null;
    Handles.closeSafely(frames);
    frames = null;
    source.close();
  }

  /** Keeps owners of its own, so it must be closed whether or not it has built anything. */
  public static final class Builder implements Closeable {
    private final EncodedImage source;
    private Strong<Bitmap> preview;
    private List<Strong<Bitmap>> frames;

    public Builder(EncodedImage source) {
      this.source = EncodedImage.copyOrNull(source);
    }

    @Borrowed
    public Builder setPreview(Strong<Bitmap> bitmap) {
      Strong<Bitmap> old = preview;
      preview = Handles.retainOrNull(bitmap);
      Handles.closeSafely(old);
      return this;
    }

    @Borrowed
    public Builder setFrames(List<Strong<Bitmap>> decoded) {
      Handles.closeSafely(frames);
      frames = Handles.retainAllOrNull(decoded);
      return this;
    }

    public AnimatedResult build() {
      return new AnimatedResult(this);
    }

    @Override
    public void close() {
      Handles.closeSafely(preview);
      Handles.closeSafely(frames);
      EncodedImage.closeSafely(source);
    }
  }
}
