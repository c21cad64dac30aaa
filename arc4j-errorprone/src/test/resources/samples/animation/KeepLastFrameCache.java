package animation;

import io.arc4j.Strong;

/** Remembers only the most recent frame. */
public final class KeepLastFrameCache implements FrameCache {
  private Strong<Bitmap> last;
  private int lastNumber = -1;
  private boolean closed;

  @Override
  public synchronized Strong<Bitmap> getFrame(int number) {
    return number == lastNumber ? Handles.retainOrNull(last) : null;
  }

  @Override
  public synchronized void onFrameRendered(int number, Strong<Bitmap> frame) {
    if (closed || (number == lastNumber && last.get() == frame.get())) {
      return;
    }
    Handles.closeSafely(last);
    last = frame.retain();
    lastNumber = number;
  }

  @Override
  public synchronized void close() {
    closed = true;
    Handles.closeSafely(last);
    last = null;
  }
}
