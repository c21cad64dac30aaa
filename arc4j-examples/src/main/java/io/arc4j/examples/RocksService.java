package io.arc4j.examples;

import io.arc4j.AtomicStrong;
import io.arc4j.Strong;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.DBOptions;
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
  /** A column family, and the database that it is a child of. */
  private record Table(RocksDB db, ColumnFamilyHandle family) implements AutoCloseable {
    @Override
    public void close() {
      family.close();
    }
  }

  private final AtomicStrong<Table> table;
  private final CompletableFuture<Void> allClosed;

  RocksService(Path directory) throws RocksDBException {
    List<ColumnFamilyHandle> families = new ArrayList<>();
    try (Strong<DBOptions> options = Strong.of(new DBOptions());
        Strong<ColumnFamilyOptions> tuning = options.child(_ -> new ColumnFamilyOptions());
        Strong<RocksDB> db =
            tuning.child(t -> open(options.get(), t, directory, families), RocksDB::closeE)) {
      allClosed = CompletableFuture.allOf(db.whenFreed(), options.whenFreed());
      table = new AtomicStrong<>(db.child(rocks -> new Table(rocks, families.getFirst())));
    }
  }

  private static RocksDB open(
      DBOptions options,
      ColumnFamilyOptions tuning,
      Path directory,
      List<ColumnFamilyHandle> opened)
      throws RocksDBException {
    var family = new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, tuning);
    return RocksDB.open(
        options.setCreateIfMissing(true), directory.toString(), List.of(family), opened);
  }

  /** Returns false if the service is shutting down. */
  boolean put(byte[] key, byte[] value) throws RocksDBException {
    try (Strong<Table> rows = table.load()) {
      if (rows != null) {
        rows.get().db().put(rows.get().family(), key, value);
      }
      return rows != null;
    }
  }

  /**
   * Returns an iterator over the database as it is now, or null if the service is shutting down.
   */
  @Nullable Strong<RocksIterator> scan() {
    try (Strong<Table> rows = table.load()) {
      if (rows == null) {
        return null;
      }
      RocksDB db = rows.get().db(); // A child's deinit may use this: the child keeps it alive.
      ColumnFamilyHandle family = rows.get().family();
      try (Strong<Snapshot> snapshot = rows.child(_ -> db.getSnapshot(), db::releaseSnapshot);
          Strong<ReadOptions> options = snapshot.child(s -> new ReadOptions().setSnapshot(s))) {
        return options.child(o -> db.newIterator(family, o)); // It keeps all of the above open.
      }
    }
  }

  /** Refuses new callers. The future completes once the last of the rest has closed everything. */
  CompletableFuture<Void> shutDown() {
    table.close();
    return allClosed.copy();
  }

  /** Refuses new callers, and does not wait. */
  @Override
  public void close() {
    table.close();
  }
}
