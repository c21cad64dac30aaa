package animation;

import io.arc4j.Strong;
import java.io.Closeable;
import java.util.Optional;

/** Rendered frames by number. Lookups give null on a miss. Once closed, it ignores new frames. */
public interface FrameCache extends Closeable {
  Strong<Bitmap> getFrame(int number);

  void onFrameRendered(int number, Strong<Bitmap> frame);

  default Optional<Strong<Bitmap>> find(int number) {
    return Optional.ofNullable(getFrame(number));
  }

  default boolean contains(int number) {
    Strong<Bitmap> frame = getFrame(number);
    boolean present = frame != null;
    Handles.closeSafely(frame);
    return present;
  }

  @Override
  void close();
}
