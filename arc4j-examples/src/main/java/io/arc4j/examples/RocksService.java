package io.arc4j.examples;

import io.arc4j.AtomicStrong;
import io.arc4j.Borrowed;
import io.arc4j.Scope;
import io.arc4j.Strong;
import io.arc4j.Weak;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Snapshot;

/**
 * A RocksDB database behind handles. Closing any of its native objects out of order, or under a
 * reader, can crash the process. Here each is a child of the one that it needs.
 */
final class RocksService implements AutoCloseable {
  @Borrowed private final Weak<RocksDB> watch;
  @Borrowed private final AtomicStrong<RocksDB> database;
  private final Scope parts;

  RocksService(Path directory) throws RocksDBException {
    try (Strong<Options> options = Strong.of(new Options())) {
      options.get().setCreateIfMissing(true);
      try (Strong<RocksDB> db =
              options.child(o -> RocksDB.open(o, directory.toString()), RocksDB::closeE);
          Scope scope = Scope.open()) {
        watch = scope.own(db.weak());
        database = scope.own(new AtomicStrong<>(db));
        parts = scope.move();
      }
    }
  }

  /** Returns false if the service is shutting down. */
  boolean put(byte[] key, byte[] value) throws RocksDBException {
    try (Strong<RocksDB> db = database.load()) {
      if (db != null) {
        db.get().put(key, value);
      }
      return db != null;
    }
  }

  /**
   * Returns an iterator over the database as it is now, or null if the service is shutting down.
   */
  @Nullable Strong<RocksIterator> scan() {
    try (Strong<RocksDB> db = database.load()) {
      if (db == null) {
        return null;
      }
      RocksDB rocks = db.get(); // A child's deinit may use this: the child keeps it alive.
      try (Strong<Snapshot> snapshot = db.child(RocksDB::getSnapshot, rocks::releaseSnapshot);
          Strong<ReadOptions> options = snapshot.child(s -> new ReadOptions().setSnapshot(s))) {
        return options.child(rocks::newIterator); // It keeps all of the above open.
      }
    }
  }

  /**
   * Refuses new callers and waits for the rest. After a time-out, the last of them still closes.
   */
  boolean shutDown(Duration timeout) throws InterruptedException, ExecutionException {
    database.close();
    return watch.awaitDeinit(timeout);
  }

  /** Refuses new callers, and does not wait. */
  @Override
  public void close() {
    parts.close();
  }
}
