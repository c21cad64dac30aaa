package animation;

import io.arc4j.Borrowed;
import io.arc4j.Consumed;
import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import io.arc4j.offheap.View;
import java.io.Closeable;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Encoded bytes: a size, followed by one color for each frame. */
public final class EncodedImage implements Closeable {
  private final Strong<Block> bytes;

  public EncodedImage(Strong<Block> bytes) {
    this.bytes = bytes.retain();
  }

  public static EncodedImage of(OffHeap heap, byte[] data) {
    Strong<Block> block = heap.copyOf(MemorySegment.ofArray(data));
    try {
      return new EncodedImage(block);
    } finally {
      Handles.closeSafely(block);
    }
  }

  public static EncodedImage copyOrNull(EncodedImage image) {
    return image == null ? null : new EncodedImage(image.bytes);
  }

  public static void closeSafely(@Consumed EncodedImage image) {
    if (image != null) {
      image.close();
    }
  }

  @Borrowed
  public Strong<Block> underlyingBytes() {
    return bytes;
  }

  public Strong<Block> retainBytes() {
    return bytes.retain();
  }

  public byte[] toArray() {
    try (View view = View.confined(bytes)) {
      return view.segment().toArray(ValueLayout.JAVA_BYTE);
    }
  }

  @Override
  public void close() {
    Handles.closeSafely(bytes);
  }
}
