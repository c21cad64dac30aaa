package animation;

import io.arc4j.offheap.OffHeap;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** Writes behind. Its executor must run every task that it accepts. */
public final class DiskCache implements Closeable {
  private final StagingArea staging = new StagingArea();
  private final Path directory;
  private final OffHeap heap;
  private final Executor writer;

  public DiskCache(Path directory, OffHeap heap, Executor writer) {
    this.directory = directory;
    this.heap = heap;
    this.writer = writer;
  }

  public CompletableFuture<Void> put(String key, EncodedImage image) {
    CompletableFuture<Void> done = new CompletableFuture<>();
    staging.put(key, image);
    final EncodedImage copy = EncodedImage.copyOrNull(image);
    try {
      writer.execute(() -> {
        try {
          Files.write(directory.resolve(key), copy.toArray());
          done.complete(null);
        } catch (IOException e) {
          done.completeExceptionally(e);
        } finally {
          staging.remove(key, copy);
          EncodedImage.closeSafely(copy);
        }
      });
    } catch (RejectedExecutionException e) {
      staging.remove(key, image);
      EncodedImage.closeSafely(copy);
      done.completeExceptionally(e);
    }
    return done;
  }

  public EncodedImage get(String key) throws IOException {
    EncodedImage pinned = staging.get(key);
    if (pinned != null) {
      return pinned;
    }
    Path file = directory.resolve(key);
    return Files.exists(file) ? EncodedImage.of(heap, Files.readAllBytes(file)) : null;
  }

  @Override
  public void close() {
    staging.close();
  }
}
