package imaging;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.Closeable;
import java.lang.foreign.ValueLayout;

/** Grey pixels, one byte each, in native memory. */
public final class Bitmap implements Closeable {
  private final int width;
  private final int height;
  private final Strong<Block> pixels;

  private Bitmap(int width, int height, Strong<Block> pixels) {
    this.width = width;
    this.height = height;
    this.pixels = pixels;
  }

  public static Strong<Bitmap> create(OffHeap heap, int width, int height) {
    Strong<Block> pixels = heap.allocate((long) width * height);
    return Strong.of(new Bitmap(width, height, pixels));
  }

  public int width() {
    return width;
  }

  public int height() {
    return height;
  }

  public int sizeInBytes() {
    return width * height;
  }

  public int pixel(int x, int y) {
    try (View view = View.confined(pixels)) {
      return view.segment().get(ValueLayout.JAVA_BYTE, (long) y * width + x) & 0xff;
    }
  }

  public void fill(int grey) {
    View view = View.confined(pixels);
    try {
      view.segment().fill((byte) grey);
    } finally {
      view.close();
    }
  }

  @Override
  public void close() {
    pixels.close();
  }
}
