package imaging;

import java.util.HashMap;
import java.util.LinkedList;
import java.util.Map;

/** Keeps the encoded bytes of the most recent fetches. */
public final class StagingArea implements AutoCloseable {
  private final Map<String, EncodedImage> images = new HashMap<>();
  private final LinkedList<String> order = new LinkedList<>();
  private final int capacity;

  public StagingArea(int capacity) {
    this.capacity = capacity;
  }

  public synchronized void put(String uri, EncodedImage image) {
    EncodedImage.closeSafely(images.put(uri, new EncodedImage(image.peekBytes())));
    order.remove(uri);
    order.addLast(uri);
    while (order.size() > capacity) {
      EncodedImage eldest = images.remove(order.removeFirst());
      eldest.close();
    }
  }

  public synchronized EncodedImage get(String uri) {
    EncodedImage stored = images.get(uri);
    return EncodedImage.copyOrNull(stored);
  }

  @Override
  public synchronized void close() {
    images.values().forEach(EncodedImage::close);
    images.clear();
    order.clear();
  }
}
