package io.arc4j;

import java.io.IOException;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.CompletionHandler;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** The examples of asynchronous code in the Javadoc and the manual. */
public final class AsyncSnippets {
  private AsyncSnippets() {}

  static long tryRetain(Strong<FileChannel> mayBeClosed) throws IOException {
    // @start region="tryRetain"
    try (Strong<FileChannel> file = mayBeClosed.tryRetain()) {
      return file == null ? 0 : file.get().size();
    }
    // @end
  }

  static Strong<Connection> deinitOn(Connection connection, Executor databaseThread) {
    // @start region="deinitOn"
    Strong<Connection> shared = Strong.of(connection).deinitOn(databaseThread);
    // @end
    return shared;
  }

  static Strong<Writer> deinitInBackground(Path log) throws IOException {
    // @start region="deinitInBackground"
    Strong<Writer> writer = Strong.<Writer>of(Files.newBufferedWriter(log)).deinitInBackground();
    // @end
    return writer;
  }

  static void whenFreed(Strong<FileChannel> file, Path path) throws Exception {
    // @start region="whenFreed"
    CompletableFuture<Void> freed = file.whenFreed();
    file.close();
    Handoff.await(freed, Duration.ofSeconds(30)); // Other owners may still be reading.
    Files.delete(path);
    // @end
  }

  static void update(AtomicStrong<Long> version) {
    // @start region="update"
    version.update(current -> Strong.of(current.get() + 1, number -> {}));
    // @end
  }

  static long queue(Strong<FileChannel> first) throws IOException, InterruptedException {
    long total = 0;
    // @start region="queue"
    try (var queue = new OwningQueue<Strong<FileChannel>>(16)) {
      queue.put(first.retain());
      queue.finish();
      while (true) {
        try (Strong<FileChannel> file = queue.take()) {
          if (file == null) {
            break;
          }
          total += file.get().size();
        }
      }
    } // Closes what is left, if the loop has failed.
    // @end
    return total;
  }

  static long stages(Executor pool, Strong<Path> directory) throws Exception {
    // @start region="lend"
    CompletableFuture<Strong<FileChannel>> opened =
        Handoff.lend(
            pool,
            directory.retain(),
            lent -> lent.child(path -> FileChannel.open(path.resolve("a"))));
    // @end
    // @start region="then"
    CompletableFuture<Long> size = Handoff.then(opened, pool, file -> file.get().size());
    long bytes = Handoff.await(size, Duration.ofSeconds(5));
    // @end
    return bytes;
  }

  static CompletableFuture<Integer> during(Strong<AsynchronousFileChannel> file, ByteBuffer into) {
    // @start region="during"
    CompletableFuture<Integer> count =
        Handoff.during(file.retain(), kept -> readAsync(kept.get(), into));
    // @end
    return count;
  }

  public static CompletableFuture<Integer> readAsync(
      AsynchronousFileChannel file, ByteBuffer into) {
    var read = new CompletableFuture<Integer>();
    file.read(
        into,
        0,
        read,
        new CompletionHandler<Integer, CompletableFuture<Integer>>() {
          @Override
          public void completed(Integer count, CompletableFuture<Integer> future) {
            future.complete(count);
          }

          @Override
          public void failed(Throwable failure, CompletableFuture<Integer> future) {
            future.completeExceptionally(failure);
          }
        });
    return read;
  }
}
