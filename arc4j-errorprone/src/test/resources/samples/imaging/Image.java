package imaging;

import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One or more decoded frames. */
public final class Image implements AutoCloseable {
  private List<Strong<Bitmap>> frames;
  private Strong<Bitmap> preview;

  /** Keeps handles of its own to the frames, of which there must be at least one. */
  public Image(List<Strong<Bitmap>> frames) {
    this.preview = frames.get(0).retain();
    this.frames = Refs.retainAll(frames);
  }

  public synchronized int frameCount() {
    return frames == null ? 0 : frames.size();
  }

  public synchronized Strong<Bitmap> frame(int index) {
    if (index >= frameCount()) {
      return null;
    }
    return Refs.retainOrNull(frames.get(index));
  }

  public synchronized List<Strong<Bitmap>> copyFrames() {
    return frames == null ? new ArrayList<>() : Refs.retainAll(frames);
  }

  public synchronized Optional<Strong<Bitmap>> preview() {
    return Optional.ofNullable(Refs.retainOrNull(preview));
  }

  @Override
  public synchronized void close() {
    Refs.closeSafely(preview);
    preview = null;
    Refs.closeAll(frames);
    frames = null;
  }
}
