package imaging;

import io.arc4j.Borrowed;
import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.View;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.ValueLayout;

/** Undecoded bytes: a width, a height, and one grey level for each frame. */
public final class EncodedImage implements Closeable {
  private final Strong<Block> bytes;

  public EncodedImage(Strong<Block> bytes) {
    this.bytes = bytes.retain();
  }

  public static void closeSafely(@Consumed EncodedImage image) {
    if (image != null) {
      image.close();
    }
  }

  public static EncodedImage copyOrNull(EncodedImage image) {
    return image != null && Refs.isValid(image.bytes) ? new EncodedImage(image.bytes) : null;
  }

  @Borrowed
  public Strong<Block> peekBytes() {
    return bytes;
  }

  public int size() {
    return (int) bytes.get().byteSize();
  }

  public int byteAt(int offset) throws IOException {
    if (offset >= size()) {
      throw new EOFException("no byte at " + offset);
    }
    try (View view = View.confined(bytes)) {
      return view.segment().get(ValueLayout.JAVA_BYTE, offset) & 0xff;
    }
  }

  @Override
  public void close() {
    Refs.closeSafely(bytes);
  }
}
