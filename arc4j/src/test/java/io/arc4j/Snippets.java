package io.arc4j;

import static java.nio.file.StandardOpenOption.READ;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** The examples in the Javadoc, which takes them from here by region. */
final class Snippets {
  private Snippets() {}

  static long strong(Path path) throws IOException {
    // @start region="strong"
    Strong<FileChannel> second;
    try (Strong<FileChannel> first = Strong.of(FileChannel.open(path))) {
      second = first.retain();
    } // The channel stays open: it has another owner.
    try (second) {
      return second.get().size();
    } // The channel closes here.
    // @end
  }

  static long use(Strong<FileChannel> file) throws IOException {
    // @start region="use"
    long size = file.use(FileChannel::size);
    // @end
    return size;
  }

  static Strong<FileChannel> move(Path path) throws IOException {
    // @start region="move"
    try (Strong<FileChannel> file = Strong.of(FileChannel.open(path, READ))) {
      file.get().position(4); // If this throws, the channel is closed.
      return file.move();
    }
    // @end
  }

  static boolean offerTo(Strong<FileChannel> file, BlockingQueue<Strong<FileChannel>> queue) {
    // @start region="offerTo"
    boolean isQueued = file.retain().offerTo(queue::offer);
    // @end
    return isQueued;
  }

  static void invalidate(SharedMap<Path, FileChannel> files, Path path, Strong<FileChannel> file) {
    // @start region="invalidate"
    if (!file.get().isOpen()) {
      files.invalidate(path, file); // The next acquire opens the file again.
    }
    // @end
  }

  static Strong<PreparedStatement> child(Strong<Connection> database) throws SQLException {
    // @start region="child"
    Strong<PreparedStatement> query = database.child(db -> db.prepareStatement("select 1"));
    database.close(); // The connection stays open until the statement has closed.
    // @end
    return query;
  }

  static Strong<ZipEntry> project(Strong<ZipFile> archive) {
    // @start region="project"
    Strong<ZipEntry> index = archive.project(zip -> zip.getEntry("index"));
    // @end
    return index;
  }

  static void as(Strong<OutputStream> log, byte[] entry) throws IOException {
    // @start region="as"
    try (OutputStream out = log.as(OutputStream.class);
        var gzip = new GZIPOutputStream(out)) {
      gzip.write(entry);
    } // GZIPOutputStream closes what it was given, and the log stays open.
    // @end
  }

  static void weak(Weak<FileChannel> cached, LongConsumer report) throws IOException {
    // @start region="weak"
    try (Strong<FileChannel> file = cached.load()) {
      if (file != null) {
        report.accept(file.get().size());
      }
    }
    // @end
  }

  static boolean await(Strong<FileChannel> file) throws InterruptedException, ExecutionException {
    // @start region="await"
    try (Weak<FileChannel> watch = file.weak()) {
      file.close();
      return watch.awaitDeinit(Duration.ofSeconds(5)); // Other owners may still be at work.
    }
    // @end
  }

  static long unowned(Strong<FileChannel> file) throws IOException {
    // @start region="unowned"
    try (Unowned<FileChannel> helper = file.unowned()) {
      return helper.get().size(); // Throws if the channel has no owner left.
    }
    // @end
  }

  static long confined(Path path) throws IOException {
    // @start region="confined"
    try (Confined<FileChannel> file = Confined.of(FileChannel.open(path));
        Confined<FileChannel> cursor = file.retain()) {
      return cursor.get().size();
    }
    // @end
  }

  record Store(FileChannel index, FileChannel data) {}

  static Strong<Store> build(Path directory) throws IOException {
    // @start region="build"
    Strong<Store> store =
        Strong.build(scope -> {
          FileChannel index = scope.own(FileChannel.open(directory.resolve("index")));
          FileChannel data = scope.own(FileChannel.open(directory.resolve("data")));
          return new Store(index, data); // Had the second open thrown, the index would be closed.
        });
    // @end
    return store;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  static void scope(Path from, Path to) throws IOException {
    // @start region="scope"
    Scope.run(scope -> {
      InputStream in = scope.own(Files.newInputStream(from));
      OutputStream out = scope.own(Files.newOutputStream(to));
      scope.fork(() -> in.transferTo(out));
    }); // Waits for the copy, closes out, closes in, and throws if any of them failed.
    // @end
  }

  static CompletableFuture<Long> handoff(Executor executor, Strong<FileChannel> file) {
    // @start region="handoff"
    CompletableFuture<Long> size = Handoff.submit(executor, file.retain(), FileChannel::size);
    // @end
    return size;
  }

  static long atomicStrong(AtomicStrong<FileChannel> current, Path newer) throws IOException {
    // @start region="atomicStrong"
    try (Strong<FileChannel> file = current.load()) { // A reader.
      current.store(Strong.of(FileChannel.open(newer))); // A writer, on any thread.
      return file == null ? 0 : file.get().size();
    } // The old file closes here.
    // @end
  }

  static long atomicWeak(AtomicWeak<FileChannel> lastUsed, Strong<FileChannel> file)
      throws IOException {
    // @start region="atomicWeak"
    lastUsed.store(file);
    try (Strong<FileChannel> again = lastUsed.load()) {
      return again == null ? 0 : again.get().size();
    }
    // @end
  }

  static long sharedMap(SharedMap<Path, FileChannel> files, Path path) throws IOException {
    // @start region="sharedMap"
    try (Strong<FileChannel> file = files.acquire(path, key -> Strong.of(FileChannel.open(key)))) {
      return file.get().size();
    } // Closes the file, unless another caller has acquired it too.
    // @end
  }

  // @start region="owner"
  record Copy(Strong<FileChannel> from, Strong<FileChannel> to) implements Owner {
    @Override
    public void close() {
      Owner.closeAll(from, to);
    }
  }

  // @end

  record Session(Weak<Session> self) implements AutoCloseable {
    @Override
    public void close() {
      self.close();
    }
  }

  static Strong<Session> cyclic() {
    // @start region="cyclic"
    Strong<Session> session = Strong.cyclic(self -> new Session(self.retain()));
    // @end
    return session;
  }
}
