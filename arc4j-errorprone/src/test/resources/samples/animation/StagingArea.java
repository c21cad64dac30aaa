package animation;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Keeps encoded images readable until they have reached the disk. */
public final class StagingArea implements Closeable {
  private final Map<String, EncodedImage> staged = new HashMap<>();

  public synchronized void put(String key, EncodedImage image) {
    EncodedImage old = staged.put(key, EncodedImage.copyOrNull(image));
    EncodedImage.closeSafely(old);
  }

  public synchronized EncodedImage get(String key) {
    return EncodedImage.copyOrNull(staged.get(key));
  }

  /** Removes the entry, unless newer bytes have been staged since. */
  public synchronized boolean remove(String key, EncodedImage expected) {
    EncodedImage current = staged.get(key);
    if (current == null) {
      return false;
    }
    Strong<Block> theirs = expected.retainBytes();
    try {
      if (current.underlyingBytes().get() != theirs.get()) {
        return false;
      }
      staged.remove(key);
      current.close();
      return true;
    } finally {
      Handles.closeSafely(theirs);
    }
  }

  @Override
  public void close() {
    List<EncodedImage> old;
    synchronized (this) {
      old = new ArrayList<>(staged.values());
      staged.clear();
    }
    for (int i = 0; i < old.size(); i++) {
      old.get(i).close();
    }
  }
}
