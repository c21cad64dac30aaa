package animation;

import io.arc4j.Strong;
import io.arc4j.offheap.Block;
import io.arc4j.offheap.OffHeap;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;

/** Hands out bitmaps that come back when their last owner lets go. */
public final class BitmapPool implements Closeable {
  private final OffHeap heap;
  private final Deque<Bitmap> free = new ArrayDeque<>();
  private final int maxFree;
  private boolean closed;

  public BitmapPool(OffHeap heap, int maxFree) {
    this.heap = heap;
    this.maxFree = maxFree;
  }

  public Strong<Bitmap> get(int size) throws IOException {
    Bitmap bitmap = takeFree(size);
    if (bitmap == null) {
      Strong<Block> block = heap.tryAllocate(size);
      if (block == null) {
        trim();
        block = heap.tryAllocate(size);
      }
      if (block == null) {
        throw new IOException("no room for " + size + " pixels");
      }
      bitmap = new Bitmap(block, size);
    }
    return Strong.of(bitmap, this::recycle);
  }

  private synchronized Bitmap takeFree(int size) {
    for (Iterator<Bitmap> it = free.iterator(); it.hasNext(); ) {
      Bitmap candidate = it.next();
      if (candidate.size() == size) {
        it.remove();
        return candidate;
      }
    }
    return null;
  }

  private synchronized void recycle(Bitmap bitmap) {
    if (closed || free.size() >= maxFree) {
      bitmap.close();
    } else {
      free.push(bitmap);
    }
  }

  public synchronized void trim() {
    while (!free.isEmpty()) {
      free.pop().close();
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    trim();
  }
}
