package imaging;

import io.arc4j.Strong;
import io.arc4j.offheap.OffHeap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

public final class Decoder {
  private final OffHeap heap;

  public Decoder(OffHeap heap) {
    this.heap = heap;
  }

  public Strong<Image> decode(EncodedImage encoded) throws IOException {
    int width = encoded.byteAt(0);
    int height = encoded.byteAt(1);
    if (encoded.size() == 2) {
      throw new IOException("no frames");
    }
    List<Strong<Bitmap>> frames = new ArrayList<>();
    try {
      for (int offset = 2; offset < encoded.size(); offset++) {
        frames.add(decodeFrame(encoded, offset, width, height));
      }
      return Strong.of(new Image(frames));
    } finally {
      Refs.closeAll(frames);
    }
  }

  private Strong<Bitmap> decodeFrame(EncodedImage encoded, int offset, int width, int height)
      throws IOException {
    Strong<Bitmap> bitmap = Bitmap.create(heap, width, height);
    boolean success = false;
    try {
      int grey = encoded.byteAt(offset);
      if (grey == 0) {
        throw new IOException("corrupt frame at " + offset);
      }
      bitmap.get().fill(grey);
      success = true;
      return bitmap;
    } finally {
      if (!success) {
        bitmap.close();
      }
    }
  }
}
