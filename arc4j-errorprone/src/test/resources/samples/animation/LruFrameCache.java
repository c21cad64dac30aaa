package animation;

import io.arc4j.Strong;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/** Remembers the frames that were used most recently. */
public final class LruFrameCache implements FrameCache {
  private final LinkedHashMap<Integer, Strong<Bitmap>> frames = new LinkedHashMap<>(8, .75f, true);
  private int capacity;

  public LruFrameCache(int capacity) {
    this.capacity = capacity;
  }

  @Override
  public synchronized Strong<Bitmap> getFrame(int number) {
    return Handles.retainOrNull(frames.get(number));
  }

  @Override
  public void onFrameRendered(int number, Strong<Bitmap> frame) {
    Strong<Bitmap> replaced;
    List<Strong<Bitmap>> evicted;
    synchronized (this) {
      replaced = frames.put(number, frame.retain());
      evicted = removeExcess();
    }
    release(replaced);
    Handles.closeSafely(evicted);
  }

  private List<Strong<Bitmap>> removeExcess() {
    List<Strong<Bitmap>> evicted = new ArrayList<>();
    while (frames.size() > capacity) {
      Integer eldest = frames.keySet().iterator().next();
      evicted.add(frames.remove(eldest));
    }
    return evicted;
  }

  private static void release(Strong<Bitmap> frame) {
    if (frame != null) {
      frame.close();
    }
  }

  @Override
  public synchronized void close() {
    capacity = 0;
    frames.values().forEach(Strong::close);
    frames.clear();
  }
}
