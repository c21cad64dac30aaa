package animation;

import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.View;
import java.io.Closeable;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Off-heap pixels, one byte each. */
public final class Bitmap implements Closeable {
  private final Strong<Block> pixels;
  private final int size;

  Bitmap(@Consumed Strong<Block> pixels, int size) {
    this.pixels = pixels.move();
    this.size = size;
  }

  public int size() {
    return size;
  }

  public int pixel(int index) {
    try (View view = View.confined(pixels)) {
      return view.segment().get(ValueLayout.JAVA_BYTE, index);
    }
  }

  public void fill(int color) {
    View view = View.confined(pixels);
    try {
      view.segment().fill((byte) color);
    } finally {
      view.close();
    }
  }

  public void copyFrom(Bitmap other) {
    try (View from = View.confined(other.pixels);
        View to = View.confined(pixels)) {
      MemorySegment.copy(from.segment(), 0, to.segment(), 0, Math.min(size, other.size));
    }
  }

  @Override
  public void close() {
    pixels.close();
  }
}
